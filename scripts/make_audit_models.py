"""Has TensorFlow 2 write the models in tests/fixtures/audit. None of them is run.

Usage: python scripts/make_audit_models.py
"""

import os
import shutil
from pathlib import Path
from typing import Any

import tensorflow as tf

FOLDER = Path(__file__).resolve().parent.parent / "tests/fixtures/audit"
VOCABULARY = "words.txt"
WORD = tf.TensorSpec([], tf.string, name="word")

tf1 = tf.compat.v1


def table_from(path: Any) -> Any:
    index = tf.lookup.TextFileIndex
    initializer = tf.lookup.TextFileInitializer(path, tf.string, index.WHOLE_LINE, tf.int64, index.LINE_NUMBER)
    return tf.lookup.StaticHashTable(initializer, -1)


def lookup() -> None:
    """An ordinary model, with a variable and a table from an asset."""
    model = tf.Module()
    model.table = table_from(VOCABULARY)
    model.offset = tf.Variable(1, dtype=tf.int64)

    def serve(word: Any) -> Any:
        tf.print(word)
        return model.table.lookup(word) + model.offset

    model.serve = tf.function(serve, input_signature=[WORD])
    tf.saved_model.save(model, "lookup", model.serve)


def outside() -> None:
    """Each signature reaches outside in its own way, from within functions, branches and loops."""
    read_file = tf.function(tf.io.read_file)

    def read(word: Any) -> Any:
        return tf.cond(word == "", lambda: read_file(tf.constant("data/notes.txt")), lambda: word)

    def write(word: Any) -> Any:
        path = tf.strings.join(["logs", word, "seen.txt"], "/")

        def step(count: Any) -> Any:
            tf.io.write_file(path, word)
            return [count + 1]

        return tf.while_loop(lambda count: count < 2, step, [0])

    def log(word: Any) -> Any:
        tf.print(word, output_stream="file://logs/words.txt")
        return tf.py_function(len, [word], tf.int32)

    def save(word: Any) -> Any:
        tf.raw_ops.SaveV2(prefix="copy", tensor_names=["a"], shape_and_slices=[""], tensors=[word])
        return word

    signatures = {
        function.__name__: tf.function(function, input_signature=[WORD], autograph=False)
        for function in (read, write, log, save)
    }
    tf.saved_model.save(tf.Module(), "outside", signatures)


def tf1_model(folder: str, *, is_ordinary: bool) -> None:
    """Unless it is ordinary, its table's file is no asset, and its signature saves a checkpoint."""
    with tf.Graph().as_default(), tf1.Session() as session:
        word = tf1.placeholder(tf.string, [], name="word")
        table = table_from(VOCABULARY)
        offset = tf1.get_variable("offset", initializer=tf.constant(1, tf.int64))
        saver = tf1.train.Saver(sharded=True)
        output = table.lookup(word) + offset
        if not is_ordinary:
            output = tf1.get_default_graph().get_tensor_by_name(saver.saver_def.save_tensor_name)
        session.run(offset.initializer)

        builder = tf1.saved_model.Builder(folder)
        signature = tf1.saved_model.predict_signature_def({"word": word}, {"output": output})
        assets = tf1.get_collection(tf1.GraphKeys.ASSET_FILEPATHS)
        builder.add_meta_graph_and_variables(
            session,
            ["serve"],
            {"serving_default": signature},
            assets_collection=assets if is_ordinary else None,
            main_op=tf1.tables_initializer(),
            saver=saver,
        )
        builder.save()


def main() -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    # The models keep the paths that they are given, so those are relative.
    os.chdir(FOLDER)
    Path(VOCABULARY).write_text("one\ntwo\n")
    lookup()
    outside()
    tf1_model("tf1_lookup", is_ordinary=True)
    tf1_model("tf1_outside", is_ordinary=False)
    Path(VOCABULARY).unlink()


if __name__ == "__main__":
    main()
