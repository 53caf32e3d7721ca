"""Has TensorFlow 2 write the checkpoints in tests/fixtures/checkpoints.

Usage: python scripts/make_checkpoints.py
"""

import os
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

FOLDER = Path(__file__).resolve().parent.parent / "tests/fixtures/checkpoints"

# The name of a tensor, TensorFlow's spelling of a slice of it, and the values of that slice.
Saved = tuple[str, str, Any]

GRID = np.arange(35, dtype=np.int32).reshape(5, 7)
WORDS = np.array([[b"a", b"", b"\xff\x00"], [b"long" * 40, b"e", b"f"]], dtype=object)
LINE = np.arange(200, dtype=np.float32)

SLICES: list[Saved] = [
    ("grid", "5 7 2,3:3,4", GRID[2:, 3:]),
    ("grid", "5 7 0,2:-", GRID[:2]),
    ("line", "200 70,130", LINE[70:]),
    ("words", "2 3 -:0,1", WORDS[:, :1]),
    ("grid", "5 7 2,3:0,3", GRID[2:, :3]),
    ("line", "200 0,70", LINE[:70]),
    ("words", "2 3 -:1,2", WORDS[:, 1:]),
    ("scalar", "", np.float64(2.5)),
]


def save_bundle(prefix: str, saved: list[Saved]) -> None:
    names, slices, values = zip(*saved, strict=True)
    tf.raw_ops.SaveV2(prefix=prefix, tensor_names=names, shape_and_slices=slices, tensors=values)


def save_v1(file: str, saved: list[Saved]) -> None:
    names, slices, values = zip(*saved, strict=True)
    tf.raw_ops.SaveSlices(filename=file, tensor_names=names, shapes_and_slices=slices, data=values)


def training() -> None:
    """Two steps of an object-based checkpoint, in which two variables share a name."""
    layer = tf.Module()
    layer.kernel = tf.Variable(np.arange(6, dtype=np.float32).reshape(3, 2), name="dense/kernel")
    layer.bias = tf.Variable([0.0, 0.0], name="dense/bias")
    root = tf.train.Checkpoint(layer=layer, twins=[tf.Variable(n, name="twin") for n in (1, 2)])
    manager = tf.train.CheckpointManager(root, "training", max_to_keep=2)
    manager.save(checkpoint_number=9)
    layer.bias.assign([0.5, -1.0])
    manager.save(checkpoint_number=10)


def dtypes() -> None:
    """The numbers 0, 1 and 2 in several dtypes, under each dtype's name, and some odd tensors."""
    names = ["bool", "uint8", "int16", "int64", "float16", "bfloat16", "float32", "complex64"]
    saved: list[Saved] = [(name, "", tf.cast([0.0, 1.0, 2.0], name)) for name in names]
    float8 = tf.dtypes.experimental.float8_e4m3fn
    saved.append(("float8_e4m3fn", "", np.array([0, 1, 2], dtype=float8.as_numpy_dtype)))
    saved.append(("string", "", WORDS))
    saved.append(("empty", "", tf.zeros([0, 2])))
    saved.append(("nonfinite", "", tf.constant([1.0, np.nan, np.inf, -np.inf, 4.0])))
    save_bundle("dtypes", saved)


def iterator() -> None:
    """An iterator's state is a tensor of variants."""
    state = iter(tf.data.Dataset.range(3))
    tf.train.Checkpoint(iterator=state, step=tf.Variable(7)).write("iterator")


def sliced() -> None:
    """The same slices in two shards, in both formats."""
    halves = [SLICES[:4], SLICES[4:]]
    for number, half in enumerate(halves):
        save_bundle(f"part{number}", half)
        save_v1(f"v1.ckpt-{number:05}-of-00002", half)
    tf.raw_ops.MergeV2Checkpoints(
        checkpoint_prefixes=["part0", "part1"], destination_prefix="sliced", delete_old_dirs=False
    )
    save_v1("single.ckpt", SLICES)


def main() -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    # With relative paths, no file records where it was made.
    os.chdir(FOLDER)
    training()
    dtypes()
    iterator()
    sliced()


if __name__ == "__main__":
    main()
