#!/usr/bin/env python3
"""Try the attrs and fields of src/evolve/harmless.rs on real releases.

    python scripts/try_harmless.py write FOLDER     # with the latest TensorFlow
    python scripts/try_harmless.py run FOLDER       # with an older one, such as 2.13 or 2.4

`write` saves some files, and what the latest release computes from each. `run` migrates them for the installed release,
has it compute the same, and names each attr and field that was left out on the way. It fails if a result differs, and
passes over a file that needs more than a migration without loss.
"""

from __future__ import annotations

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, Callable

import tensorflow as tf

PROJECT = Path(__file__).resolve().parent.parent
INPUT = [1.0, 2.0, 3.0, 4.0]


class Variables(tf.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.scale = tf.Variable([0.5, 1.5, 2.5, 3.5], name="scale")
        self.total = tf.Variable(0.0, name="total")

    @tf.function(input_signature=[tf.TensorSpec([4])])  # type: ignore[untyped-decorator]
    def __call__(self, x: tf.Tensor) -> tf.Tensor:
        self.total.assign_add(tf.reduce_sum(x * self.scale))
        return x * self.scale + self.total


@tf.function(autograph=False)  # type: ignore[untyped-decorator]
def pipeline(x: tf.Tensor) -> tf.Tensor:
    """Uses each op whose `metadata` is harmless. Without a name, that attr would hold its default.

    Outside a function, `cache` would use an older op.
    """
    data = tf.data.Dataset
    values = data.from_tensor_slices(x, name="slices")
    values = values.concatenate(data.from_tensors(9.0, name="nine"), name="concatenate")
    values = values.cache(name="cache").repeat(3, name="repeat")
    values = data.zip((values, data.range(100, name="range")), name="zip")
    values = values.map(lambda value, index: value * tf.cast(index, tf.float32), name="map")
    values = values.filter(lambda value: value > 1, name="filter")
    values = values.skip(1, name="skip").take(11, name="take").shard(2, 1, name="shard")
    values = values.flat_map(lambda value: data.from_tensors(value).repeat(2), name="flat_map")
    values = values.interleave(lambda value: data.from_tensors(value + 1), cycle_length=2, name="interleave")
    values = values.map(tf.square, num_parallel_calls=2, name="parallel_map")
    values = values.batch(3, name="batch").padded_batch(2, name="padded_batch")
    values = values.unbatch(name="unbatch").unbatch().prefetch(1, name="prefetch")
    # The sum depends on the order of the values.
    return values.reduce(0.0, lambda total, value: total / 2 + value, name="reduce")


def running_sums(x: tf.Tensor) -> tf.Tensor:
    """A TensorArray gives its nodes an `experimental_type`."""
    sums = tf.TensorArray(tf.float32, size=4)
    for index in range(4):
        sums = sums.write(index, tf.reduce_sum(x[: index + 1]))
    return sums.stack()


def write_graph(function: Callable[[tf.Tensor], tf.Tensor], path: Path) -> None:
    with tf.Graph().as_default() as graph:
        x = tf.compat.v1.placeholder(tf.float32, [4], name="x")
        tf.identity(function(x), name="y")
    # With shapes, the arguments of functions get their `handle_data`.
    graph_def = graph.as_graph_def(add_shapes=True)
    graph_def.debug_info.files.append(Path(__file__).name)
    path.write_bytes(graph_def.SerializeToString())


def with_variables(x: tf.Tensor) -> tf.Tensor:
    """Unlike a SavedModel, this has no saver, whose ops old releases lack."""
    module = Variables()
    with tf.control_dependencies([module.scale.initializer, module.total.initializer]):
        return module(x)


def write_log(path: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        writer = tf.summary.create_file_writer(folder)
        writer.close()
        with tf.io.TFRecordWriter(str(path)) as log:
            # The first record is the one that names the writer.
            for record in tf.data.TFRecordDataset([str(next(Path(folder).iterdir()))]):
                log.write(record.numpy())
            for step, value in enumerate(INPUT):
                summary = {"value": [{"tag": "loss", "simple_value": value}]}
                log.write(tf.compat.v1.Event(step=step, summary=summary).SerializeToString())


def compute(path: Path) -> Any:
    if path.is_dir():
        model = tf.saved_model.load(str(path))
        return [model(tf.constant(INPUT)).numpy().tolist() for _ in range(2)]
    if path.suffix == ".tfevents":
        events = tf.compat.v1.train.summary_iterator(str(path))
        return [[event.step, value.tag, value.simple_value] for event in events for value in event.summary.value]
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        tf.import_graph_def(tf.compat.v1.GraphDef.FromString(path.read_bytes()), name="")
        return session.run("y:0", {"x:0": INPUT}).tolist()


def write(folder: Path) -> None:
    folder.mkdir(parents=True)
    tf.saved_model.save(Variables(), str(folder / "model"))
    for function in (pipeline, running_sums, with_variables):
        write_graph(function, folder / f"{function.__name__}.pb")
    write_log(folder / "log.tfevents")
    results = {path.name: compute(path) for path in sorted(folder.iterdir())}
    (folder / "results.json").write_text(json.dumps(results))


def agrees(tfproto: str, path: Path, expected: Any) -> bool:
    target = ["--target", tf.__version__]
    check = subprocess.run([tfproto, "check", "--json", str(path), *target], capture_output=True, check=False)
    report = json.loads(check.stdout)
    if report["verdict"] == "incompatible":
        reason = next(finding for finding in report["findings"] if finding["verdict"] == "incompatible")
        print(f"{path.name}: passed over, as {reason['message']}")
        return True

    with tempfile.TemporaryDirectory() as temporary:
        migrated = output = Path(temporary) / path.name
        if path.is_dir():
            shutil.copytree(path, migrated, ignore=shutil.ignore_patterns("*.pb"))
            output = migrated / "saved_model.pb"
        subprocess.run([tfproto, "migrate", str(path), *target, "-o", str(output)], capture_output=True, check=True)
        is_same: bool = compute(migrated) == expected
    print(f"{path.name}: {'the same' if is_same else 'DIFFERENT'} results")
    for message in sorted({finding["message"] for finding in report["findings"]}):
        if "cannot change a result" in message:
            print(f"  without {message.split(' is not in ')[0]}")
    return is_same


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("step", choices=["write", "run"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tfproto", default=str(PROJECT / "target" / "debug" / "tfproto"), help="the program to test")
    args = parser.parse_args()

    if args.step == "write":
        write(args.folder)
        return
    print(f"TensorFlow {tf.__version__}")
    results = json.loads((args.folder / "results.json").read_text())
    outcomes = [agrees(args.tfproto, args.folder / name, expected) for name, expected in results.items()]
    sys.exit(0 if all(outcomes) else 1)


if __name__ == "__main__":
    main()
