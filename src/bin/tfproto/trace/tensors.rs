//! Which execution made each tensor of a step and which ones used it, and so how long it took up memory.

use std::collections::{BTreeMap, HashMap};

use super::{Execution, Step};

/// A tensor on its way between two executions, each by its index in [`Step::executions`].
pub struct Transfer<'a> {
    pub tensor: &'a str,
    pub producer: usize,
    pub consumer: usize,
}

pub struct Tensors<'a> {
    pub transfers: Vec<Transfer<'a>>,
    lifetimes: HashMap<String, Lifetime<'a>>,
}

struct Lifetime<'a> {
    producer: usize,
    allocator: &'a str,
    bytes: i64,
    start: i64,
    end: i64,
}

impl<'a> Tensors<'a> {
    /// Of a node that runs many times, in a loop, the last run counts.
    pub fn of(step: &Step<'a>) -> Self {
        let mut tensors = Self {
            transfers: Vec::new(),
            lifetimes: HashMap::new(),
        };
        step.executions()
            .enumerate()
            .for_each(|(index, execution)| tensors.produce(index, execution));
        step.executions()
            .enumerate()
            .for_each(|(index, execution)| tensors.consume(index, execution));
        tensors
    }

    fn produce(&mut self, producer: usize, execution: &Execution<'a>) {
        let node = execution.stats.node_name();
        for (index, output) in execution.stats.output().iter().enumerate() {
            let name = if index == 0 {
                node.to_owned()
            } else {
                format!("{node}:{index}")
            };
            let allocation = output.tensor_description().allocation_description();
            let (allocator, bytes) = (allocation.allocator_name(), allocation.requested_bytes());
            self.lifetimes.insert(
                name,
                Lifetime {
                    producer,
                    allocator,
                    bytes,
                    start: execution.start,
                    end: execution.end(),
                },
            );
        }
    }

    fn consume(&mut self, consumer: usize, execution: &Execution<'a>) {
        for input in execution.label.inputs() {
            // Partitioning a graph adds a suffix such as `/_12` to a tensor that crosses devices.
            let original = input
                .rsplit_once("/_")
                .filter(|_| !self.lifetimes.contains_key(input));
            let tensor = original.map_or(input, |(original, _)| original);
            let Some(lifetime) = self.lifetimes.get_mut(tensor) else {
                continue;
            };
            lifetime.end = lifetime.end.max(execution.end().saturating_sub(1));
            if lifetime.start <= execution.start {
                self.transfers.push(Transfer {
                    tensor,
                    producer: lifetime.producer,
                    consumer,
                });
            }
        }
    }

    /// For each allocator, the bytes of its live tensors after each change, with the time of the change.
    pub fn levels(&self) -> BTreeMap<&'a str, Vec<(i64, i64)>> {
        let mut changes = BTreeMap::<_, Vec<_>>::new();
        for tensor in self
            .lifetimes
            .values()
            .filter(|tensor| !tensor.allocator.is_empty())
        {
            let both = [
                (tensor.start, tensor.bytes),
                (tensor.end, tensor.bytes.saturating_neg()),
            ];
            changes.entry(tensor.allocator).or_default().extend(both);
        }
        changes.values_mut().for_each(|changes| accumulate(changes));
        changes
    }
}

/// Turns times with changes of a level into times with that level. At one instant, falls come first.
pub fn accumulate(changes: &mut [(i64, i64)]) {
    changes.sort_unstable();
    let mut level = 0_i64;
    for (_, change) in changes {
        level = level.saturating_add(*change);
        *change = level;
    }
}
