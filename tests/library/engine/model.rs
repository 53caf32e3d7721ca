//! A message as plainly as it can be held, and random edits that go to it and to the engine alike.

use std::collections::BTreeMap;

use fastrand::Rng;
use prost::encoding::encode_varint;
use tfproto::{DynamicMessage, Field, Kind, MessageMut, MessageType, Value};

/// The values by field number. A map's entries are messages with the fields 1 and 2.
#[derive(Clone, Default, PartialEq)]
pub struct Model(BTreeMap<u32, Vec<Datum>>);

#[derive(Clone, PartialEq)]
enum Datum {
    Integer(i128),
    Float(f64),
    Bytes(Vec<u8>),
    Message(Model),
}

const DEEPEST: usize = 4;

impl Model {
    pub fn random(rng: &mut Rng, ty: &MessageType, edits: usize) -> (Self, DynamicMessage) {
        let mut model = Self::default();
        let mut message = ty.new_message();
        (0..edits).for_each(|_| model.edit(rng, message.as_mut(), 0));
        (model, message)
    }

    /// Makes one random edit, somewhere in or below this message.
    pub fn edit(&mut self, rng: &mut Rng, mut message: MessageMut<'_>, depth: usize) {
        let ty = message.as_view().message_type();
        // Going back to a field that is set exercises more than always taking a new one.
        let number = rng
            .choice(self.0.keys().copied())
            .filter(|_| rng.bool())
            .or_else(|| rng.choice(ty.fields()).map(Field::number));
        let Some(field) = number.map(|number| ty.field(number).unwrap()) else {
            return;
        };
        let holds_messages = field
            .map_key_and_value()
            .map_or(field, |(_, value)| value)
            .message_type()
            .is_some();
        if rng.u8(..12) == 0 || holds_messages && depth == DEEPEST {
            self.0.remove(&field.number());
            return message.clear_field(field).unwrap();
        }
        for rival in field
            .oneof()
            .into_iter()
            .flat_map(|oneof| oneof.fields())
            .filter(|rival| *rival != field)
        {
            self.0.remove(&rival.number());
        }
        let data = self.0.entry(field.number()).or_default();
        if field.is_map() {
            edit_map(rng, data, message, field, depth);
        } else if field.is_list() {
            edit_list(rng, data, message, field, depth);
        } else if holds_messages {
            data.resize(1, Datum::Message(Self::default()));
            data[0]
                .model()
                .edit(rng, message.message_mut(field).unwrap(), depth + 1);
        } else {
            *data = vec![Datum::random(rng, field)];
            message.set(field, data[0].value(field)).unwrap();
        }
    }

    /// The bytes that protobuf's encoding guide prescribes, with fields and keys in order.
    pub fn encode(&self, ty: &MessageType, is_entry: bool) -> Vec<u8> {
        let mut out = Vec::new();
        for (&number, data) in &self.0 {
            let field = ty.field(number).unwrap();
            let mut data = data.iter().collect::<Vec<_>>();
            if field.is_map() {
                data.sort_by_key(|entry| entry.key());
            }
            let payloads = data.iter().map(|datum| datum.payload(field));
            if field.is_packed() && !data.is_empty() {
                put(
                    &mut out,
                    number,
                    2,
                    &payloads.flat_map(|(_, bytes)| bytes).collect::<Vec<_>>(),
                );
                continue;
            }
            for (wire_type, bytes) in payloads {
                let is_zero = if wire_type == 2 {
                    bytes.is_empty()
                } else {
                    bytes.iter().all(|&byte| byte == 0)
                };
                if ty.full_name() == "sample.Bag" {
                    let mut item = vec![0x10];
                    encode_varint(number.into(), &mut item);
                    put(&mut item, 3, 2, &bytes);
                    put(&mut out, 1, 3, &item);
                } else if !is_zero || is_entry || field.has_presence() || field.is_list() {
                    put(&mut out, number, wire_type, &bytes);
                }
            }
        }
        out
    }
}

fn put(out: &mut Vec<u8>, number: u32, wire_type: u64, bytes: &[u8]) {
    encode_varint(u64::from(number) << 3 | wire_type, out);
    if wire_type == 2 {
        encode_varint(bytes.len() as u64, out);
    }
    out.extend(bytes);
    if wire_type == 3 {
        encode_varint(u64::from(number) << 3 | 4, out);
    }
}

fn edit_list(
    rng: &mut Rng,
    data: &mut Vec<Datum>,
    mut message: MessageMut<'_>,
    field: Field<'_>,
    depth: usize,
) {
    let mut list = message.list_mut(field).unwrap();
    match (rng.choice(0..data.len()), rng.u8(..6), field.message_type()) {
        (Some(index), 0, _) => {
            data.remove(index);
            list.remove(index).unwrap();
        }
        (Some(index), 1..=3, Some(_)) => {
            data[index]
                .model()
                .edit(rng, list.message_mut(index).unwrap(), depth + 1)
        }
        (index, _, Some(ty)) => {
            let (model, element) = Model::random(rng, &ty, usize::from(depth == 0));
            data.insert(index.unwrap_or(0), Datum::Message(model));
            list.insert(index.unwrap_or(0), element).unwrap();
        }
        (Some(index), 1, None) => {
            data[index] = Datum::random(rng, field);
            list.set(index, data[index].value(field)).unwrap();
        }
        (_, choice, None) => {
            let more: Vec<_> = (0..if choice == 2 { 40 } else { 1 })
                .map(|_| Datum::random(rng, field))
                .collect();
            list.extend(more.iter().map(|datum| datum.value(field)))
                .unwrap();
            data.extend(more);
        }
    }
}

