#!/usr/bin/env python3
"""Have the installed TensorFlow judge each graph of tests/fixtures/wiring.txt.

It fails unless TensorFlow takes the graphs that are marked `valid`, and refuses all others. The tests hold tfproto to
the same marks.

With --damage, it judges graphs that are damaged at random instead, and fails unless `tfproto check` gives the same
verdicts. A graph that only TensorFlow's inference of shapes refuses is passed over.
"""

from __future__ import annotations

import argparse
import json
import multiprocessing
import subprocess
import sys
import tempfile
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from pathlib import Path
from typing import Any, Callable, Iterator
from unittest import mock

import tensorflow.compat.v1 as tf
from damaged_graphs import damaged_graphs
from google.protobuf import text_format

PROJECT = Path(__file__).resolve().parent.parent
CASES = PROJECT / "tests" / "fixtures" / "wiring.txt"


def use_graph(graph_def: Any) -> None:
    # After the import proper, Python wraps each function, and cannot if a caller chooses its types.
    with mock.patch("tensorflow.python.framework.function.from_library", return_value=[]):
        tf.import_graph_def(graph_def, name="")
    # TensorFlow looks into a function only when it is called.
    if any(node.name == "run" for node in graph_def.node):
        with tf.Session() as session:
            session.run("run:0")


def use_meta_graph(meta_graph: Any) -> None:
    tf.train.import_meta_graph(meta_graph)
    for signature in meta_graph.signature_def.values():
        for output in signature.outputs.values():
            tf.saved_model.get_tensor_from_tensor_info(output)


def refusal(use: Callable[[Any], None], message: Any) -> str | None:
    try:
        with tf.Graph().as_default():
            use(message)
    except tf.errors.OpError as error:
        return str(error.message).strip().splitlines()[-1]
    except (KeyError, ValueError) as error:
        return str(error).splitlines()[0]
    return None


def try_cases() -> bool:
    cases = CASES.read_text().split("\n## ")[1:]
    wrong = 0
    for case in cases:
        heading, text = case.split("\n", 1)
        if text.startswith("graph_def"):
            reason = refusal(use_meta_graph, text_format.Parse(text, tf.MetaGraphDef()))
        else:
            reason = refusal(use_graph, text_format.Parse(text, tf.GraphDef()))
        is_right = (reason is None) == heading.startswith("valid:")
        wrong += not is_right
        print(f"{'ok' if is_right else 'WRONG':<6}{heading}: {(reason or 'taken')[:100]}")
    print(f"TensorFlow {tf.__version__} agrees on {len(cases) - wrong} of {len(cases)} graphs.")
    return wrong == 0


def import_refusal(encoded: bytes) -> str | None:
    return refusal(use_graph, tf.GraphDef.FromString(encoded))


def refusals(graphs: list[Any]) -> Iterator[str | None]:
    """Imports in another process, as TensorFlow aborts on some broken loops."""
    fork = multiprocessing.get_context("fork")
    worker = ProcessPoolExecutor(1, fork)
    for graph in graphs:
        try:
            yield worker.submit(import_refusal, graph.SerializeToString()).result()
        except BrokenProcessPool:
            yield "the process aborts"
            worker = ProcessPoolExecutor(1, fork)
    worker.shutdown()


def objections(tfproto: str, graphs: list[Any]) -> dict[int, str]:
    """What `check` holds against each graph that it calls incompatible, by the graph's index."""
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder) / "graphs.tfrecord")
        with tf.io.TFRecordWriter(path) as writer:
            for graph in graphs:
                writer.write(graph.SerializeToString())
        check = [tfproto, "check", path, "--type", "GraphDef", "--target", tf.__version__, "--json"]
        findings = json.loads(subprocess.run(check, stdout=subprocess.PIPE, check=False).stdout)["findings"]
    return {finding["record"]: finding["message"] for finding in findings if finding["verdict"] == "incompatible"}


def try_damage(tfproto: str, count: int, seed: int) -> bool:
    cases = list(damaged_graphs(count, seed))
    graphs = [graph for _, graph in cases]
    found = objections(tfproto, graphs)
    wrong = refused = passed_over = 0
    for index, reason in enumerate(refusals(graphs)):
        description, _ = cases[index]
        if (reason is None) == (index not in found):
            refused += reason is not None
        elif reason is not None and "with input shapes" in reason:
            passed_over += 1
        else:
            wrong += 1
            print(f"WRONG {description}\n  TensorFlow: {reason}\n  tfproto: {found.get(index)}")
    agreed = count - passed_over - wrong
    print(f"TensorFlow {tf.__version__} agrees on {agreed} of {count} graphs, and refuses {refused} of those.")
    print(f"{passed_over} were passed over for their shapes.")
    return wrong == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--damage", type=int, metavar="COUNT", help="how many damaged graphs to judge")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--tfproto", default=str(PROJECT / "target" / "debug" / "tfproto"), help="the program to test")
    args = parser.parse_args()
    agrees = try_damage(args.tfproto, args.damage, args.seed) if args.damage else try_cases()
    sys.exit(0 if agrees else 1)


if __name__ == "__main__":
    main()
