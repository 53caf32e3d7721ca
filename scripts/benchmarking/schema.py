"""The schema that every peer works with, cut down to what a type needs."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

from .wire import delimited, values_of

ROOT = Path(__file__).resolve().parents[2]
SCHEMA = ROOT / "descriptors/2.22.0/schema.binpb"

# Field numbers in descriptor.proto.
FILE, NAME, PACKAGE, DEPENDENCY, MESSAGE_TYPE = 1, 1, 2, 3, 4


def strings(field: int, message: bytes) -> list[str]:
    return [value.decode() for value in values_of(field, message)]


@cache
def descriptors() -> dict[str, bytes]:
    return {strings(NAME, file)[0]: file for file in values_of(FILE, SCHEMA.read_bytes())}


@cache
def file_of(type_name: str) -> str:
    for name, file in descriptors().items():
        for message in values_of(MESSAGE_TYPE, file):
            if ".".join(strings(PACKAGE, file) + strings(NAME, message)) == type_name:
                return name
    raise SystemExit(f"error: {SCHEMA.name} has no top-level message with the full name {type_name}")


def with_imports(files: Iterable[str]) -> list[str]:
    """These files and all that they import, each after its imports."""
    ordered = [name for file in files for name in [*with_imports(strings(DEPENDENCY, descriptors()[file])), file]]
    return list(dict.fromkeys(ordered))


def descriptor_set(type_name: str) -> bytes:
    """The least that describes a type, so that no peer spends its start-up on the rest."""
    return b"".join(delimited(FILE, descriptors()[name]) for name in with_imports([file_of(type_name)]))
