//! The syntax of the names of nodes.

/// Who is to take a graph, which decides what its nodes may be called.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Naming {
    /// `import_graph_def`.
    Import,
    /// TensorFlow's runtime, which keeps the names that start with `_` for itself.
    Runtime,
}

impl Naming {
    pub fn allows(self, name: &str) -> bool {
        // `>` joins the parts of a name that has a namespace.
        name.split('>').enumerate().all(|(index, part)| {
            let Some((&first, rest)) = part.as_bytes().split_first() else {
                return false;
            };
            let is_internal = first == b'_' && index == 0 && self == Self::Runtime;
            let starts_well = first.is_ascii_alphanumeric() || first == b'.' || is_internal;
            let is_allowed = |byte: &u8| byte.is_ascii_alphanumeric() || b"-./_".contains(byte);
            starts_well && rest.iter().all(is_allowed)
        })
    }
}
