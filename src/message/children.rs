//! One step of any traversal: the values directly inside a message, each with its trail.

use std::ops::ControlFlow;

use super::storage::{Body, Item};
use super::{Map, MessageRef, Trail};
use crate::schema::{FieldDef, Shape};
use crate::wire::Payload;

impl<'a> MessageRef<'a> {
    /// Visits each singular value, list element and map value of the set fields that are `wanted`.
    ///
    /// `visit` gets two fields: the one of this message, and the one that gives the value's type.
    /// They differ only for a map, where the second is the value field of its entries.
    pub(crate) fn try_for_each_child<B>(
        self,
        trail: &Trail<'_>,
        wanted: impl Fn(&FieldDef) -> bool,
        mut visit: impl FnMut(&Trail<'_>, &'a FieldDef, &'a FieldDef, Item<'a>) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        for (field, items) in self.body.populated(self.def) {
            if !wanted(field) {
                continue;
            }
            let trail = Trail::Field(trail, field);
            match field.shape {
                Shape::Map => {
                    let map = Map::new(self.schema, field, self.body);
                    let (key, value) = map.key_and_value();
                    for entry in map.entries() {
                        let trail = Trail::Key(&trail, key.kind, entry.item(key));
                        visit(&trail, field, value, entry.item(value))?;
                    }
                }
                Shape::List => {
                    for (index, item) in items.iter(field.kind).enumerate() {
                        visit(&Trail::Index(&trail, index), field, field, item)?;
                    }
                }
                _ => visit(&trail, field, field, self.body.item(field))?,
            }
        }
        ControlFlow::Continue(())
    }

    /// Visits this message, and those inside it for as long as `visit` says to go on into one.
    pub(crate) fn for_each_message(
        self,
        trail: &Trail<'_>,
        visit: &mut dyn FnMut(&Trail<'_>, MessageRef<'a>) -> bool,
    ) {
        if !visit(trail, self) {
            return;
        }
        let _: ControlFlow<()> = self.try_for_each_child(
            trail,
            |field| field.kind.is_message(),
            |trail, _, field, item| {
                if let Item::Message(body) = item {
                    self.child(field, body).for_each_message(trail, visit);
                }
                ControlFlow::Continue(())
            },
        );
    }

    /// The message `body`, which lies in `field`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn child(self, field: &FieldDef, body: Body<'a>) -> Self {
        let def = self.schema.message_def(field.message_id());
        Self::new(self.schema, def, body)
    }

    /// Whether it is worth looking for unknown fields in this message or inside it.
    pub(crate) fn may_hold_unknown(self) -> bool {
        match self.body {
            Body::Decoded(decoded) => decoded.arena.has_unknown,
            Body::Draft(_) => true,
        }
    }

    /// The unknown fields of this message and of its maps' entries, which have no path to them.
    pub(crate) fn unknown_with_entries(self) -> impl Iterator<Item = (u32, Payload<'a>)> {
        let fields = self.body.populated(self.def).map(|(field, _)| field);
        let map_fields = fields.filter(|field| field.shape == Shape::Map);
        let in_entries = map_fields.flat_map(move |field| {
            let map = Map::new(self.schema, field, self.body);
            map.entries()
                .flat_map(move |entry| entry.unknown(map.entry_def()))
        });
        self.body.unknown(self.def).chain(in_entries)
    }
}
