#!/usr/bin/env python3
"""Measures how the time and peak memory of the tfproto command grow with its input.

The inputs are built from the folder in TFPROTO_TEST_DATA, in a temporary folder that needs 3 GB. Peak memory
comes from GNU time. docs/performance.md gives the method. The exit status is 1 if a command failed.
"""

import argparse
import contextlib
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path

from benchmarking import programs
from benchmarking.report import figure, machine, table
from benchmarking.workloads import EDITS, corpus, weights_graph


@dataclass(frozen=True)
class Run:
    label: str
    size: int
    seconds: float
    peak_bytes: int
    has_failed: bool

    def cells(self) -> list[str]:
        size, peak = self.size / 1e6, self.peak_bytes / 1e6
        if self.has_failed:
            return [self.label, figure(size), "failed", "-", "-", "-"]
        return [self.label, *map(figure, [size, self.seconds, size / self.seconds, peak, peak / size])]


def measure(label: str, size: int, arguments: list[str | Path], piped: Iterable[bytes] = ()) -> Run:
    # The kernel's own figure for a child of this script would start from the script's memory.
    with tempfile.NamedTemporaryFile("r") as report:
        command = ["time", "--quiet", "--format=%M", f"--output={report.name}", programs.tfproto(), *arguments]
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
        assert process.stdin
        with contextlib.suppress(BrokenPipeError), process.stdin:
            process.stdin.writelines(piped)
        has_failed = process.wait() != 0
        return Run(label, size, time.perf_counter() - start, int(report.read()) * 1024, has_failed)


def write(path: Path, pieces: Iterable[bytes]) -> Path:
    with path.open("wb") as file:
        file.writelines(pieces)
    return path


def on_file(label: str, path: Path, arguments: list[str], rounds: int) -> Run:
    command, *options = arguments
    runs = (measure(label, path.stat().st_size, [command, path, *options]) for _ in range(rounds))
    return min(runs, key=lambda run: run.seconds)


def from_binary(path: Path, type_name: str, rounds: int) -> Iterator[Run]:
    yield on_file("binary to canonical binary", path, ["convert", "--to", "binary", "--canonical"], rounds)
    yield on_file("binary to text", path, ["convert", "--to", "text"], rounds)
    yield on_file("binary to JSON", path, ["convert", "--to", "json"], rounds)
    yield on_file("set one field", path, ["set", f"{EDITS[type_name]}=edited"], rounds)


def model(folder: Path, rounds: int) -> Iterator[Run]:
    original = corpus("densenet121/saved_model.pb").read_bytes()
    for copies in [1, 10, 100]:
        # Copies of a model, one after another, are one model with as many meta graphs.
        path = write(folder / "model.pb", repeat(original, copies))
        yield from from_binary(path, "tensorflow.SavedModel", rounds)
        for name in ["text", "JSON"]:
            printed = folder / "printed"
            programs.run(programs.tfproto(), "convert", path, "--to", name.lower(), "-o", printed)
            yield on_file(f"{name} to binary", printed, ["convert", "--to", "binary"], rounds)


def graph(folder: Path, rounds: int) -> Iterator[Run]:
    for megabytes in [19, 190, 1900]:
        yield from from_binary(write(folder / "graph.pb", weights_graph(megabytes)), "tensorflow.GraphDef", rounds)


def records(_: Path, rounds: int) -> Iterator[Run]:
    original = corpus("examples.tfrecord").read_bytes()
    commands: list[list[str | Path]] = [["records", "verify", "-"], ["convert", "-", "--to", "jsonl"]]
    for size in [50e6, 500e6, 5e9]:
        copies = round(size / len(original))
        for arguments in commands:
            label, size = " ".join(map(str, arguments)), copies * len(original)
            runs = (measure(label, size, arguments, repeat(original, copies)) for _ in range(rounds))
            yield min(runs, key=lambda run: run.seconds)


PARTS = {
    "model": ("The saved model at 1×, 10× and 100×", model),
    "graph": ("A graph of weights, up to 1.9 GB", graph),
    "records": ("Records through a pipe, up to 5 GB", records),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS, action="append", help="a part to run, in place of all")
    parser.add_argument("--rounds", type=int, default=1, help="runs of each command, of which the fastest counts")
    options = parser.parse_args()
    if not shutil.which("time"):
        sys.exit("error: peak memory is measured by GNU time, which is not installed")
    programs.tfproto()

    print(machine())
    has_failed = False
    for title, part in (PARTS[name] for name in options.only or PARTS):
        with tempfile.TemporaryDirectory(prefix="tfproto-growth-") as folder:
            runs = list(part(Path(folder), options.rounds))
        has_failed |= any(run.has_failed for run in runs)
        labels = [run.label for run in runs]
        lines = [run.cells() for run in sorted(runs, key=lambda run: labels.index(run.label))]
        heading = ["", "input, MB", "seconds", "MB/s", "peak, MB", "peak / input"]
        print(f"\n### {title}\n\n{table([heading, *lines])}", flush=True)
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main())
