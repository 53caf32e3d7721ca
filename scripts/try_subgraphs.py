"""Has `tfproto graph` cut graphs at each pair of tensors, and TensorFlow 2 run the pieces.

It fails unless each piece imports, and computes what the whole graph does with the same feeds. A cut may be refused only
inside a loop of TensorFlow 1, where TensorFlow refuses to feed too.

Usage: python scripts/try_subgraphs.py target/release/tfproto
"""

from __future__ import annotations

import itertools
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow.compat.v1 as tf

X = np.array([1, -2, 3, 0.5], np.float32)


def several_outputs(x: Any) -> list[Any]:
    left, right = tf.split(x, 2, name="halves")
    with tf.control_dependencies([right]), tf.colocate_with(left):
        product = left * right
    values, indices = tf.nn.top_k(product, 2)
    return [left, right, product, indices, values + tf.cast(indices, tf.float32)]


def functions(x: Any) -> list[Any]:
    @tf.custom_gradient  # type: ignore[untyped-decorator]
    def cube(value: Any) -> Any:
        return value**3, lambda upstream: upstream * 3 * value**2

    inner = tf.function(cube, autograph=False)
    first, second = tf.function(lambda value: (inner(value) + 1, -value), autograph=False)(x)
    other = tf.function(tf.tanh, autograph=False)(second)
    total = tf.data.Dataset.from_tensor_slices(first).map(inner).reduce(0.0, tf.add)
    return [first, second, other, total, other + total]


def control_flow(x: Any) -> list[Any]:
    is_positive = tf.reduce_sum(x) > 0
    chosen = tf.cond(is_positive, lambda: x * 2, lambda: -x)

    def step(count: Any, value: Any) -> Any:
        _, inner = tf.while_loop(lambda i, _: i < 2, lambda i, v: (i + 1, v + chosen), [0, value])
        return count + 1, tf.cond(count > 0, lambda: inner / 2, lambda: inner)

    count, result = tf.while_loop(lambda count, _: count < 3, step, [0, x])
    return [is_positive, chosen, count, result, result * tf.cast(count, tf.float32)]


def run(graph_def: Any, output: str, feeds: dict[str, Any]) -> Any:
    with tf.Graph().as_default(), tf.Session() as session:
        tf.import_graph_def(graph_def, name="")
        return session.run(output, feeds)


def cut(program: str, file: Path, output: str, fed: str) -> tuple[Any, str]:
    """The piece, and the name that the input has in it. The piece is None if the cut is refused."""
    command = [program, "graph", str(file), "--outputs", output, "--inputs", fed, "--to", "binary"]
    result = subprocess.run(command, capture_output=True, check=False)
    remarks = result.stderr.decode()
    if "where it cannot be fed" in remarks:
        return None, fed
    assert result.returncode == 0, remarks
    renamed = re.search(r"is called (\S+)", remarks)
    return tf.GraphDef.FromString(result.stdout), f"{renamed[1]}:0" if renamed else fed


def try_graph(program: str, build: Callable[[Any], list[Any]], file: Path) -> Counter[str]:
    with tf.Graph().as_default() as graph:
        x = tf.placeholder(tf.float32, [4], name="x")
        tensors = [x.name] + [tensor.name for tensor in build(x)]
    whole = graph.as_graph_def()
    file.write_bytes(whole.SerializeToString())

    tally: Counter[str] = Counter()
    for fed, output in itertools.combinations(tensors, 2):
        # Another value than the graph would compute, to show that the piece takes it.
        value = np.zeros_like(run(whole, fed, {x.name: X}))
        feeds = {x.name: X, fed: value}
        piece, placeholder = cut(program, file, output, fed)
        assert piece is not None, (fed, output)
        placeholders = {f"{node.name}:0" for node in piece.node if node.op == "Placeholder"}
        offered = {x.name: X, placeholder: value}
        actual = run(piece, output, {name: offered[name] for name in placeholders})
        np.testing.assert_array_equal(actual, run(whole, output, feeds), f"{fed} to {output}")
        tally["equal"] += 1

    for node in whole.node:
        if node.op == "LoopCond":
            assert cut(program, file, tensors[-1], f"{node.name}:0")[0] is None, node.name
            tally["refused"] += 1
    return tally


def main() -> None:
    tf.disable_eager_execution()
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "graph.pb"
        for build in (several_outputs, functions, control_flow):
            print(build.__name__, dict(try_graph(sys.argv[1], build, file)))
        tf.disable_control_flow_v2()
        print("control_flow of TensorFlow 1", dict(try_graph(sys.argv[1], control_flow, file)))


if __name__ == "__main__":
    main()
