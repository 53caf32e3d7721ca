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
        let url = (self.def.well_known == Some(WellKnown::Any))
            .then(|| self.body.item(self.def.field(0)))?;
        Some(
            self.schema
                .resolve_url(url.text())
                .and_then(|id| self.open(id, self.body.item(self.def.field(1)).bytes())),
        )
    }

    /// Decodes `bytes`, a value of this message, without a copy if they lie in its input.
    pub(crate) fn open(self, id: MessageId, bytes: &[u8]) -> Result<DynamicMessage> {
        let input = self.body.base().map(|base| &base.arena.input);
        let shared = input.filter(|input| input.as_ptr_range().contains(&bytes.as_ptr()));
        self.schema.message_type(id).decode(shared.map_or_else(
            || Bytes::copy_from_slice(bytes),
            |input| input.slice_ref(bytes),
        ))
    }
}
