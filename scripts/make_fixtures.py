#!/usr/bin/env python3
"""Have the installed TensorFlow write files like those in tests/fixtures, under the same names.

Run it once with each of TensorFlow 1.15, 2.10 and the latest release; the first two write to tf1.15/ and
tf2.10/. The files have the same types and exercise the same features as the committed ones, but not the
same bytes, so tests that pin a fixture's values need a review when one is replaced.
"""

from __future__ import annotations

import argparse
import gzip
import json
from pathlib import Path
from typing import Any, Callable

import numpy as np
import tensorflow as tf
from tensorflow.lite.python import convert as lite
from tensorflow.python.client import timeline

v1 = tf.compat.v1
RELEASE = ".".join(tf.__version__.split(".")[:2])
IS_OLD = RELEASE in ("1.15", "2.10")


def write(path: Path, message: Any) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(message.SerializeToString(deterministic=True))


def session_config(out: Path) -> None:
    """Maps, oneofs, negative numbers, a 64-bit number that a double cannot hold, and non-ASCII text."""
    config = v1.ConfigProto(allow_soft_placement=True, inter_op_parallelism_threads=-1)
    config.device_count.update(CPU=2, GPU=0)
    config.gpu_options.per_process_gpu_memory_fraction = 0.4
    config.cluster_def.job.add(name="chief").tasks.update({1: "b.example:1", 0: "a.example:1"})
    config.experimental.session_metadata.name = 'größe "β"'
    config.experimental.session_metadata.version = (1 << 53) + 1

    rewrites = config.graph_options.rewrite_options
    rewrites.constant_folding = rewrites.AGGRESSIVE
    rewrites.layout_optimizer = rewrites.OFF
    rewrites.min_graph_nodes = -1
    rewrites.optimizers[:] = ["function", "arithmetic"]
    parameters = rewrites.custom_optimizers.add(name="Fuser").parameter_map
    parameters["budget"].i = 1 << 40
    parameters["enabled"].b = False
    parameters["epsilon"].f = 1e-3
    parameters["key"].s = b"\x00\x7f\xff"
    parameters["sizes"].list.i[:] = [4, -1]
    parameters["scale"].tensor.CopyFrom(tf.make_tensor_proto([0.25, 0.5]))

    write(out / "config.pb", config)
    if not IS_OLD:
        write(out / "rewriter_config.pb", rewrites)


def control_flow(out: Path) -> None:
    """A v1 loop with a branch inside, whose contexts are serialized into the MetaGraph's collections."""
    v1.disable_control_flow_v2()
    with tf.Graph().as_default():
        x = v1.placeholder(tf.float32, [1, 4], name="x")
        weights = v1.get_variable("w", initializer=np.ones((4, 4), np.float32))

        def step(count: Any, state: Any) -> tuple[Any, Any]:
            return count + 1, tf.cond(count > 1, lambda: tf.matmul(state, weights), lambda: state - 1.0)

        _, state = v1.while_loop(lambda count, _: count < 3, step, [0, x], parallel_iterations=2)
        y = tf.identity(tf.cond(state[0, 0] > 0.0, lambda: state, lambda: x), name="y")
        meta_graph = v1.train.Saver().export_meta_graph()
        write(out / "control_flow_v1.meta.pb", meta_graph)
        if IS_OLD:
            trace_and_freeze(out, x, y)
        else:
            for collection in ("cond_context", "while_context"):
                for index, context in enumerate(meta_graph.collection_def[collection].bytes_list.value):
                    (out / f"{collection}_{index}.pb").write_bytes(context)
    v1.enable_control_flow_v2()


def trace_and_freeze(out: Path, x: Any, y: Any) -> None:
    with v1.Session() as session:
        session.run(v1.global_variables_initializer())
        metadata = v1.RunMetadata()
        tracing = v1.RunOptions(trace_level=v1.RunOptions.FULL_TRACE)
        session.run(y, feed_dict={x: np.ones((1, 4))}, options=tracing, run_metadata=metadata)
        write(out / "step_stats.pb", metadata.step_stats)
        write_timeline(out, metadata.step_stats)
        write(out / "graph.pb", v1.graph_util.convert_variables_to_constants(session, session.graph_def, ["y"]))


