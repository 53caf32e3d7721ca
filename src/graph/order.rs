//! The topological order of any directed graph, whose vertices are known by number.

/// Takes each vertex once so many of its inputs have been taken as `awaited` says, and marks those
/// that are never taken: the cycles, and what waits for them.
pub(super) fn stuck_vertices(consumers: &[Vec<usize>], mut awaited: Vec<usize>) -> Vec<bool> {
    let vertices = 0..awaited.len();
    let mut ready: Vec<_> = vertices.filter(|&vertex| awaited[vertex] == 0).collect();
    while let Some(vertex) = ready.pop() {
        for &consumer in &consumers[vertex] {
            if awaited[consumer] == 1 {
                ready.push(consumer);
            }
            awaited[consumer] = awaited[consumer].saturating_sub(1);
        }
    }
    awaited.into_iter().map(|count| count > 0).collect()
}
