//! The conditions that choose among the elements of a list.

use super::comparison::{Comparison, Equality, Operator, Test};
use super::place::Match;
use super::syntax::{FieldPath, Step};
use crate::error::Result;
use crate::message::{DynamicMessage, Value};
use crate::schema::{Field, FieldDef, Shape};

/// A condition between brackets, such as `name=conv1`.
pub(super) struct Selector<'a> {
    path: &'a FieldPath,
    comparison: Comparison,
}

impl<'a> Selector<'a> {
    /// The condition that `step` puts on the elements of `list`, if it is one.
    pub fn of(step: &'a Step, list: &Match) -> Result<Option<Self>> {
        let (path, operator, literal) = match step {
            Step::Where(path, literal) => (path, Operator::Equal, literal),
            Step::Compare {
                path,
                operator,
                literal,
                ..
            } => (path, *operator, literal),
            _ => return Ok(None),
        };
        // What a text has as 8 may well be the float 8.0.
        let equality = if list.is_inferred() {
            Equality::Numeric
        } else {
            Equality::Exact
        };
        let comparison = Comparison::new(operator, literal, equality)?;
        Ok(Some(Self { path, comparison }))
    }

    /// Where the condition holds, if it is the usual kind: on a field of the elements themselves, as
    /// in `node[name=x]`. That needs no place for each element, and one look-up for all.
    pub fn positions_by_own_field(
        &self,
        list: &Match,
        field: &FieldDef,
    ) -> Result<Option<Vec<usize>>> {
        let [Step::Field(name)] = &self.path.steps[..] else {
            return Ok(None);
        };
        if field.shape != Shape::List || !field.kind.is_message() || list.is_inferred() {
            return Ok(None);
        }
        let owner = list.owner.as_view();
        let def = owner.schema.message_def(field.message_id());
        let own = def.field_by_name(name.as_bytes());
        let Some(own) = own.filter(|own| own.oneof.is_none()) else {
            return Ok(None);
        };

        let search = |test: Test<'_>| {
            let mut positions = Vec::new();
            for (position, element) in list.items(field).iter(field.kind).enumerate() {
                let has_hit = if own.is_repeated() {
                    test.has_hit(owner.child(field, element.body()).value_of(own))
                } else {
                    test.has_hit(Value::new(owner.schema, own, element.body().item(own)))
                };
                if self.comparison.verdict(has_hit) {
                    positions.push(position);
                }
            }
            positions
        };
        let own = Field::new(owner.schema, own);
        self.comparison.with_test(own, search).map(Some)
    }

    pub fn holds(&self, message: DynamicMessage) -> Result<bool> {
        let has_hit = self.comparison.has_hit_at(self.path, message)?;
        Ok(self.comparison.verdict(has_hit == Some(true)))
    }
}
