//! What a program that builds a message has at hand: the fields, already looked up, and their values.

use tfproto::{Field, MessageMut, MessageRef, Result, Value};

pub struct Plan<'a>(Vec<(Field<'a>, Part<'a>)>);

enum Part<'a> {
    One(Element<'a>),
    List(Vec<Element<'a>>),
    Map(Vec<(Value<'a>, Element<'a>)>),
}

enum Element<'a> {
    Scalar(Value<'a>),
    Message(Plan<'a>),
}

impl<'a> Plan<'a> {
    pub fn of(message: MessageRef<'a>) -> Self {
        let element = |value: Value<'a>| {
            value.as_message().map_or(Element::Scalar(value), |inner| {
                Element::Message(Self::of(inner))
            })
        };
        let part = |value| match value {
            Value::List(list) => Part::List(list.iter().map(element).collect()),
            Value::Map(map) => Part::Map(
                map.iter()
                    .map(|(key, value)| (key, element(value)))
                    .collect(),
            ),
            _ => Part::One(element(value)),
        };
        Self(
            message
                .fields()
                .map(|(field, value)| (field, part(value)))
                .collect(),
        )
    }

    pub fn fill(&self, mut message: MessageMut<'_>) -> Result<()> {
        for &(field, ref part) in &self.0 {
            match part {
                Part::One(Element::Scalar(value)) => message.set(field, *value)?,
                Part::One(Element::Message(plan)) => plan.fill(message.message_mut(field)?)?,
                Part::List(elements) => {
                    let mut list = message.list_mut(field)?;
                    elements.iter().try_for_each(|element| match element {
                        Element::Scalar(value) => list.push(*value),
                        Element::Message(plan) => plan.fill(list.push_message()?),
                    })?;
                }
                Part::Map(entries) => {
                    let mut map = message.map_mut(field)?;
                    entries
                        .iter()
                        .try_for_each(|(key, element)| match element {
                            Element::Scalar(value) => map.insert(*key, *value),
                            Element::Message(plan) => plan.fill(map.message_mut(*key)?),
                        })?;
                }
            }
        }
        Ok(())
    }
}
