//! What the fuzz targets share.

#[path = "../tests/library/engine/round_trips.rs"]
pub mod round_trips;

use std::sync::LazyLock;

use tfproto::MessageType;

/// Has `check` look at the input, whose first byte chooses the message type.
pub fn with_type(input: &[u8], check: fn(&MessageType, &[u8])) {
    static TYPES: LazyLock<Vec<MessageType>> = LazyLock::new(round_trips::types);
    if let Some((&choice, input)) = input.split_first() {
        check(&TYPES[usize::from(choice) % TYPES.len()], input);
    }
}
