#!/usr/bin/env python3
"""Compares the library's public API, as `cargo doc --all-features` last wrote it, with snapshots/public-api.txt.

A line that goes or changes is a break. With --update the snapshot is rewritten. The generated types of
`tfproto::typed` have a snapshot of their own, in snapshots/typed.
"""

from __future__ import annotations

import difflib
import html
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DOCS = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "doc/tfproto"
SNAPSHOT = ROOT / "snapshots/public-api.txt"

# The traits that the compiler implements and that users rely on.
AUTO_TRAITS = ("Send", "Sync")

# The compiler's own marker, and the conversions into generated types.
LEFT_OUT = re.compile(r"StructuralPartialEq|TryFrom<(DynamicMessage|MessageRef|MessageMut)")


def plain(markup: str) -> str:
    text = html.unescape(re.sub(r"<summary.*?</summary>|<[^>]+>", "", markup.replace("<div", " <div"), flags=re.DOTALL))
    return re.sub(r"\s+", " ", text.replace("ⓘ", "")).replace("( ", "(").replace(", )", ")").strip(" ,")


def describe(page: str) -> Iterator[str]:
    """An item's declaration, then each of its impls with the members that are its own."""
    yield from map(plain, re.findall(r'<pre class="rust item-decl">(.*?)</pre>', page, re.DOTALL))
    page = page.split('id="implementors"')[0]
    page, _, synthetic = page.split('id="blanket-implementations"')[0].partition('id="synthetic-implementations"')
    if synthetic:
        yield "    auto: " + ", ".join(name for name in AUTO_TRAITS if f'id="impl-{name}-for-' in synthetic)
    is_inherent = False
    for level, markup in re.findall(r'<h([34]) class="code-header">(.*?)</h\1>', page, re.DOTALL):
        header = plain(markup)
        if level == "3":
            is_inherent = " for " not in header
            if not is_inherent and not LEFT_OUT.search(header):
                yield f"    {header}"
        elif is_inherent:
            yield f"    {header}"


def public_api() -> list[str]:
    links = re.findall(r'<li><a href="([^"]+)">([^<]+)</a>', (DOCS / "all.html").read_text())
    lines = []
    for link, name in sorted((link, name) for link, name in links if ".html" in link and not link.startswith(".")):
        if not re.match(r"typed::\w+::", name):
            declaration, *members = describe((DOCS / link).read_text())
            lines += [f"{name}: {declaration}", *sorted(members)]
    return lines


def main() -> int:
    current = public_api()
    if sys.argv[1:] == ["--update"]:
        SNAPSHOT.write_text("\n".join(current) + "\n")
    changes = list(difflib.unified_diff(SNAPSHOT.read_text().splitlines(), current, "snapshot", "now", lineterm=""))
    print("\n".join(changes) or f"The public API is as in {SNAPSHOT.relative_to(ROOT)}.")
    return 1 if changes else 0


if __name__ == "__main__":
    sys.exit(main())
