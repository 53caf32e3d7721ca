"""Just enough of the wire format to pick files out of a schema and to build a large graph."""

from collections.abc import Iterator


def varint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + varint(value >> 7)


def number(field: int, value: int) -> bytes:
    return varint(field << 3) + varint(value)


def delimited(field: int, *parts: bytes) -> bytes:
    return b"".join([varint(field << 3 | 2), varint(sum(map(len, parts))), *parts])


def values_of(field: int, message: bytes) -> Iterator[bytes]:
    """The values of a length-delimited field, in a message whose other fields are such or varints."""
    at = 0

    def read_varint() -> int:
        nonlocal at
        at += 1
        byte = message[at - 1]
        return byte if byte < 0x80 else byte & 0x7F | read_varint() << 7

    while at < len(message):
        tag, length = read_varint(), read_varint()
        if tag & 7 == 2:
            if tag >> 3 == field:
                yield message[at : at + length]
            at += length
