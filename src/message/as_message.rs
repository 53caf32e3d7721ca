//! The one trait that every form of message has.

use std::ops::Deref;

use super::{DynamicMessage, MessageMut, MessageRef};

/// A message in any form: typed or dynamic; owned, borrowed, or borrowed for editing; or behind
/// a pointer such as a `Box` or an `Arc`.
///
/// A reference to one also goes wherever an `impl Into<MessageRef>` is asked for.
///
/// ```
/// use tfproto::AsMessage;
///
/// fn count_fields(message: &impl AsMessage) -> usize {
///     message.as_message().fields().count()
/// }
///
/// let ty = tfproto::Schema::latest().message("NodeDef")?;
/// let mut node = ty.parse_text("name: 'x' op: 'Placeholder'")?;
/// assert_eq!(count_fields(&node), 2);
/// assert_eq!(count_fields(&node.as_view()), 2);
/// assert_eq!(count_fields(&node.as_mut()), 2);
/// assert_eq!(count_fields(&Box::new(node)), 2);
/// # Ok::<(), tfproto::Error>(())
/// ```
pub trait AsMessage {
    /// The message, borrowed for reading.
    fn as_message(&self) -> MessageRef<'_>;

    /// An owned message that shares the storage: a clone of a message that is owned already, and
    /// else a [`MessageRef::to_message`].
    fn to_dynamic(&self) -> DynamicMessage {
        self.as_message().to_message()
    }
}

impl AsMessage for DynamicMessage {
    #[inline]
    fn as_message(&self) -> MessageRef<'_> {
        self.as_view()
    }

    fn to_dynamic(&self) -> DynamicMessage {
        self.clone()
    }
}

impl AsMessage for MessageRef<'_> {
    #[inline]
    fn as_message(&self) -> MessageRef<'_> {
        *self
    }
}

impl AsMessage for MessageMut<'_> {
    #[inline]
    fn as_message(&self) -> MessageRef<'_> {
        self.as_view()
    }
}

/// A generic parameter gets no deref coercion, so this stands in for it.
impl<P: Deref<Target: AsMessage> + ?Sized> AsMessage for P {
    #[inline]
    fn as_message(&self) -> MessageRef<'_> {
        (**self).as_message()
    }

    fn to_dynamic(&self) -> DynamicMessage {
        (**self).to_dynamic()
    }
}

impl<'a, M: AsMessage + ?Sized> From<&'a M> for MessageRef<'a> {
    #[inline]
    fn from(message: &'a M) -> Self {
        message.as_message()
    }
}
