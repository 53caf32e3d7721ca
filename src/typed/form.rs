//! The three forms that a newtype can wrap, and what generic code needs to know of a newtype.

use super::spec::MessageSpec;
use crate::message::{AsMessage, DynamicMessage, MessageMut, MessageRef, Value};

/// A form of message that can be read: borrowed for `'s`, it gives values that live for `'o`.
///
/// What a [`MessageRef`] gives outlives the `MessageRef` itself. There is no need to write this
/// bound: a function takes a `NodeDef<MessageRef<'_>>`, which
/// [`as_view`](super::TypedMessage::as_view) makes from any form.
pub trait AsView<'s, 'o>: Form {
    /// The message, borrowed for reading.
    fn view(&'s self) -> MessageRef<'o>;
}

/// A form of message that can be edited: a [`DynamicMessage`] or a [`MessageMut`].
pub trait AsViewMut: Form {
    /// The message, borrowed for editing.
    fn view_mut(&mut self) -> MessageMut<'_>;
}

/// Seals the two traits above.
pub trait Form: AsMessage {
    fn into_message(self) -> DynamicMessage;
}

/// Implemented by each generated newtype. Their common methods are written once, on top of this.
pub trait Newtype: AsMessage + Sized {
    type Form: Form;
    /// The same newtype around another form.
    type With<N: Form>: Newtype<Form = N>;
    /// The type's place among the specs.
    const ID: usize;

    /// Unchecked: `form` has to be of the right type.
    fn wrap(form: Self::Form) -> Self;
    fn unwrap(self) -> Self::Form;
    fn form_mut(&mut self) -> &mut Self::Form;
}

/// So that a reference to a generated message can be stored in a dynamic one.
impl<'a, T: Newtype> From<&'a T> for Value<'a> {
    fn from(message: &'a T) -> Self {
        Self::Message(message.as_message())
    }
}

pub(super) fn spec_of<T: Newtype>() -> &'static MessageSpec {
    &super::generated::specs::MESSAGES[T::ID]
}

impl Form for DynamicMessage {
    #[inline]
    fn into_message(self) -> DynamicMessage {
        self
    }
}

impl Form for MessageRef<'_> {
    fn into_message(self) -> DynamicMessage {
        self.to_message()
    }
}

impl Form for MessageMut<'_> {
    fn into_message(self) -> DynamicMessage {
        self.as_view().to_message()
    }
}

impl<'s> AsView<'s, 's> for DynamicMessage {
    #[inline(always)]
    fn view(&'s self) -> MessageRef<'s> {
        self.as_view()
    }
}

impl<'s, 'o> AsView<'s, 'o> for MessageRef<'o> {
    #[inline(always)]
    fn view(&'s self) -> MessageRef<'o> {
        *self
    }
}

impl<'s> AsView<'s, 's> for MessageMut<'_> {
    #[inline(always)]
    fn view(&'s self) -> MessageRef<'s> {
        self.as_view()
    }
}

impl AsViewMut for DynamicMessage {
    #[inline]
    fn view_mut(&mut self) -> MessageMut<'_> {
        self.as_mut()
    }
}

impl AsViewMut for MessageMut<'_> {
    #[inline]
    fn view_mut(&mut self) -> MessageMut<'_> {
        self.as_mut()
    }
}
