#!/usr/bin/env python3
"""Migrate graphs for the installed TensorFlow, and have it load each result.

Run it with the Python of an old release, such as 1.15 or 2.10. It fails unless every graph that `tfproto check`
calls compatible or migratable loads after `tfproto migrate`, and unless migration refuses all the others.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
from pathlib import Path

import tensorflow as tf

PROJECT = Path(__file__).resolve().parent.parent


def refusal(serialized: bytes) -> str | None:
    """Why TensorFlow does not take the graph, if it does not."""
    graph_def = tf.compat.v1.GraphDef.FromString(serialized)
    try:
        with tf.Graph().as_default() as graph:
            tf.import_graph_def(graph_def, name="")
            # Importing does not look inside functions, and later releases ignore an attr that they lack.
            functions = {function.signature.name: function for function in graph_def.library.function}
            nodes = [*graph_def.node, *(node for function in functions.values() for node in function.node_def)]
            for node in (node for node in nodes if node.op not in functions):
                declared = {attr.name for attr in graph._get_op_def(node.op).attr}
                for name in sorted(node.attr):
                    if name not in declared and not name.startswith("_"):
                        return f"{node.op} has no attr {name}"
    except (ValueError, tf.errors.OpError) as error:
        return str(error).splitlines()[0][:60]
    return None


def agrees(tfproto: str, path: Path) -> bool:
    def run(*command: str) -> subprocess.CompletedProcess[bytes]:
        flags = [str(path), "--type", "GraphDef", "--target", tf.__version__]
        return subprocess.run([tfproto, *command, *flags], capture_output=True, check=False)

    verdict = json.loads(run("check", "--json").stdout)["verdict"]
    migration = run("migrate", "--to", "binary")
    before = refusal(path.read_bytes())
    after = refusal(migration.stdout) if migration.returncode == 0 else "not migrated"
    expected = {"compatible": (True, True), "migratable": (False, True), "incompatible": (False, False)}[verdict]
    is_right = (before is None, after is None) == expected and (migration.returncode == 0) == expected[1]
    mark = "ok" if is_right else "WRONG"
    print(f"{mark:<6}{path.name:<22}{verdict:<14}migrated: {after or 'loads':<14}as it was: {before or 'loads'}")
    return is_right


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", default=PROJECT / "tests" / "fixtures" / "compat")
    parser.add_argument("--tfproto", default=str(PROJECT / "target" / "debug" / "tfproto"), help="the program to test")
    args = parser.parse_args()

    results = [agrees(args.tfproto, path) for path in sorted(args.folder.glob("*.pb"))]
    print(f"TensorFlow {tf.__version__} agrees on {sum(results)} of {len(results)} graphs.")
    sys.exit(0 if results and all(results) else 1)


if __name__ == "__main__":
    main()
