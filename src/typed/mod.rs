//! A newtype for every message and an enum for every enum of every bundled TensorFlow release.
//!
//! The modules mirror the `.proto` packages, with the names that prost would give. A newtype holds
//! no data of its own: it wraps a [`DynamicMessage`](crate::DynamicMessage), a
//! [`MessageRef`](crate::MessageRef) or a [`MessageMut`](crate::MessageMut) of *any* schema, and
//! finds each field there by name, once.
//!
//! ```
//! use tfproto::prelude::*;
//! use tfproto::typed::tensorflow::{ConfigProto, rewriter_config::Toggle};
//!
//! let mut config = ConfigProto::new();
//! config.graph_options_mut()?.rewrite_options_mut()?.set_constant_folding(Toggle::Off)?;
//! assert_eq!(config.graph_options().rewrite_options().constant_folding(), Toggle::Off);
//! assert_eq!(config.encode_to_vec()?, [0x52, 4, 0x52, 2, 0x18, 2]);
//! # Ok::<(), tfproto::Error>(())
//! ```
//!
//! A field `x` has the accessors `x`, `has_x`, `set_x`, `clear_x`, `x_mut` and `take_x`, as far as
//! each makes sense. What all messages share is on [`TypedMessage`], [`TypedMessageMut`] and
//! [`OwnedMessage`], which the [prelude](crate::prelude) brings into scope.
//!
//! `x_mut` borrows from what it is called on. A mutable view also has `into_x_mut`, which consumes
//! the view instead, so that the result can be kept in a variable or returned:
//!
//! ```
//! use tfproto::prelude::*;
//! use tfproto::typed::tensorflow::{ConfigProto, RewriterConfig};
//! use tfproto::{MessageMut, Result};
//!
//! fn rewriter(config: &mut ConfigProto) -> Result<RewriterConfig<MessageMut<'_>>> {
//!     config.graph_options_mut()?.into_rewrite_options_mut()
//! }
//!
//! let mut config = ConfigProto::new();
//! rewriter(&mut config)?.set_min_graph_nodes(-1)?;
//! assert_eq!(config.graph_options().rewrite_options().min_graph_nodes(), -1);
//! # Ok::<(), tfproto::Error>(())
//! ```
//!
//! | The field, in the message's own schema | Getter | Setter |
//! |---|---|---|
//! | Same name and type, under any number | works, with that schema's default | works |
//! | A narrower type (int32 for int64, string for bytes) | works | works if the value fits |
//! | Absent | the default; `has_x` is false | an error |
//! | Of another type | the conversion to the newtype fails if it is set | an error |

mod access;
mod bind;
mod constructors;
mod element;
mod enums;
mod form;
mod generated;
mod list;
mod list_mut;
mod map;
mod message;
mod spec;

pub use element::{Element, IntoValue, Key};
pub use form::{AsView, AsViewMut};
pub use generated::packages::*;
pub use list::{List, ListIter};
pub use list_mut::ListMut;
pub use map::{Map, MapIter, MapMut};
pub use message::{OwnedMessage, TypedMessage, TypedMessageMut};
