//! Merges bytes into a message, with the result that decoding them after its own would give.

use bytes::Bytes;

use super::diagnose::known_field;
use crate::error::Result;
use crate::message::{MessageMut, MessageRef, Zeros};
use crate::schema::Field;
use crate::wire::{Payload, Reader};

impl MessageMut<'_> {
    /// Merges a binary message of this type into this one, as if its bytes followed ours.
    pub fn merge_from_bytes(&mut self, bytes: impl Into<Bytes>) -> Result<()> {
        let other = self.as_view().message_type().decode(bytes)?;
        self.merge_as_read(other.as_view())
    }

    /// Merges `other`, which has just been decoded as this message's type.
    pub(crate) fn merge_as_read(&mut self, other: MessageRef<'_>) -> Result<()> {
        match other
            .body
            .base()
            .filter(|base| !base.arena.is_regular(base.slot))
        {
            // The message no longer shows a oneof's member that a later one replaced, but that clears ours.
            Some(base) => self
                .check_room_for(other)
                .and_then(|()| self.merge_field_by_field(&base.arena.input)),
            None => self.merge_with(other, Zeros::Overwrite),
        }
    }

    fn merge_field_by_field(&mut self, input: &Bytes) -> Result<()> {
        let ty = self.as_view().message_type();
        for wire in Reader::new(input) {
            match (
                known_field(self.def, wire.number, wire.payload.wire_type()),
                wire.payload,
            ) {
                (Some(field), Payload::Delimited(fields) | Payload::Group(fields))
                    if field.kind.is_message() && !field.is_repeated() =>
                {
                    self.message_mut(Field::new(self.schema, field))?
                        .merge_field_by_field(&input.slice_ref(fields))?;
                }
                _ => self.merge_with(
                    ty.decode(input.slice(wire.span))?.as_view(),
                    Zeros::Overwrite,
                )?,
            }
        }
        Ok(())
    }
}