fn edit_map(
    rng: &mut Rng,
    entries: &mut Vec<Datum>,
    mut message: MessageMut<'_>,
    field: Field<'_>,
    depth: usize,
) {
    let (key_field, value_field) = field.map_key_and_value().unwrap();
    let mut map = message.map_mut(field).unwrap();
    // Now and then enough keys for the map to get an index.
    for _ in 0..if depth == 0 && rng.u8(..8) == 0 {
        90
    } else {
        1
    } {
        let old_key = rng
            .choice(entries.iter_mut())
            .filter(|_| rng.u8(..3) == 0)
            .map(|entry| entry.model().0[&1][0].clone());
        let key = old_key.unwrap_or_else(|| Datum::random(rng, key_field));
        let position = entries
            .iter_mut()
            .position(|entry| entry.model().0[&1][0] == key);
        if rng.u8(..6) == 0 {
            assert_eq!(
                map.remove(key.value(key_field)),
                position.map(|position| entries.remove(position)).is_some()
            );
            continue;
        }
        let position = position.unwrap_or_else(|| {
            entries.push(Datum::Message(Model(
                [
                    (1, vec![key.clone()]),
                    (2, vec![Datum::Message(Model::default())]),
                ]
                .into(),
            )));
            entries.len() - 1
        });
        let value = &mut entries[position].model().0.get_mut(&2).unwrap()[0];
        if value_field.kind() == Kind::Message {
            value.model().edit(
                rng,
                map.message_mut(key.value(key_field)).unwrap(),
                depth + 1,
            );
        } else {
            *value = Datum::random(rng, value_field);
            map.insert(key.value(key_field), value.value(value_field))
                .unwrap();
        }
    }
}

impl Datum {
    fn random(rng: &mut Rng, field: Field<'_>) -> Self {
        let bits = if rng.u8(..6) == 0 {
            0
        } else {
            rng.i64(..) >> rng.u8(..64)
        };
        let finite = |value: f64| {
            Self::Float(if value.is_nan() {
                f64::NEG_INFINITY
            } else {
                value
            })
        };
        let length = [0, 1, 3, 8, 9, 70, 140][rng.usize(..7)];
        match field.kind() {
            Kind::Bool => Self::Integer((bits & 1).into()),
            Kind::Int32 | Kind::Sint32 | Kind::Sfixed32 => Self::Integer((bits as i32).into()),
            Kind::Uint32 | Kind::Fixed32 => Self::Integer((bits as u32).into()),
            Kind::Uint64 | Kind::Fixed64 => Self::Integer((bits as u64).into()),
            Kind::Float | Kind::Double if rng.bool() => {
                Self::Float((bits as i16 as f32 / -8.0).into())
            }
            Kind::Float => finite(f32::from_bits(rng.u32(..)).into()),
            Kind::Double => finite(f64::from_bits(rng.u64(..))),
            Kind::Enum => Self::Integer(
                rng.choice(field.enum_type().unwrap().values())
                    .unwrap()
                    .1
                    .into(),
            ),
            Kind::String => Self::Bytes(
                (0..length)
                    .map(|_| ["a", "b", "/", "\0", "\"", "é", "😀"][rng.usize(..7)])
                    .collect::<String>()
                    .into(),
            ),
            Kind::Bytes => Self::Bytes((0..length).map(|_| rng.u8(..)).collect()),
            _ => Self::Integer(bits.into()),
        }
    }

    fn model(&mut self) -> &mut Model {
        let Self::Message(model) = self else {
            panic!("not a message")
        };
        model
    }

    fn key(&self) -> (i128, &[u8]) {
        match self {
            Self::Message(entry) => entry.0[&1][0].key(),
            Self::Integer(number) => (*number, &[]),
            Self::Bytes(bytes) => (0, bytes),
            Self::Float(_) => panic!("not a key"),
        }
    }

    fn value(&self, field: Field<'_>) -> Value<'_> {
        match self {
            Self::Integer(number) if field.kind() == Kind::Bool => Value::Bool(*number != 0),
            Self::Integer(number) => {
                u64::try_from(*number).map_or(Value::I64(*number as i64), Value::U64)
            }
            Self::Float(number) => Value::F64(*number),
            Self::Bytes(bytes) => Value::Bytes(bytes),
            Self::Message(_) => panic!("not a scalar"),
        }
    }

    /// The wire type, and the bytes after the tag and any length.
    fn payload(&self, field: Field<'_>) -> (u64, Vec<u8>) {
        let varint = |number: i128| {
            let mut bytes = Vec::new();
            encode_varint(number as u64, &mut bytes);
            (0, bytes)
        };
        match (self, field.kind()) {
            (Self::Integer(number), Kind::Fixed32 | Kind::Sfixed32) => {
                (5, number.to_le_bytes()[..4].into())
            }
            (Self::Integer(number), Kind::Fixed64 | Kind::Sfixed64) => {
                (1, number.to_le_bytes()[..8].into())
            }
            (Self::Integer(number), Kind::Sint32 | Kind::Sint64) => varint(if *number < 0 {
                -2 * number - 1
            } else {
                2 * number
            }),
            (Self::Integer(number), _) => varint(*number),
            (Self::Float(number), Kind::Float) => (5, (*number as f32).to_le_bytes().into()),
            (Self::Float(number), _) => (1, number.to_le_bytes().into()),
            (Self::Bytes(bytes), _) => (2, bytes.clone()),
            (Self::Message(model), kind) => (
                if kind == Kind::Group { 3 } else { 2 },
                model.encode(&field.message_type().unwrap(), field.is_map()),
            ),
        }
    }
}
