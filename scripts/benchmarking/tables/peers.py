"""The peers' worker, which speaks as benches/peers/src/bin/tables.rs does: `features|fields|write FILE TYPE`."""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..schema import descriptor_set
from ..workloads import messages_in

BATCH_BYTES = 1 << 20
# Makes one pass, and gives the number of rows.
Pass = Callable[[], int]


def batch_rows(messages: list[bytes]) -> int:
    return max(1, BATCH_BYTES * len(messages) // sum(map(len, messages)))


def tensorflow_features(path: Path, type_name: str) -> Pass:
    import tensorflow as tf

    tf.config.threading.set_inter_op_parallelism_threads(1)
    tf.config.threading.set_intra_op_parallelism_threads(1)
    dtypes = {"int64_list": tf.int64, "float_list": tf.float32, "bytes_list": tf.string}
    defaults = {"int64_list": 0, "float_list": 0.0, "bytes_list": b""}

    # An Example reads as a SequenceExample without feature lists.
    messages = messages_in(path)
    sample = [tf.train.SequenceExample.FromString(message) for message in messages[:2000]]
    lengths: dict[tuple[str, str], set[int]] = {}
    for example in sample:
        for name, feature in example.context.feature.items():
            if kind := feature.WhichOneof("kind"):
                lengths.setdefault((name, kind), set()).add(len(getattr(feature, kind).value))

    def spec_of(kind: str, seen: set[int]) -> Any:
        """Dense wherever the length is fixed, as that is TensorFlow's fastest."""
        if len(seen) > 1:
            return tf.io.RaggedFeature(dtypes[kind])
        (length,) = seen
        return tf.io.FixedLenFeature([length], dtypes[kind], [defaults[kind]] * length)

    context = {name: spec_of(kind, seen) for (name, kind), seen in lengths.items()}
    lists = {}
    for name, steps in sample[0].feature_lists.feature_list.items():
        kind = steps.feature[0].WhichOneof("kind")
        lists[name] = tf.io.FixedLenSequenceFeature([len(getattr(steps.feature[0], kind).value)], dtypes[kind])

    def parse(batch: Any) -> Any:
        if type_name == "tensorflow.Example":
            return tf.size(batch), tf.io.parse_example(batch, context)
        return tf.size(batch), tf.io.parse_sequence_example(batch, context, lists)

    dataset = tf.data.TFRecordDataset(str(path), buffer_size=BATCH_BYTES).batch(batch_rows(messages)).map(parse)
    # The loop runs inside TensorFlow, so that Python costs nothing for a batch.
    count_rows = tf.function(lambda: dataset.reduce(0, lambda rows, batch: rows + batch[0]))
    return lambda: int(count_rows())


def ptars_handler(type_name: str) -> Any:
    from google.protobuf import descriptor_pb2, descriptor_pool
    from ptars import HandlerPool

    pool = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString(descriptor_set(type_name)).file:
        pool.Add(file)
    descriptor = pool.FindMessageTypeByName(type_name)
    return HandlerPool([descriptor.file]).get_for_message(descriptor)


def binary_arrays(path: Path) -> list[Any]:
    import pyarrow as pa

    messages = messages_in(path)
    rows = batch_rows(messages)
    return [pa.array(messages[start : start + rows], pa.binary()) for start in range(0, len(messages), rows)]


def ptars_fields(path: Path, type_name: str) -> Pass:
    """ptars reads no record files, so it is spared the file and its checksums."""
    handler = ptars_handler(type_name)
    arrays = binary_arrays(path)
    return lambda: sum(handler.array_to_record_batch(array).num_rows for array in arrays)


def ptars_write(path: Path, type_name: str) -> Pass:
    handler = ptars_handler(type_name)
    batches = [handler.array_to_record_batch(array) for array in binary_arrays(path)]
    return lambda: sum(len(handler.record_batch_to_array(batch)) for batch in batches)


def main() -> None:
    operation, file, type_name = sys.argv[1:]
    prepare = {"features": tensorflow_features, "fields": ptars_fields, "write": ptars_write}[operation]
    one_pass = prepare(Path(file), type_name)
    for _ in sys.stdin:
        start = time.perf_counter()
        rows = one_pass()
        print(time.perf_counter() - start, rows, flush=True)


if __name__ == "__main__":
    main()
