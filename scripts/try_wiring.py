#!/usr/bin/env python3
"""Have the installed TensorFlow judge each graph of tests/fixtures/wiring.txt.

It fails unless TensorFlow takes the graphs that are marked `valid`, and refuses all others. The tests hold tfproto to
the same marks.
"""

from __future__ import annotations

import sys
from pathlib import Path
from unittest import mock

import tensorflow.compat.v1 as tf
from google.protobuf import text_format

CASES = Path(__file__).resolve().parent.parent / "tests" / "fixtures" / "wiring.txt"


def use_graph(text: str) -> None:
    graph_def = text_format.Parse(text, tf.GraphDef())
    # After the import proper, Python wraps each function, and cannot if a caller chooses its types.
    with mock.patch("tensorflow.python.framework.function.from_library", return_value=[]):
        tf.import_graph_def(graph_def, name="")
    # TensorFlow looks into a function only when it is called.
    if any(node.name == "run" for node in graph_def.node):
        with tf.Session() as session:
            session.run("run:0")


def use_meta_graph(text: str) -> None:
    meta_graph = text_format.Parse(text, tf.MetaGraphDef())
    tf.train.import_meta_graph(meta_graph)
    for signature in meta_graph.signature_def.values():
        for output in signature.outputs.values():
            tf.saved_model.get_tensor_from_tensor_info(output)


def refusal(text: str) -> str | None:
    use = use_meta_graph if text.startswith("graph_def") else use_graph
    try:
        with tf.Graph().as_default():
            use(text)
    except tf.errors.OpError as error:
        return error.message.strip().splitlines()[-1]
    except (KeyError, ValueError) as error:
        return str(error).splitlines()[0]
    return None


def main() -> None:
    cases = CASES.read_text().split("\n## ")[1:]
    wrong = 0
    for case in cases:
        heading, text = case.split("\n", 1)
        reason = refusal(text)
        is_right = (reason is None) == heading.startswith("valid:")
        wrong += not is_right
        print(f"{'ok' if is_right else 'WRONG':<6}{heading}: {(reason or 'taken')[:100]}")
    print(f"TensorFlow {tf.__version__} agrees on {len(cases) - wrong} of {len(cases)} graphs.")
    sys.exit(1 if wrong else 0)


if __name__ == "__main__":
    main()