def write_timeline(out: Path, step_stats: Any) -> None:
    trace = timeline.Timeline(step_stats).generate_chrome_trace_format(show_memory=True)
    (out / "step_stats.chrome.json.gz").write_bytes(gzip.compress(trace.encode()))


def event_log(out: Path) -> None:
    """Scalars as tensors and as simple values, and summaries that are no scalars."""
    plugin = v1.SummaryMetadata.PluginData
    with tf.io.TFRecordWriter(str(out / "training.tfevents")) as writer:
        writer.write(v1.Event(wall_time=1.7e9, file_version="brain.Event:2").SerializeToString())
        for step in range(0, 3000, 100):
            event = v1.Event(wall_time=1.7e9 + step / 10, step=step)
            add = event.summary.value.add
            scalars = v1.SummaryMetadata(plugin_data=plugin(plugin_name="scalars"))
            add(tag="loss", tensor=tf.make_tensor_proto(2 * 0.999**step), metadata=scalars)
            add(tag="accuracy", simple_value=step / (step + 300))
            if step % 1000 == 0:
                add(tag="weights", histo=v1.HistogramProto(num=2, bucket_limit=[0, 1], bucket=[1, 1]))
                text = v1.SummaryMetadata(plugin_data=plugin(plugin_name="text"))
                add(tag="note", tensor=tf.make_tensor_proto(f"step {step}"), metadata=text)
            writer.write(event.SerializeToString())


def converter_flags(out: Path) -> None:
    """proto2 messages, in which some fields are unset and others are set to their default."""
    settings = {"allow_custom_ops": True, "default_ranges_stats": (-1.0, 1.0), "inference_type": tf.uint8}
    if RELEASE == "1.15":
        with tf.Graph().as_default():
            x = v1.placeholder(tf.float32, [1, 4], name="x")
            model, flags, _ = lite.build_toco_convert_protos([x], [-x], quantized_input_stats=[(0, 1)], **settings)
    else:
        flags = lite.build_conversion_flags(**settings)
        model = lite.build_model_flags(saved_model_dir="tiny_saved_model", saved_model_tags={"serve"})
    write(out / ("toco_flags.pb" if IS_OLD else "converter_flags.pb"), flags)
    write(out / "model_flags.pb", model)


def every_field(out: Path) -> None:
    """Messages in which each field has a value of its own, so that an accessor of the wrong field shows."""
    from tensorflow.core.protobuf.control_flow_pb2 import WhileContextDef
    from tensorflow.core.protobuf.rewriter_config_pb2 import RewriterConfig

    def value(field: Any, offset: int = 0) -> Any:
        number = field.number + offset
        if field.enum_type:
            return field.enum_type.values[1 + number % (len(field.enum_type.values) - 1)].number
        by_type = {
            field.CPPTYPE_BOOL: not field.default_value,
            field.CPPTYPE_FLOAT: number + 0.5,
            field.CPPTYPE_INT32: -number,
            field.CPPTYPE_INT64: (number << 32) + 1,
            field.CPPTYPE_STRING: f"{field.name}{offset or ''}",
        }
        return by_type.get(field.cpp_type, number)

    def fill(message: Any, outer: tuple[Any, ...] = ()) -> Any:
        """A type is left empty inside itself, and of a oneof's members the first is set."""
        message.SetInParent()
        if message.DESCRIPTOR in outer:
            return message
        outer += (message.DESCRIPTOR,)
        for field in message.DESCRIPTOR.fields:
            held = getattr(message, field.name)
            if field.containing_oneof and message.WhichOneof(field.containing_oneof.name):
                continue
            if field.message_type and field.message_type.GetOptions().map_entry:
                key, entry = field.message_type.fields
                if entry.message_type:
                    held[value(key)].i = 1
                else:
                    held[value(key)] = value(entry)
            elif field.message_type:
                fill(held.add() if field.label == field.LABEL_REPEATED else held, outer)
            elif field.label == field.LABEL_REPEATED:
                held.extend([value(field), value(field, 1)])
            else:
                setattr(message, field.name, value(field))
        return message

    messages = {
        "rewriter_config": RewriterConfig(),
        "while_context": WhileContextDef(),
        "step_stats": v1.RunMetadata().step_stats,
        "toco_flags": type(lite.build_conversion_flags())(),
    }
    for name, message in messages.items():
        write(out / "every_field" / f"{name}.pb", fill(message))


