//! The folder of a SavedModel, and the assets that its model names.

use std::fs;

use tfproto::ErrorKind;
use tfproto::saved_model::{Asset, ModelFolder};

use crate::support::{fixtures, parse};

/// A model's folder with the one asset `vocabulary.txt`, and a file `secret` outside the assets.
fn folder_with_asset() -> (tempfile::TempDir, ModelFolder) {
    let root = tempfile::tempdir().unwrap();
    fs::create_dir(root.path().join("assets")).unwrap();
    for name in ["saved_model.pbtxt", "assets/vocabulary.txt", "secret"] {
        fs::write(root.path().join(name), "").unwrap();
    }
    let folder = ModelFolder::open(root.path()).unwrap();
    (root, folder)
}

#[test]
fn a_folder_is_found_by_its_path_or_by_its_message() {
    let path = fixtures().join("tiny_saved_model");
    let folder = ModelFolder::open(&path).unwrap();
    assert_eq!(folder.message_file(), path.join("saved_model.pb"));
    assert_eq!(folder.variables_prefix(), path.join("variables/variables"));

    let around = ModelFolder::around(folder.message_file()).unwrap();
    assert_eq!(around.path(), path);
    assert!(ModelFolder::around(path.join("fingerprint.pb")).is_none());

    let error = ModelFolder::open(fixtures()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unrecognized);
}

#[test]
fn assets_come_from_the_definitions_or_else_from_the_collection() {
    let collection = |name: &str| {
        format!(
            "collection_def {{ key: 'saved_model_assets' value {{ any_list {{ value {{
                [type.googleapis.com/tensorflow.AssetFileDef] {{ filename: '{name}' }}
            }} }} }} }}"
        )
    };
    let text = format!(
        "meta_graphs {{ asset_file_def {{ filename: 'vocabulary.txt' }} {} }}
         meta_graphs {{ {} }} meta_graphs {{ {} }} meta_graphs {{}}",
        collection("overridden.txt"),
        collection("labels.txt"),
        collection("vocabulary.txt"),
    );
    let (_root, folder) = folder_with_asset();
    let assets = folder.assets(&parse("SavedModel", text)).unwrap();

    let names: Vec<_> = assets.iter().map(Asset::name).collect();
    assert_eq!(names, ["labels.txt", "vocabulary.txt"]);
    assert!(assets[0].is_missing());
    assert!(!assets[1].is_missing());
}

#[test]
fn an_asset_never_leads_outside_the_folder() {
    let (root, folder) = folder_with_asset();
    let absolute = root.path().join("secret").display().to_string();
    for name in ["../secret", "a/../../secret", &absolute, "", ".", ".."] {
        let text = format!("meta_graphs {{ asset_file_def {{ filename: {name:?} }} }}");
        let assets = folder.assets(&parse("SavedModel", text)).unwrap();
        assert_eq!(assets[0].path(), None, "{name}");
        assert!(assets[0].is_missing(), "{name}");
    }
}
