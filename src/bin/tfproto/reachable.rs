//! The types that a message can hold, at any depth.

use std::collections::HashSet;

use tfproto::MessageType;

/// `root`, and the type of every field of these, each once. Embedded messages do not count.
pub fn reachable(root: &MessageType) -> Vec<MessageType> {
    let (mut found, mut names, mut pending) = (Vec::new(), HashSet::new(), vec![root.clone()]);
    while let Some(ty) = pending.pop() {
        if names.insert(ty.full_name().to_owned()) {
            pending.extend(ty.fields().filter_map(|field| field.message_type()));
            found.push(ty);
        }
    }
    found
}
