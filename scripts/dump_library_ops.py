#!/usr/bin/env python3
"""Write the ops that the native library of a Linux wheel of TensorFlow registers, as a binary OpList.

Unlike dump_ops.py, this needs neither the wheel nor its dependencies installed, and it misses the few ops that the
Python package loads from other libraries. It needs no GPU. Run it with a Python that the wheel is for.
"""

from __future__ import annotations

import argparse
import ctypes
import re
import tempfile
import zipfile
from pathlib import Path

# The first of these that a wheel has holds the C API.
LIBRARIES = ["libtensorflow_cc.so.2", "_pywrap_tensorflow_internal.so"]


class Buffer(ctypes.Structure):
    """The start of a TF_Buffer."""

    _fields_ = [("data", ctypes.c_void_p), ("length", ctypes.c_size_t)]


def registered_ops(wheel: Path, folder: Path) -> bytes:
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder, [name for name in archive.namelist() if re.search(r"\.so[.\d]*$", name)])
    library = next(path for name in LIBRARIES for path in folder.rglob(name))
    get_all_ops = ctypes.CDLL(str(library)).TF_GetAllOpList
    get_all_ops.restype = ctypes.POINTER(Buffer)
    buffer = get_all_ops().contents
    return ctypes.string_at(buffer.data, buffer.length)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=Path)
    parser.add_argument("output", type=Path)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        args.output.write_bytes(registered_ops(args.wheel, Path(folder)))


if __name__ == "__main__":
    main()
