#!/usr/bin/env bash
# Runs the examples of the typed layer, and compares what they print with snapshots/typed/examples.txt.
set -euo pipefail
cd "$(dirname "$0")/.."

run() { cargo run --quiet --all-features --example "$@"; }

rewritten=$(mktemp)
trap 'rm -f "$rewritten"' EXIT

{
    run session_config
    run signatures tests/fixtures/tiny_saved_model
    run train_example
    run later_field examples/later_field.proto
    run import_model tests/fixtures/tf1.15/graph.pb
    run rewrite_graph tests/fixtures/tf1.15/graph.pb "$rewritten"
} | diff -u snapshots/typed/examples.txt -
