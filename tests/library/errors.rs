//! Errors carry their facts, so that no caller has to read their wording.

use std::io;

use tfproto::{Control, Error, ErrorKind, Limits, Schema};

use crate::support::parse;

#[test]
fn a_misspelt_name_has_a_suggestion_wherever_it_stands() {
    let ty = Schema::latest().message("ConfigProto").unwrap();
    let in_text = ty.parse_text("gpu_optoins {}").unwrap_err();
    assert_eq!(in_text.suggestion(), Some("gpu_options"));
    let in_path = ty.new_message().select("gpu_optoins").unwrap_err();
    assert_eq!(in_path.suggestion(), Some("gpu_options"));
    assert_eq!(ty.parse_text("zzz {}").unwrap_err().suggestion(), None);
}

#[test]
fn an_ambiguous_name_has_its_candidates() {
    let error = Schema::latest().message("Experimental").unwrap_err();
    let candidates = error.candidates();
    assert!(candidates.contains(&"tensorflow.ConfigProto.Experimental".into()));
    assert!(candidates.contains(&"tensorflow.GPUOptions.Experimental".into()));
}

#[test]
fn the_first_file_and_record_to_be_named_stay() {
    let error = parse("Example", "").select("nope").unwrap_err();
    let error = error
        .in_record(1200)
        .in_file("a\x1B")
        .in_record(1)
        .in_file("b");
    assert_eq!((error.file(), error.record()), (Some("a\x1B"), Some(1200)));
    assert!(error.to_string().starts_with("record 1,200 of a\\u{1b}: "));
}

#[test]
fn a_hint_names_its_control_in_the_fronts_words() {
    let shallow = Limits::new().with_max_depth(1).unwrap();
    let options = tfproto::open::OpenOptions::new().with_limits(shallow);
    let text = "gpu_options { experimental { use_unified_memory: true } }";
    let error = options.read(text.as_bytes(), "config").unwrap_err();
    let hints = error.hints(|control| match control {
        Control::MaxDepth => "depth=",
        _ => "another",
    });
    assert!(
        hints.iter().any(|hint| hint.starts_with("depth= ")),
        "{hints:?}"
    );
}

#[test]
fn an_io_error_keeps_the_error_inside() {
    let ty = Schema::latest().message("GraphDef").unwrap();
    let error = io::Error::from(ty.decode(&b"\x0A\x05"[..]).unwrap_err());
    assert_eq!(error.kind(), io::ErrorKind::UnexpectedEof);
    assert_eq!(
        error.downcast::<Error>().unwrap().kind(),
        ErrorKind::Truncated
    );
}
