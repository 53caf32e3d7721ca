//! Runs the program as a user would, in `tests/fixtures`, so that file names in its output are short.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

/// Compares a command's status and output with the named snapshot in `snapshots/cli`.
macro_rules! assert_run {
    ($name:expr, $command:expr) => {
        insta::with_settings!({ snapshot_path => "../../snapshots/cli", prepend_module_to_snapshot => false, omit_expression => true }, {
            insta_cmd::assert_cmd_snapshot!($name, $command)
        })
    };
}

pub fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures")
}

/// The program with these arguments, deaf to the environment's settings.
pub fn tfproto<'a>(arguments: impl IntoIterator<Item = &'a str>) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tfproto"));
    command.current_dir(fixtures()).args(arguments).env_remove("TFPROTO_SCHEMA").env_remove("CLICOLOR_FORCE");
    command
}

/// Runs `command` with `input` on its standard input.
pub fn run_with(command: &mut Command, input: &[u8]) -> Output {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    std::thread::scope(|scope| {
        // The program may refuse the input before it has read all of it.
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().unwrap()
    })
}

/// The standard output of a run that has to succeed.
#[track_caller]
pub fn success(output: Output) -> Vec<u8> {
    assert_eq!(output.status.code(), Some(0), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// The standard error of a run that has to end in an error, with nothing on standard output.
#[track_caller]
pub fn failure(output: Output) -> String {
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0), "{stderr}");
    stderr
}
