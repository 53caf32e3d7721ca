#!/usr/bin/env python3
"""Write the op definitions of the installed TensorFlow as a binary OpList, and print its GraphDef version.

The result suits `tfproto check --ops`. Runs on TensorFlow 1.15 and later, and so on Python 3.7.
"""

from __future__ import annotations

import argparse
import importlib
from pathlib import Path
from typing import Any


def c_api() -> Any:
    try:
        return importlib.import_module("tensorflow.python.client.pywrap_tf_session")
    except ImportError:  # Before 2.2, one module wrapped the whole C API.
        return importlib.import_module("tensorflow.python.pywrap_tensorflow")


def strip_prose(op: Any) -> None:
    """Keeps the explanation of a deprecation, which says what to use instead."""
    op.ClearField("summary")
    for part in (op, *op.input_arg, *op.output_arg, *op.attr):
        part.ClearField("description")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--library", action="append", default=[], help="also load this library of custom ops")
    args = parser.parse_args()

    import tensorflow as tf
    from tensorflow.core.framework import op_def_pb2

    for library in args.library:
        tf.load_op_library(library)
    api = c_api()
    registered = op_def_pb2.OpList.FromString(api.TF_GetBuffer(api.TF_GetAllOpList()))
    ops = op_def_pb2.OpList(op=sorted(registered.op, key=lambda op: op.name))
    for op in ops.op:
        strip_prose(op)
    args.output.write_bytes(ops.SerializeToString(deterministic=True))
    print(tf.version.GRAPH_DEF_VERSION)


if __name__ == "__main__":
    main()
