"""Has TensorFlow 2 write the SavedModels in tests/fixtures/models.

They are exported one after the other, so each has generated names of its own.

Usage: python scripts/make_models.py
"""

from __future__ import annotations

import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

import tensorflow as tf

FOLDER = Path(__file__).resolve().parent.parent / "tests/fixtures/models"


def tables() -> list[Any]:
    """One table that is filled from an asset, and one from constants."""
    Path("words.txt").write_text("one\ntwo\n")
    index = tf.lookup.TextFileIndex
    initializers = [
        tf.lookup.TextFileInitializer("words.txt", tf.string, index.WHOLE_LINE, tf.int64, index.LINE_NUMBER),
        tf.lookup.KeyValueTensorInitializer(["three"], tf.constant([3], tf.int64)),
    ]
    return [tf.lookup.StaticHashTable(initializer, -1) for initializer in initializers]


def export(name: str, activations: list[Any], last_weight: float = 3.0) -> None:
    model = tf.Module()
    model.scale = tf.Variable([1.0, 2.0, last_weight], name="scale")
    model.tables = tables()

    def layer_with(activation: Any) -> Any:
        """All layers have one name, but for the number that TensorFlow adds."""

        def layer(x: Any) -> Any:
            return activation(x * model.scale, name="activation")

        return tf.function(layer)

    def serve(x: Any, word: Any) -> Any:
        for activation in activations:
            x = layer_with(activation)(x)
        _, x = tf.while_loop(lambda step, y: step < 2, lambda step, y: (step + 1, y + model.scale), (0, x))
        return {"y": x, "id": model.tables[0].lookup(word) + model.tables[1].lookup(word)}

    inputs = [tf.TensorSpec([3], name="x"), tf.TensorSpec([], tf.string, name="word")]
    tf.saved_model.save(model, FOLDER / name, signatures=tf.function(serve, input_signature=inputs))


def main() -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        export("first", [tf.nn.relu, tf.tanh])
        export("again", [tf.nn.relu, tf.tanh])
        export("nan", [tf.nn.relu, tf.tanh], last_weight=float("nan"))
        export("elu", [tf.nn.elu, tf.tanh])
        export("swapped", [tf.tanh, tf.nn.relu])


if __name__ == "__main__":
    main()
