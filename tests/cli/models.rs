//! `diff`, `check` and `migrate` on the models that `scripts/make_models.py` had TensorFlow write.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use walkdir::WalkDir;

use crate::overwriting::Folder;
use crate::support::{command, failure, fixtures, success, test_data};

const DATA: &str = "variables/variables.data-00000-of-00001";
const SCALE: &str = "variables[scale/.ATTRIBUTES/VARIABLE_VALUE]";

/// The content of each file in a folder, by its path there.
fn files_in(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = WalkDir::new(folder).into_iter().map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file());
    let read = |path: &Path| {
        let name = path.strip_prefix(folder).unwrap();
        (name.to_owned(), fs::read(path).unwrap())
    };
    files.map(|file| read(file.path())).collect()
}

/// A folder with two copies of one model, `a` and `b`.
fn copies() -> Folder {
    let folder = Folder::with(&[]);
    for (name, content) in files_in(&fixtures().join("models/first")) {
        for copy in ["a", "b"] {
            let file = folder.path(copy).join(&name);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, &content).unwrap();
        }
    }
    folder
}

/// The standard output of a run that has to end in a finding.
#[track_caller]
fn finding(output: std::process::Output) -> String {
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(1), "{stderr}");
    String::from_utf8(output.stdout).unwrap()
}

/// The path and the description of each difference that is no generated name.
#[track_caller]
fn real_changes(old: &Path, new: &Path) -> Vec<(String, String)> {
    let mut command = command("diff --json --ignore-generated-names");
    let output = command.arg(old).arg(new).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let differences = report["differences"].as_array().unwrap();
    assert_eq!(
        output.status.code(),
        Some(i32::from(!differences.is_empty()))
    );
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let both = |it: &Value| (text(&it["path"]), text(&it["description"]));
    differences.iter().map(both).collect()
}

#[track_caller]
fn changes_in(model: &str) -> Vec<(String, String)> {
    real_changes(Path::new("models/first"), &Path::new("models").join(model))
}

#[test]
fn a_model_that_is_exported_twice_differs_in_one_line() {
    assert_eq!(changes_in("again"), []);
    let output = command("diff models/first models/again --json").output();
    let report: Value = serde_json::from_str(&finding(output.unwrap())).unwrap();
    assert_eq!(report["differences"].as_array().unwrap().len(), 1);
    assert_eq!(report["differences"][0]["kind"], "generated_names");
    assert_eq!(report["differences"][0]["path"], ".");
}

#[test]
fn a_real_change_stands_out_among_generated_names() {
    let nan =
        "float32[3] [1.0, 2.0, 3.0] -> [1.0, 2.0, nan] (1 of 3 elements changed, to or from nan)";
    assert_eq!(changes_in("nan"), [(SCALE.to_owned(), nan.to_owned())]);

    let is_new_op = |(path, change): &(String, String)| {
        path.ends_with("node_def[name=activation].op") && change == r#""Relu" -> "Elu""#
    };
    assert!(changes_in("elu").iter().any(is_new_op));

    let swapped = changes_in("swapped");
    assert_eq!(swapped.len(), 2, "{swapped:?}");
    let is_call = |(path, _): &(String, String)| path.ends_with("attr[f].func.name");
    assert!(swapped.iter().all(is_call));
}

