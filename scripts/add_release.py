#!/usr/bin/env python3
"""Add a TensorFlow release to descriptors/: its schema, its op definitions and their provenance.

The schema is read out of the wheel without running it. The op definitions exist only in the running
library, so the wheel is also installed, into a virtualenv that is deleted afterwards.
"""

from __future__ import annotations

import argparse
import csv
import hashlib
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
DESCRIPTORS = PROJECT / "descriptors"
PROVENANCE = DESCRIPTORS / "provenance.tsv"
COLUMNS = ["release", "graph_def_version", "wheel", "sha256"]


def numbers(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in version.split("."))


def full_version(text: str) -> str:
    if not re.fullmatch(r"\d+\.\d+\.\d+", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a full version, such as 2.22.0")
    return text


def download_wheel(python: Path, version: str, folder: Path) -> Path:
    """Prefers the CPU build: it is smaller, and not every release has one."""
    complaints = ""
    for package in ("tensorflow-cpu", "tensorflow"):
        options = ["--no-deps", "--only-binary", ":all:", "--dest", str(folder)]
        command = [str(python), "-m", "pip", "download", *options, f"{package}=={version}"]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode == 0:
            return next(folder.glob("*.whl"))
        complaints += result.stderr
    sys.exit(f"{complaints}\nNo wheel of {version} suits this Python; choose another with --python.")


def missing_bounds(version: str) -> list[str]:
    """Old releases accept versions of their dependencies that came later and broke them."""
    bounds = {"protobuf<3.21": (2, 12), "numpy<2": (2, 18)}
    return [bound for bound, fixed_in in bounds.items() if numbers(version) < fixed_in]


def dump_ops(python: Path, wheel: Path, version: str, output: Path) -> str:
    """Writes the release's OpList, and returns its GraphDef version."""
    install = ["install", "--quiet", "--no-compile", "--prefer-binary", str(wheel), *missing_bounds(version)]
    subprocess.run([str(python), "-m", "pip", *install], check=True)
    dump = [str(python), str(PROJECT / "scripts" / "dump_ops.py"), str(output)]
    return subprocess.run(dump, check=True, stdout=subprocess.PIPE, text=True).stdout.split()[-1]


def record(row: dict[str, str]) -> None:
    """Adds the row in place of any other patch of the same release, whose folder goes too."""
    with PROVENANCE.open(newline="") as file:
        rows = [row]
        for other in csv.DictReader(file, delimiter="\t"):
            if numbers(other["release"])[:2] != numbers(row["release"])[:2]:
                rows.append(other)
            elif other["release"] != row["release"]:
                shutil.rmtree(DESCRIPTORS / other["release"])
    with PROVENANCE.open("w", newline="") as file:
        writer = csv.DictWriter(file, COLUMNS, delimiter="\t", lineterminator="\n")
        writer.writeheader()
        writer.writerows(sorted(rows, key=lambda row: numbers(row["release"])))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("version", type=full_version, help="the release, such as 2.22.0")
    parser.add_argument("--python", default=sys.executable, help="a Python that the release has a wheel for")
    parser.add_argument("--tfproto", default="cargo run --quiet --", help="the command that runs tfproto")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        subprocess.run([args.python, "-m", "venv", str(work / "venv")], check=True)
        python = work / "venv" / ("Scripts" if sys.platform == "win32" else "bin") / "python"
        wheel = download_wheel(python, args.version, work / "wheel")

        # The build reads every folder in descriptors/, so the release moves in only once it is whole.
        release = work / "release"
        release.mkdir()
        importer = [*shlex.split(args.tfproto), "schema", "import", str(wheel), "-o", str(release / "schema.binpb")]
        subprocess.run(importer, check=True, cwd=PROJECT)
        graph_def_version = dump_ops(python, wheel, args.version, release / "ops.binpb")
        digest = hashlib.sha256(wheel.read_bytes()).hexdigest()
        shutil.copytree(release, DESCRIPTORS / args.version, dirs_exist_ok=True)
        record(dict(zip(COLUMNS, [args.version, graph_def_version, wheel.name, digest])))
    print(f"Added {args.version}. Run `cargo insta test --all-features --review` to review what it changes.")


if __name__ == "__main__":
    main()
