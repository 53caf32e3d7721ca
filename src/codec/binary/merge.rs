//! Merges bytes into a message, with the result that decoding them after its own would give.

use bytes::Bytes;

use super::diagnose::known_field;
use crate::error::Result;
use crate::message::{MessageMut, MessageRef, Zeros};
use crate::schema::Field;
use crate::wire::Reader;

impl MessageMut<'_> {
    /// Merges a binary message of this type into this one, as if its bytes followed ours.
    pub fn merge_from_bytes(&mut self, bytes: impl Into<Bytes>) -> Result<()> {
        let other = self.as_view().message_type().decode(bytes)?;
        self.merge_as_read(other.as_view())
    }

    /// Merges `other`, which has just been decoded as this message's type.
    pub(crate) fn merge_as_read(&mut self, other: MessageRef<'_>) -> Result<()> {
        // Irregular input can do more than its message shows: a oneof's member that a later one
        // replaced is gone from `other`, but must still clear ours. So the input is replayed.
        if let Some(base) = other.body.base()
            && !base.arena.is_regular(base.slot)
        {
            self.check_room_for(other)?;
            return self.merge_field_by_field(&base.arena.input);
        }
        self.merge_with(other, Zeros::Overwrite)
    }

    /// Merges each field of `input`, which is valid, as a message of its own.
    fn merge_field_by_field(&mut self, input: &Bytes) -> Result<()> {
        let ty = self.as_view().message_type();
        for wire in Reader::new(input) {
            // A singular message merges with ours, so its own fields are replayed too.
            if let Some(field) = known_field(self.def, wire.number, wire.payload.wire_type())
                && field.kind.is_message()
                && !field.is_repeated()
            {
                let mut inner = self.message_mut(Field::new(self.schema, field))?;
                inner.merge_field_by_field(&input.slice(wire.value_span()))?;
            } else {
                let one_field = ty.decode(input.slice(wire.span))?;
                self.merge_with(one_field.as_view(), Zeros::Overwrite)?;
            }
        }
        Ok(())
    }
}
