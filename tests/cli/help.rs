//! Every command and flag, as `--help` shows them. A line that goes from this snapshot is a break.

use crate::support::{success, tfproto};

/// Appends the help of a command, and then that of each command under it.
fn collect(command: &[&str], all: &mut String) {
    let output = tfproto(command.iter().copied().chain(["--help"]))
        .env("COLUMNS", "100")
        .output()
        .unwrap();
    let help = String::from_utf8(success(output))
        .unwrap()
        .replace("tfproto.exe", "tfproto");
    *all += &format!(
        "$ {} --help\n{help}\n",
        [&["tfproto"], command].concat().join(" ")
    );
    let listed = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    let names = listed
        .filter(|line| !line.starts_with("   "))
        .filter_map(|line| line.split_whitespace().next());
    names
        .filter(|name| *name != "help")
        .for_each(|name| collect(&[command, &[name]].concat(), all));
}

#[test]
fn the_commands_and_flags_are_as_reviewed() {
    let mut all = String::new();
    collect(&[], &mut all);
    insta::with_settings!({ snapshot_path => "../../snapshots/cli", prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!("help", all);
    });
}

#[test]
fn completions_know_the_commands_and_flags() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script =
            String::from_utf8(success(tfproto(["completions", shell]).output().unwrap())).unwrap();
        assert!(
            script.contains("salvage") && script.contains("canonical"),
            "{shell}"
        );
    }
}
