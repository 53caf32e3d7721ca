"""Does with TensorFlow's `load_checkpoint` and NumPy what `tfproto tensor` does with a checkpoint.

make PREFIX        writes a checkpoint of 500 MB, with the variables of a small GPT-2
stats PREFIX       prints what `tfproto tensor --stats --json` does
export PREFIX OUT  writes an .npz or a .safetensors file
digest FILE        prints the type, the shape and a hash of each array in such a file
"""

import hashlib
import json
import sys
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
import safetensors.numpy

Array: TypeAlias = np.ndarray[Any, Any]

WIDTH = 768
LAYER = {"attention": (WIDTH, 3 * WIDTH), "mix": (WIDTH, WIDTH), "up": (WIDTH, 4 * WIDTH), "down": (4 * WIDTH, WIDTH)}


def make(prefix: str) -> None:
    import tensorflow as tf

    shapes: dict[str, tuple[int, ...]] = {"tokens": (51_000, WIDTH), "positions": (1024, WIDTH)}
    for layer in range(12):
        for part, shape in LAYER.items():
            shapes[f"layer_{layer}_{part}_kernel"] = shape
            shapes[f"layer_{layer}_{part}_bias"] = shape[1:]
    generator = np.random.default_rng(0)
    variables = {name: tf.Variable(generator.standard_normal(shape, np.float32)) for name, shape in shapes.items()}
    tf.train.Checkpoint(**variables).write(prefix)


def variables_of(prefix: str) -> Iterator[tuple[str, Array]]:
    # Imported here, as `digest` has no need to wait for it.
    import tensorflow as tf

    reader = tf.train.load_checkpoint(prefix)
    for name in sorted(reader.get_variable_to_shape_map()):
        if name != "_CHECKPOINTABLE_OBJECT_GRAPH":
            yield name, reader.get_tensor(name)


def stats(prefix: str) -> None:
    tensors = []
    for name, values in variables_of(prefix):
        nans = np.count_nonzero(np.isnan(values))
        infinities = np.count_nonzero(np.isinf(values))
        finite = values[np.isfinite(values)] if nans or infinities else values
        figures = {"min": float(finite.min()), "max": float(finite.max()), "mean": finite.mean(dtype=np.float64)}
        tensors.append({"name": name, **figures, "nan": int(nans), "inf": int(infinities)})
    print(json.dumps({"tensors": tensors}))


def export(prefix: str, output: str) -> None:
    arrays: dict[str, Any] = dict(variables_of(prefix))
    if output.endswith(".npz"):
        np.savez(output, **arrays)
    else:
        safetensors.numpy.save_file(arrays, output)


def digest(file: str) -> None:
    arrays = np.load(file) if file.endswith(".npz") else safetensors.numpy.load_file(file)
    for name in sorted(arrays):
        array = arrays[name]
        print(name, array.dtype, array.shape, hashlib.sha256(array).hexdigest())


if __name__ == "__main__":
    ACTIONS: dict[str, Any] = {"make": make, "stats": stats, "export": export, "digest": digest}
    ACTIONS[sys.argv[1]](*sys.argv[2:])
