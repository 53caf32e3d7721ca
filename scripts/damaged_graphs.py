"""Small graphs that TensorFlow builds, and random damage to their wiring, for try_wiring.py."""

from __future__ import annotations

import copy
from random import Random
from typing import Any, Callable, Iterator

import tensorflow as tf2
import tensorflow.compat.v1 as tf


def plain(x: Any) -> Any:
    left, right = tf.split(x, 2)
    values, indices = tf.math.top_k(tf.concat([right, left], 0))
    return tf.add_n([values, tf.cast(indices, tf.float32), x])


def variables(x: Any) -> Any:
    reference = tf.Variable(x, use_resource=False, validate_shape=False)
    resource = tf.Variable(1.0, use_resource=True)
    with tf.control_dependencies([tf.assign_add(reference, x), resource.assign(2.0)]):
        return reference * resource


def loop(x: Any) -> Any:
    def body(index: Any, total: Any) -> Any:
        return index + 1, tf.cond(index > 1, lambda: total + x, lambda: -total)

    return tf.while_loop(lambda index, _: index < 3, body, [0, x])[1]


def call(x: Any) -> Any:
    both = tf2.function(lambda value, count: (value * 2, count + 1), autograph=False)
    value, count = both(x, tf.constant(1))
    return tf.identity_n([value, count, x])[0]


def build(make: Callable[[Any], Any], has_v2_control_flow: bool) -> Any:
    if has_v2_control_flow:
        tf.enable_control_flow_v2()
    else:
        tf.disable_control_flow_v2()
    with tf.Graph().as_default() as graph:
        # Without a shape, damage seldom shows as a fault of shapes.
        tf.identity(make(tf.placeholder(tf.float32, name="x")), name="y")
    return graph.as_graph_def()


def damage(graph: Any, random: Random) -> str:
    """Changes one thing, which may well be harmless, and says what."""
    node = random.choice([node for node in graph.node if node.input])
    other = random.choice(graph.node)
    place = random.randrange(len(node.input))
    kind = random.choice(
        ["delete", "duplicate", "rename", "rewire", "port", "extra", "drop", "control", "shuffle", "type", "count"]
    )
    description = f"{kind} at {node.name}, with {other.name}"
    if kind == "delete":
        graph.node.remove(other)
    elif kind == "duplicate":
        graph.node.append(other)
    elif kind == "rename":
        node.name = random.choice(["", "_", "-", ".", "a b", "a>", "a>_", "^", "é"]) + node.name
    elif kind == "rewire":
        node.input[place] = other.name
    elif kind == "port":
        node.input[place] = node.input[place].split(":")[0] + random.choice([":0", ":1", ":2", ":01", ":-1", ":"])
    elif kind == "extra":
        node.input.append(other.name)
    elif kind == "drop":
        del node.input[place]
    elif kind == "control":
        node.input.insert(random.choice([place, len(node.input)]), f"^{other.name}")
    elif kind == "shuffle":
        node.input[:] = random.sample(list(node.input), len(node.input))
    elif kind == "type":
        dtype = random.choice([tf.float32, tf.int32, tf.int64, tf.bool]).as_datatype_enum
        for name in [name for name in sorted(node.attr) if node.attr[name].HasField("type")][:1]:
            node.attr[name].type = random.choice([dtype, dtype, dtype + 100, 0])
    elif kind == "count":
        for name in {"N", "num_split"} & set(node.attr):
            node.attr[name].i += random.choice([-1, 1])
    return description


def damaged_graphs(count: int, seed: int) -> Iterator[tuple[str, Any]]:
    random = Random(seed)
    whole = {make.__name__: build(make, has_v2_control_flow=False) for make in (plain, variables, loop, call)}
    whole["loop_v2"] = build(loop, has_v2_control_flow=True)
    for _ in range(count):
        name = random.choice(sorted(whole))
        graph = copy.deepcopy(whole[name])
        yield f"{name}: {damage(graph, random)}", graph