def example(out: Path) -> None:
    message = tf.train.Example()
    features = message.features.feature
    features["id"].int64_list.value[:] = [1, -(1 << 63)]
    features["embedding"].float_list.value[:] = [0.1, -2.5, float("nan")]
    features["city"].bytes_list.value[:] = ["Kraków".encode(), b"\xff\x00"]
    write(out / "example.pb", message)


def record_files(out: Path) -> None:
    """Ten Examples: compressed, and plain with the first length and the fourth payload damaged."""
    folder = out / "records"
    folder.mkdir(parents=True, exist_ok=True)
    for name, compression in [("train.tfrecord.gz", "GZIP"), ("damaged.tfrecord", "")]:
        with tf.io.TFRecordWriter(str(folder / name), compression) as writer:
            for number in range(10):
                message = tf.train.Example()
                message.features.feature["id"].int64_list.value.append(number)
                writer.write(message.SerializeToString())
    data = bytearray((folder / "damaged.tfrecord").read_bytes())
    data[0] ^= 1
    data[3 * len(data) // 10 + 14] ^= 1
    (folder / "damaged.tfrecord").write_bytes(data)


def constants(out: Path) -> None:
    """Const nodes in each way that a tensor is stored, and the values that TensorFlow reads from them."""
    floats = ["float16", "bfloat16", "float32", "float64", "complex64", "complex128"]
    integers = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
    with tf.Graph().as_default() as graph:
        for name in floats + integers:
            dtype = tf.as_dtype(name)
            values = [dtype.min, 0, 1, dtype.max] if name in integers else [-2.0, 0.0, 0.25, 1.0]
            matrix = np.array(values, dtype.as_numpy_dtype).reshape(2, 2)
            v1.constant(matrix, name=f"{name}_matrix")
            v1.constant(matrix[1, 1], name=f"{name}_scalar")
        v1.constant([np.nan, np.inf, -np.inf, -0.0], tf.float32, name="float32_special")
        v1.constant([1.0, 2.0], shape=[2, 3], name="splat_short")
        v1.constant([], shape=[0, 2], name="empty")
        v1.constant([True, False], name="bool_vector")
        v1.constant([b"", "ñ".encode(), b"\x00\xff"], name="string_vector")
    graph_def = graph.as_graph_def()
    write(out / "consts.pb", graph_def)
    expected = {node.name: describe_tensor(node.attr["value"].tensor) for node in graph_def.node}
    (out / "consts.expected.json").write_text(json.dumps(expected, indent=1))


def describe_tensor(tensor: Any) -> dict[str, Any]:
    array = tf.make_ndarray(tensor)
    header = ("dtype", "tensor_shape", "version_number")
    description = {
        "dtype": tf.as_dtype(tensor.dtype).name,
        "dtype_enum": tensor.dtype,
        "shape": array.shape,
        "stored_in": [field.name for field, _ in tensor.ListFields() if field.name not in header],
    }
    elements = array.flatten().tolist()
    if array.dtype == object:
        return {**description, "values_hex": [element.hex() for element in elements]}
    return {**description, "values": list(map(repr, elements)), "numpy_bytes_hex": array.tobytes().hex()}


def saved_model(out: Path) -> None:
    """Variables, two signatures, and v2 control flow in functions."""
    model = tf.Module()
    model.w = tf.Variable(tf.ones([4, 3]), name="w")

    def predict(x: Any) -> dict[str, Any]:
        return {"probabilities": tf.nn.softmax(tf.matmul(x, model.w))}

    def halve(n: Any) -> dict[str, Any]:
        return {"odd": tf.while_loop(lambda n: n % 2 == 0, lambda n: [n // 2], [n])[0]}

    signatures = {
        "serving_default": tf.function(predict, input_signature=[tf.TensorSpec([None, 4], name="x")]),
        "halve": tf.function(halve, input_signature=[tf.TensorSpec([], tf.int32, name="n")]),
    }
    folder = out / "tiny_saved_model"
    tf.saved_model.save(model, str(folder), signatures)
    checkpoint = tf.train.load_checkpoint(str(folder / "variables" / "variables"))
    (out / "object_graph.pb").write_bytes(checkpoint.get_tensor("_CHECKPOINTABLE_OBJECT_GRAPH"))


def compatibility_graphs(out: Path) -> None:
    """One small graph for each way in which an older release takes or refuses a newer one's ops."""
    ops = tf.raw_ops

    def given(*shape: int, dtype: Any = tf.float32) -> Any:
        return v1.placeholder(dtype, shape)

    def pool(**padding: Any) -> Any:
        return ops.MaxPool(input=given(1, 4, 4, 1), ksize=[1, 2, 2, 1], strides=[1, 1, 1, 1], **padding)

    def convolve(op: Any) -> Any:
        return op(input=given(1, 4, 4, 1), filter=given(2, 2, 1, 1), strides=[1, 1, 1, 1], padding="SAME")

    def wide_top_k(x: Any) -> Any:
        return ops.TopKV2(input=x, k=2, index_type=tf.int64)

    graphs: dict[str, Callable[[], Any]] = {
        # Unchanged since 1.15.
        "add": lambda: given(2) + given(2),
        "concat_reshape": lambda: tf.reshape(tf.concat([given(2), given(2)], 0), [2, 2]),
        "conv2d": lambda: convolve(ops.Conv2D),
        "relu_softmax": lambda: tf.nn.softmax(tf.nn.relu(given(1, 3))),
        "plain_function": lambda: tf.function(lambda x: tf.nn.relu(x) + 1.0)(given(2)),
        # Newer attrs, at their defaults.
        "matmul": lambda: given(2, 2) @ given(2, 2),
        "maxpool": lambda: pool(padding="VALID"),
        "topk": lambda: ops.TopKV2(input=given(4), k=2),
        # Newer attrs, in use.
        "maxpool_explicit": lambda: pool(padding="EXPLICIT", explicit_paddings=[0, 0, 1, 1, 1, 1, 0, 0]),
        "topk_int64": lambda: wide_top_k(given(4)),
        "topk_in_function": lambda: tf.function(wide_top_k)(given(4)),
        # Newer types.
        "addv2_uint64": lambda: ops.AddV2(x=given(2, dtype=tf.uint64), y=given(2, dtype=tf.uint64)),
        "cast_float8": lambda: tf.cast(given(2), tf.dtypes.experimental.float8_e5m2),
        # Newer ops.
        "bincount": lambda: ops.DenseBincount(input=given(3, dtype=tf.int32), size=4, weights=given(3)),
        "conv_nd": lambda: convolve(ops.Conv),
        "segment_sum_v2": lambda: ops.SegmentSumV2(data=given(3), segment_ids=given(3, dtype=tf.int32), num_segments=2),
        "xlog1py": lambda: tf.math.xlog1py(given(2), given(2)),
    }
    for name, build in graphs.items():
        with tf.Graph().as_default() as graph:
            build()
        write(out / "compat" / f"{name}.pb", graph.as_graph_def())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to write, such as tests/fixtures")
    folder = parser.parse_args().folder

    recipes = [session_config, control_flow, converter_flags]
    if not IS_OLD:
        recipes += [example, record_files, event_log, constants, saved_model, compatibility_graphs]
    if RELEASE == "2.10":
        recipes.append(every_field)
    for recipe in recipes:
        recipe(folder / f"tf{RELEASE}" if IS_OLD else folder)


if __name__ == "__main__":
    main()
