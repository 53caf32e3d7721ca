//! How messages are stored. Nothing here knows of the public views, which are built on it.

mod arena;
mod draft;
mod items;
mod keys;
mod map;
mod shared;
mod unknown;

pub(crate) use arena::{Arena, Decoded, Slot, count_while};
pub(crate) use draft::{Content, Draft, OwnedBody, Stored, number_width};
pub(crate) use items::{Body, Item, ItemIter, Items, LossyText, StoredFields};
pub(crate) use keys::{Entries, Key, remove_positions};
pub(crate) use map::{LiveEntries, RawMap, sort_entries};
