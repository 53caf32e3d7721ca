//! Opening messages that lie serialized inside another one.

use bytes::Bytes;

use crate::error::Result;
use crate::message::{DynamicMessage, MessageRef};
use crate::schema::{MessageId, WellKnown};

impl MessageRef<'_> {
    /// If this is a `google.protobuf.Any`, the message in it, or why that cannot be read.
    ///
    /// ```
    /// let ty = tfproto::Schema::latest().message("google.protobuf.Any")?;
    /// let any = ty.parse_text("[type.googleapis.com/tensorflow.VersionDef] { producer: 7 }")?;
    /// assert_eq!(any.as_view().unpack_any().unwrap()?.to_text(), "producer: 7\n");
    /// # Ok::<(), tfproto::Error>(())
    /// ```
    pub fn unpack_any(self) -> Option<Result<DynamicMessage>> {
        if self.def.well_known != Some(WellKnown::Any) {
            return None;
        }
        let type_url = self.body.item(self.def.field(0)).text();
        let value = self.body.item(self.def.field(1)).bytes();
        let id = self.schema.resolve_url(type_url);
        Some(id.and_then(|id| self.open(id, value)))
    }

    /// Decodes `bytes`, a value of this message, without a copy if they lie in its input.
    pub(crate) fn open(self, id: MessageId, bytes: &[u8]) -> Result<DynamicMessage> {
        let input = self.body.base().map(|base| &base.arena.input);
        let bytes = match input {
            Some(input) if input.as_ptr_range().contains(&bytes.as_ptr()) => input.slice_ref(bytes),
            _ => Bytes::copy_from_slice(bytes),
        };
        self.schema.message_type(id).decode(bytes)
    }
}
