//! Whether a record that decodes is really of the type that it was decoded as.

use crate::{DynamicMessage, Error, ErrorKind, Result};

/// Nearly any message decodes as any type, with its fields kept as unknown ones. A record of
/// which the type knows nothing at all is taken to be of another type.
pub(crate) fn refuse_other_type(message: DynamicMessage) -> Result<DynamicMessage> {
    let view = message.as_view();
    let has_only_unknown_fields =
        view.unknown_fields().next().is_some() && view.fields().next().is_none();
    if has_only_unknown_fields {
        let why = format!("none of its fields is one of {}", message.message_type());
        return Err(Error::new(ErrorKind::InvalidValue, why));
    }
    Ok(message)
}
