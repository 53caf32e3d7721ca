//! The types that a message can hold, at any depth.

use hashbrown::HashSet;

use super::{Kind, MessageDef, MessageType, Schema};

impl MessageType {
    /// This type, and every type that a message of it can hold, each once.
    ///
    /// Messages that lie serialized in a bytes field count. The payload of an
    /// `Any` does not, as only the data names its type.
    pub(crate) fn reachable(&self) -> Vec<MessageType> {
        let mut names = HashSet::new();
        let mut found = Vec::new();
        let mut pending = vec![self.clone()];
        while let Some(ty) = pending.pop() {
            if !names.insert(ty.full_name().to_owned()) {
                continue;
            }
            for field in ty.fields() {
                let embedded = field.schema.all_embedded_in(field.def);
                pending.extend(field.message_type());
                pending.extend(embedded.map(|id| field.schema.message_type(id)));
            }
            found.push(ty);
        }
        found
    }
}

impl Schema {
    /// Whether a message of this type is worth searching for enums. Shapes, which are much of a
    /// graph, are not.
    #[inline]
    pub(crate) fn may_hold_enums(&self, def: &MessageDef) -> bool {
        // Looking deeper would compile types that no file may use.
        *def.may_hold_enums
            .get_or_init(|| self.may_hold_enums_within(def, 1))
    }

    /// A message that lies more than `levels` deep counts as an enum.
    fn may_hold_enums_within(&self, def: &MessageDef, levels: usize) -> bool {
        if def.fields.iter().any(|field| field.kind == Kind::Enum) {
            return true;
        }
        let mut messages = def.fields.iter().filter(|field| field.kind.is_message());
        messages.any(|field| {
            levels == 0
                || self.may_hold_enums_within(self.message_def(field.message_id()), levels - 1)
        })
    }
}
