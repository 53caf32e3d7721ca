"""The record files that tables are made of. Their bytes depend only on their size and on the corpus."""

import itertools
import random
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from crc32c import crc32c

from ..wire import delimited, values_of, varint
from ..workloads import corpus, messages_in

SEED = 20240229


def entry(name: str, value: bytes | float) -> bytes:
    """An entry of `Features`, with one value."""
    if isinstance(value, bytes):
        feature = delimited(1, delimited(1, value))
    elif isinstance(value, int):
        feature = delimited(3, delimited(1, varint(value)))
    else:
        feature = delimited(2, delimited(1, struct.pack("<f", value)))
    return delimited(1, delimited(1, name.encode()), delimited(2, feature))


def wide(is_shuffled: bool) -> Iterator[bytes]:
    """As Criteo's data: 26 short strings, 13 floats and a label. One value in twenty is missing."""
    rng = random.Random(SEED)
    order = random.Random(SEED + 1)
    pools = [[entry(f"C{i:02}", b"%08x" % rng.getrandbits(32)) for _ in range(4 << i % 11)] for i in range(1, 27)]
    pools += [[entry(f"I{i:02}", float(int(rng.lognormvariate(2, 2)))) for _ in range(1000)] for i in range(1, 14)]
    labels = [entry("label", int(i == 0)) for i in range(4)]
    while True:
        entries = [rng.choice(pool) for pool in pools if rng.random() >= 0.05] + [rng.choice(labels)]
        if is_shuffled:
            order.shuffle(entries)
        yield delimited(1, *entries)


def images() -> Iterator[bytes]:
    """About 100 kB that do not compress, and five small values."""
    rng = random.Random(SEED)
    while True:
        yield delimited(
            1,
            entry("image/class/label", rng.randrange(1000)),
            entry("image/encoded", b"\xff\xd8\xff" + rng.randbytes(rng.randrange(80_000, 120_000))),
            entry("image/filename", b"n%08d.JPEG" % rng.randrange(10**8)),
            entry("image/format", b"JPEG"),
            entry("image/height", rng.randrange(200, 800)),
            entry("image/width", rng.randrange(200, 800)),
        )


def repeated(name: str) -> Iterator[bytes]:
    return itertools.cycle(messages_in(corpus(name)))


def nodes() -> Iterator[bytes]:
    """The nodes in the functions of a SavedModel."""
    found = messages_in(corpus("densenet121/saved_model.pb"))
    # meta_graphs, graph_def, library, function, node_def
    for field in (2, 2, 2, 1, 3):
        found = [inner for message in found for inner in values_of(field, message)]
    return itertools.cycle(found)


def masked_checksum(data: bytes) -> bytes:
    crc = crc32c(data)
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


@dataclass(frozen=True)
class RecordFile:
    type_name: str
    messages: Callable[[], Iterator[bytes]]

    def write(self, path: Path, size: int) -> None:
        with path.open("wb") as file:
            for message in self.messages():
                length = struct.pack("<Q", len(message))
                file.write(length + masked_checksum(length) + message + masked_checksum(message))
                if file.tell() >= size:
                    break


FILES = {
    "mixed": RecordFile("tensorflow.Example", lambda: repeated("examples.tfrecord")),
    "wide": RecordFile("tensorflow.Example", lambda: wide(is_shuffled=False)),
    "sequence": RecordFile("tensorflow.SequenceExample", lambda: repeated("sequence_examples.tfrecord")),
    "shuffled": RecordFile("tensorflow.Example", lambda: wide(is_shuffled=True)),
    "image": RecordFile("tensorflow.Example", images),
    "events": RecordFile("tensorflow.Event", lambda: repeated("events.out.tfevents.corpus")),
    "nodes": RecordFile("tensorflow.NodeDef", nodes),
}
