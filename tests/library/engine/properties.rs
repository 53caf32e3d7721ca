//! Random messages of every type, edited at random, against a plain model and against prost-reflect.

use std::collections::HashSet;

use fastrand::Rng;
use prost::Message;
use prost_reflect::DescriptorPool;
use tfproto::{DynamicMessage, Flow, MessageType, Schema};

use super::model::Model;
use super::sample_schema;

/// Edits one message in rounds, decoding it anew between them, and has `check` look at each state.
fn exercise(ty: &MessageType, seed: u64, check: impl Fn(&DynamicMessage)) {
    let mut rng = Rng::with_seed(seed);
    let (mut model, mut message) = Model::random(&mut rng, ty, 8);
    for round in 0..3 {
        let expected = model.encode(ty, false);
        let context = format!("{ty:?}, seed {seed}, round {round}");
        let decoded = ty.decode(message.encode_to_vec().unwrap()).unwrap();
        assert_eq!(message.encode_canonical().unwrap(), expected, "{context}");
        assert_eq!(decoded.encode_canonical().unwrap(), expected, "{context}");
        assert_eq!(decoded, message, "{context}");
        assert_eq!(
            ty.parse_text(message.to_text()).unwrap(),
            message,
            "{context}"
        );
        check(&message);

        let before = message.clone();
        message = if rng.u8(..4) == 0 { message } else { decoded };
        (0..4).for_each(|_| model.edit(&mut rng, message.as_mut(), 0));
        assert_eq!(
            before.encode_canonical().unwrap(),
            expected,
            "a clone changed: {context}"
        );
        assert_eq!(
            before == message,
            model.encode(ty, false) == expected,
            "{context}"
        );
    }
}

fn any_value(message: &DynamicMessage, test: impl Fn(tfproto::Value<'_>) -> bool) -> bool {
    let mut found = false;
    message.walk(|visit| {
        found |= test(visit.value());
        Flow::Enter
    });
    found
}

fn agrees_with_prost_reflect(pool: &DescriptorPool, message: &DynamicMessage) {
    let ty = message.message_type();
    let bytes = message.encode_to_vec().unwrap();
    let theirs = prost_reflect::DynamicMessage::decode(
        pool.get_message_by_name(ty.full_name()).unwrap(),
        &bytes[..],
    )
    .unwrap();
    // It drops a -0.0 that has no presence.
    if !any_value(message, |value| {
        value
            .as_f64()
            .is_some_and(|number| number == 0.0 && number.is_sign_negative())
    }) {
        assert_eq!(&ty.decode(theirs.encode_to_vec()).unwrap(), message);
    }
    // Random fields make few valid well-known types.
    if !any_value(message, |value| {
        value
            .as_message()
            .is_some_and(|message| message.type_name().starts_with("google."))
    }) {
        assert_eq!(&ty.parse_json(message.to_json().unwrap()).unwrap(), message);
    }
}

#[test]
fn every_type_of_every_release_agrees_with_the_model_and_prost_reflect() {
    let mut seen = HashSet::new();
    for release in Schema::releases().rev() {
        let schema = Schema::tensorflow(release).unwrap();
        let new: Vec<_> = schema
            .messages()
            .filter(|ty| seen.insert(ty.full_name().to_owned()))
            .collect();
        if !new.is_empty() {
            let pool = DescriptorPool::decode(&schema.to_descriptor_set()[..]).unwrap();
            (0..).zip(&new).for_each(|(seed, ty)| {
                exercise(ty, seed, |message| {
                    agrees_with_prost_reflect(&pool, message)
                })
            });
        }
    }
    assert!(seen.len() > 700);
}

#[test]
fn groups_extensions_and_editions_agree_with_the_model() {
    for ty in ["Legacy", "Modern"].map(|name| sample_schema().message(name).unwrap()) {
        (0..150).for_each(|seed| exercise(&ty, seed, |_| {}));
    }
}

#[test]
fn merging_is_the_same_as_concatenating() {
    for ty in super::round_trips::types() {
        for seed in 0..40 {
            let mut rng = Rng::with_seed(seed);
            let mut first = Model::random(&mut rng, &ty, 15).1;
            let second = Model::random(&mut rng, &ty, 15).1;
            let joined = ty
                .decode(
                    [
                        first.encode_to_vec().unwrap(),
                        second.encode_to_vec().unwrap(),
                    ]
                    .concat(),
                )
                .unwrap();
            first.merge(&second).unwrap();
            assert_eq!(first, joined, "{ty}, seed {seed}");

            // Edits over such irregular bytes have to survive encoding too.
            let mut edited = joined;
            let third = Model::random(&mut rng, &ty, 15).1;
            edited.merge(&third).unwrap();
            assert_eq!(
                ty.decode(edited.encode_to_vec().unwrap()).unwrap(),
                edited,
                "{ty}, seed {seed}"
            );
        }
    }
}
