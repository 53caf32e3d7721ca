//! The types whose text files TensorFlow does not read as C++ protobuf does.

use super::MessageDef;

/// The rules by which a text is read. The type of its outermost message decides.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum TextDialect {
    /// Those of C++ protobuf.
    Cpp,
    /// A string may also be the lines between `<<END` and `END`, as in `PBTxtFromMultiline`.
    Multiline,
    /// As Python's `text_format.Merge`: a field may be set again, and an unknown escape stays.
    PythonMerge,
}

const DIALECTS: &[(&str, TextDialect)] = &[
    ("tensorflow.ApiDef", TextDialect::Multiline),
    ("tensorflow.ApiDefs", TextDialect::Multiline),
    ("tensorflow.CheckpointState", TextDialect::PythonMerge),
];

impl MessageDef {
    pub fn text_dialect(&self) -> TextDialect {
        match DIALECTS.iter().find(|(name, _)| *name == &*self.full_name) {
            Some(&(_, dialect)) => dialect,
            None => TextDialect::Cpp,
        }
    }
}