#[test]
#[ignore = "needs TFPROTO_TEST_DATA"]
fn the_models_of_the_corpus_differ_as_its_notes_say() {
    let changes = |old: &str, new: &str| {
        let folder = test_data("models/resaved");
        real_changes(&folder.join(old), &folder.join(new))
    };
    assert_eq!(changes("a_first", "b_same"), []);
    assert_eq!(changes("keras_first", "keras_same"), []);
    let weight = changes("a_first", "c_weight");
    assert_eq!(weight.len(), 1);
    assert_eq!(weight[0].0, "variables[kernel/.ATTRIBUTES/VARIABLE_VALUE]");
    let activation = changes("a_first", "d_activation");
    assert!(activation.iter().any(|it| it.1 == r#""Relu" -> "Tanh""#));

    let [first, second] = ["faults/first", "faults/second"].map(test_data);
    assert_eq!(real_changes(&first, &second), []);
}

#[test]
fn a_message_file_on_either_side_leaves_the_variables_out() {
    let output = command("diff models/first models/nan/saved_model.pb --ignore-generated-names")
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("only the messages are compared"));
    assert_eq!(success(output), b"");
}

#[test]
fn assets_are_compared_and_can_be_ignored() {
    let folder = copies();
    fs::write(folder.path("b/assets/words.txt"), "one\nsix\n").unwrap();
    fs::write(folder.path("b/assets/more.txt"), "x").unwrap();
    assert_eq!(
        finding(folder.run("diff a b")),
        "+ assets[more.txt]: 1 byte\n~ assets[words.txt]: 8 bytes, which differ from byte 4 on\n"
    );
    assert_eq!(
        finding(folder.run("diff b a --ignore assets[words.txt]")),
        "- assets[more.txt]: 1 byte\n"
    );
    assert_eq!(folder.remarks("diff a b --ignore assets[*]"), "");
}

#[test]
fn variables_that_one_folder_lacks_differ_and_those_that_both_lack_are_a_note() {
    let folder = copies();
    fs::remove_dir_all(folder.path("b/variables")).unwrap();
    assert!(finding(folder.run("diff a b")).contains(&format!("- {SCALE}: float32[3]\n")));
    fs::remove_dir_all(folder.path("a/variables")).unwrap();
    assert!(
        folder
            .remarks("diff a b")
            .contains("neither folder has variables")
    );
}

#[test]
fn damaged_variables_never_pass_for_equal() {
    let folder = copies();
    let mut data = folder.read(&format!("b/{DATA}"));
    data[0] ^= 1;
    fs::write(folder.path("b").join(DATA), data).unwrap();
    assert!(failure(folder.run("diff a b")).contains("cannot read the tensor `scale/"));
    assert!(finding(folder.run("check b")).contains("cannot read the tensor `scale/"));
    assert_eq!(folder.remarks("diff a b --ignore variables"), "");
}

#[test]
fn checkpoints_are_compared_by_any_of_their_names() {
    let index = Path::new("models/nan/variables/variables.index");
    for old in ["models/first", "models/first/variables/variables"] {
        assert_eq!(real_changes(Path::new(old), index), changes_in("nan"));
    }
    let folder = copies();
    let error = failure(folder.run("diff a/saved_model.pb b/variables"));
    assert!(error.contains("the other is a checkpoint"), "{error}");
    let error = failure(folder.run(&format!("diff a b/variables/variables -o b/{DATA}")));
    assert!(error.contains("this input is also the output"), "{error}");
}

#[test]
fn check_finds_what_is_missing_from_a_folder() {
    let paths_found = |damage: &dyn Fn(&Path)| {
        let folder = copies();
        damage(&folder.path("a"));
        let report = finding(folder.run("check a --target latest --json"));
        let report: Value = serde_json::from_str(&report).unwrap();
        assert!(failure(folder.run("migrate a --target latest -o new/")).contains("not whole"));
        assert!(!folder.path("new").exists());
        let findings = report["findings"].as_array().unwrap().iter();
        Value::from_iter(findings.map(|it| json!([it["kind"], it["path"]])))
    };
    let in_variables = json!([["damaged", "variables"]]);
    for file in [DATA, "variables/variables.index"] {
        let remove = |model: &Path| fs::remove_file(model.join(file)).unwrap();
        let cut = |model: &Path| fs::write(model.join(file), "cut").unwrap();
        assert_eq!(paths_found(&remove), in_variables);
        assert_eq!(paths_found(&cut), in_variables);
    }
    let remove_all = |model: &Path| fs::remove_dir_all(model.join("variables")).unwrap();
    assert_eq!(paths_found(&remove_all), in_variables);
    let of_another_model = |model: &Path| {
        for file in [DATA, "variables/variables.index"] {
            fs::copy(
                fixtures().join("tiny_saved_model").join(file),
                model.join(file),
            )
            .unwrap();
        }
    };
    assert_eq!(paths_found(&of_another_model), in_variables);

    let in_asset = json!([["damaged", "assets[words.txt]"]]);
    let remove = |model: &Path| fs::remove_file(model.join("assets/words.txt")).unwrap();
    let pointer = "version https://git-lfs.github.com/spec/v1\n";
    let unfetched = |model: &Path| fs::write(model.join("assets/words.txt"), pointer).unwrap();
    assert_eq!(paths_found(&remove), in_asset);
    assert_eq!(paths_found(&unfetched), in_asset);
}

#[test]
fn check_of_the_message_alone_says_what_it_has_not_looked_at() {
    let folder = copies();
    let report = |line| String::from_utf8(success(folder.run(line))).unwrap();
    assert!(report("check a --target latest").ends_with("not checked: shapes and kernels\n"));
    fs::remove_file(folder.path("a").join(DATA)).unwrap();
    let alone = report("check a/saved_model.pb --target latest");
    assert!(alone.ends_with("not checked: shapes, kernels, variables and assets\n"));
}

#[test]
fn migrate_writes_a_whole_model_without_a_stale_fingerprint() {
    let folder = copies();
    let original = files_in(&folder.path("a"));
    folder.remarks("migrate a --target latest -o same/");
    assert_eq!(files_in(&folder.path("same")), original);

    fs::create_dir(folder.path("old")).unwrap();
    let remarks = folder.remarks("migrate a --target 2.10 -o old");
    assert!(remarks.contains("fingerprint.pb is left out"), "{remarks}");
    success(folder.run("check old --target 2.10"));
    let mut expected = original.clone();
    expected.remove(Path::new("fingerprint.pb"));
    expected.insert("saved_model.pb".into(), folder.read("old/saved_model.pb"));
    assert_eq!(files_in(&folder.path("old")), expected);

    folder.remarks("migrate a --target latest --to text -o text/");
    assert!(folder.path("text/saved_model.pbtxt").is_file());
    assert_eq!(success(folder.run("diff a text")), b"");

    let remarks = folder.remarks("migrate a --target 2.10 -o b/saved_model.pb");
    assert!(remarks.contains("fingerprint.pb is stale"), "{remarks}");
    assert_eq!(files_in(&folder.path("a")), original);
}

#[test]
fn a_migration_to_a_folder_that_fails_leaves_everything_as_it_was() {
    let folder = copies();
    let before = files_in(&folder.path(""));
    for (arguments, reason) in [
        ("a --target 2.10 -o a", "inside the input"),
        ("a --target 2.10 -o a/assets/new/", "inside the input"),
        ("a --target 2.10 -o b", "not an empty folder"),
        ("a --target 2.10 -o .", "not an empty folder"),
        (
            "a --target 2.10 -o b/saved_model.pb/",
            "not an empty folder",
        ),
        ("a --target 2.10 --to json -o new/", "binary or as text"),
        ("a/saved_model.pb --target 2.10 -o new/", "model's folder"),
        ("a --target 1.15 -o new/", "--lossy"),
    ] {
        let error = failure(folder.run(&format!("migrate {arguments}")));
        assert!(error.contains(reason), "{arguments}: {error}");
        assert_eq!(files_in(&folder.path("")), before);
        assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 2);
    }
}
