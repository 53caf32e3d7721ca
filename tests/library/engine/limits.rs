//! Nesting and size, at and past their limits, and inputs that would take hours if anything were quadratic.

use tfproto::{DynamicMessage, ErrorKind, Flow, Limits, MessageType, TextOptions};

use super::{hex, line, ty};

fn limited(name: &str, limits: Limits) -> MessageType {
    ty(name).schema().with_limits(limits).message(name).unwrap()
}

fn is_past_limit<T>(result: tfproto::Result<T>) -> bool {
    result.is_err_and(|error| error.kind() == ErrorKind::LimitExceeded)
}

/// A FullTypeDef with `levels` more inside it.
fn nested(ty: &MessageType, levels: usize) -> tfproto::Result<DynamicMessage> {
    let mut root = ty.new_message();
    (0..levels).try_fold(root.as_mut(), |message, _| {
        let mut args = message.into_list_mut("args")?;
        args.push_message()?;
        args.into_message_mut(0)
    })?;
    Ok(root)
}

#[test]
fn one_depth_limit_holds_for_every_format_and_for_edits() {
    let ty = ty("FullTypeDef");
    let roomy = limited("FullTypeDef", Limits::new().with_max_depth(101).unwrap());
    for (levels, is_refused) in [(100, false), (101, true)] {
        let message = nested(&roomy, levels).unwrap();
        let inner = nested(&roomy, levels - 1).unwrap();
        let outcomes = [
            is_past_limit(ty.decode(message.encode_to_vec().unwrap())),
            is_past_limit(ty.parse_text(message.to_text())),
            is_past_limit(ty.parse_json(message.to_json().unwrap())),
            is_past_limit(nested(&ty, levels)),
            is_past_limit(ty.new_message().merge(&message)),
            is_past_limit(ty.new_message().list_mut("args").unwrap().push(&inner)),
            is_past_limit(
                ty.new_message()
                    .list_mut("args")
                    .unwrap()
                    .push(inner.detach()),
            ),
        ];
        assert_eq!(outcomes, [is_refused; 7]);
    }
}

#[test]
fn everything_fits_a_default_stack_at_the_ceiling() {
    let work = || {
        let limits = Limits::new().with_max_depth(Limits::DEPTH_CEILING).unwrap();
        let ty = limited("FullTypeDef", limits);
        let built = nested(&ty, Limits::DEPTH_CEILING).unwrap();
        let mut decoded = ty.decode(built.encode_canonical().unwrap()).unwrap();
        assert_eq!(ty.parse_text(decoded.to_text()).unwrap(), built);
        assert_eq!(ty.parse_json(built.to_json().unwrap()).unwrap(), decoded);
        decoded
            .set_path(&("args[0].".repeat(Limits::DEPTH_CEILING) + "s"), "x")
            .unwrap();
        assert_eq!(
            decoded.encode_to_vec().unwrap(),
            decoded.encode_canonical().unwrap()
        );
        decoded
            .write_text(std::io::sink(), TextOptions::new())
            .unwrap();
        decoded.walk(|_| Flow::Open);
        assert!(format!("{decoded:?}").contains(".."));
        let older = tfproto::Schema::tensorflow("2.15")
            .unwrap()
            .with_limits(limits);
        older
            .message("FullTypeDef")
            .unwrap()
            .new_message()
            .merge(&decoded)
            .unwrap();
        let mut damaged = built.encode_to_vec().unwrap();
        damaged.pop();
        assert_eq!(ty.decode(damaged).unwrap_err().kind(), ErrorKind::Truncated);

        let modern = limited("Modern", limits);
        let anys = r#"{"any":"#.to_owned()
            + &r#"{"value":"#.repeat(198)
            + "{}"
            + &r#","@type":"t/google.protobuf.Any"}"#.repeat(198)
            + "}";
        modern.parse_json(anys).unwrap().to_json().unwrap();
    };
    std::thread::Builder::new()
        .stack_size(2 << 20)
        .spawn(work)
        .unwrap()
        .join()
        .unwrap();
}

#[test]
fn endless_nesting_is_refused_wherever_it_hides() {
    const MANY: usize = 200_000;
    assert!(is_past_limit(
        ty("VersionDef").decode(hex("7B").repeat(MANY))
    ));
    assert!(is_past_limit(ty("Modern").decode(hex("3B").repeat(MANY))));
    assert!(is_past_limit(
        ty("VersionDef").parse_text("9 {".repeat(MANY))
    ));
    assert!(is_past_limit(
        ty("SavedObject").parse_text("attributes {".repeat(MANY))
    ));
    assert!(is_past_limit(
        ty("Modern").parse_text("any { [t/sample.Modern] {".repeat(MANY))
    ));
    assert!(is_past_limit(
        ty("Modern").parse_json(r#"{"json":"#.to_owned() + &"[".repeat(MANY))
    ));
    assert!(is_past_limit(
        ty("Modern").parse_json(r#"{"any":{"x":"#.to_owned() + &"[".repeat(MANY))
    ));

    let mut any = ty("google.protobuf.Any").new_message();
    for _ in 0..1000 {
        let inner = any.encode_to_vec().unwrap();
        any.set("type_url", "t/google.protobuf.Any")
            .and_then(|()| any.set("value", inner))
            .unwrap();
    }
    assert!(is_past_limit(any.to_json()));
    let mut visits = 0;
    any.walk(|_| {
        visits += 1;
        Flow::Open
    });
    assert!((100..110).contains(&visits));
}

#[test]
fn the_size_limit_holds_for_reading_and_writing() {
    let ty = limited("NodeDef", Limits::new().with_max_size(5).unwrap());
    let mut node = ty.parse_text("name: 'abc'").unwrap();
    assert_eq!(node.encoded_len().unwrap(), 5);
    node.set("name", "abcd").unwrap();
    assert!(is_past_limit(node.encode_to_vec()) && is_past_limit(node.encode_canonical()));
    assert!(
        is_past_limit(ty.decode(hex("0A04 61626364")))
            && is_past_limit(ty.parse_text("name: 'abcd'"))
    );
    assert!(is_past_limit(ty.parse_json(r#"{"name": "abcd"}"#)));
    assert!(is_past_limit(Limits::new().with_max_size(1 << 31)));
}

#[test]
fn a_singular_message_can_come_a_hundred_thousand_times() {
    let mut graph = ty("GraphDef")
        .decode(hex("2204 0801 1807").repeat(100_000))
        .unwrap();
    assert_eq!(
        graph.select("versions.bad_consumers").unwrap()[0]
            .value()
            .as_list()
            .unwrap()
            .len(),
        100_000
    );
    graph.remove_path("versions.bad_consumers").unwrap();
    assert_eq!(line(&graph.detach()), "versions { producer: 1 }");
}

#[test]
fn a_map_can_have_very_many_keys() {
    const KEYS: i32 = 50_000;
    let mut config = ty("ConfigProto").new_message();
    let mut map = config.map_mut("device_count").unwrap();
    (0..KEYS).for_each(|key| map.insert(key.to_string(), key).unwrap());
    let read = config
        .message_type()
        .parse_json(config.to_json().unwrap())
        .unwrap();
    assert_eq!(
        read.get("device_count").unwrap().as_map().unwrap().len(),
        KEYS as usize
    );
    assert!(read == config);
}
