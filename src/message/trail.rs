//! Where a traversal stands. Each level is a few words on the stack, and only an error or a
//! report pays for spelling it as a field path.

use std::fmt::{self, Write};

use super::storage::Item;
use crate::escape::escape;
use crate::schema::{FieldDef, Kind};

#[derive(Clone, Copy)]
pub(crate) enum Trail<'a> {
    Root,
    Field(&'a Trail<'a>, &'a FieldDef),
    Index(&'a Trail<'a>, usize),
    Key(&'a Trail<'a>, Kind, Item<'a>),
}

impl<'a> Trail<'a> {
    /// The key of the nearest map entry on the way here.
    pub fn nearest_key(&self) -> Option<&'a [u8]> {
        let mut trail = self;
        loop {
            match trail {
                Self::Root => return None,
                Self::Key(_, _, key) => return Some(key.bytes()),
                Self::Field(parent, _) | Self::Index(parent, _) => trail = parent,
            }
        }
    }
}

impl Trail<'_> {
    fn parent(&self) -> Option<&Self> {
        match *self {
            Self::Root => None,
            Self::Field(parent, _) | Self::Index(parent, _) | Self::Key(parent, ..) => Some(parent),
        }
    }

    fn write_last_step(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Root => Ok(()),
            Self::Field(parent, field) => {
                if !matches!(parent, Self::Root) {
                    f.write_char('.')?;
                }
                if field.is_extension {
                    write!(f, "({})", field.full_name)
                } else {
                    f.write_str(&field.name)
                }
            }
            Self::Index(_, index) => write!(f, "[{index}]"),
            Self::Key(_, kind, key) => match kind {
                Kind::String => write!(f, "[{}]", Quoted(key.bytes())),
                Kind::Bool => write!(f, "[{}]", key.bits() != 0),
                Kind::Uint32 | Kind::Uint64 | Kind::Fixed32 | Kind::Fixed64 => {
                    write!(f, "[{}]", kind.canonical(key.bits()))
                }
                _ => write!(f, "[{}]", kind.signed(key.bits())),
            },
        }
    }
}

impl fmt::Display for Trail<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A trail links back to the root, and is spelt from there.
        let steps: Vec<&Self> = std::iter::successors(Some(self), |step| step.parent()).collect();
        for step in steps.into_iter().rev() {
            step.write_last_step(f)?;
        }
        Ok(())
    }
}

/// A string as a field path spells it: bare if that reads back the same, else quoted and escaped.
pub(crate) struct Quoted<'a>(pub &'a [u8]);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_plain = |c: char| c.is_alphanumeric() || "_-./:^@+#$%&~,".contains(c);
        if let Ok(text) = std::str::from_utf8(self.0)
            && !text.is_empty()
            && text.chars().all(is_plain)
        {
            return f.write_str(text);
        }
        let mut quoted = vec![b'"'];
        escape(self.0, &mut quoted);
        quoted.push(b'"');
        for byte in quoted {
            f.write_char(byte.into())?;
        }
        Ok(())
    }
}
