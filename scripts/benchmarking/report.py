"""Results as Markdown tables, which read well on a terminal too."""

import platform
import re
from pathlib import Path
from statistics import geometric_mean, median

from .contest import Outcome
from .rows import MEAN, THE_FOUR, Measure, Row

OURS = "tfproto"
# Memory is counted in pages, and by the kernel only roughly, so less than this gives no ratio.
LEAST_MEMORY = 256 << 10
STEADY_WITHIN = 0.15


def machine() -> str:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = f"{len(models)} × {models[0]}" if models else platform.machine()
    return f"{processor}, {platform.system()} {platform.release()}, {' '.join(platform.libc_ver())}"


def table(lines: list[list[str]]) -> str:
    """The first line is the heading, and every column but the first holds figures."""
    first, *others = (max(3, *map(len, column)) for column in zip(*lines))
    lines = [lines[0], ["-" * first, *("-" * (width - 1) + ":" for width in others)], *lines[1:]]
    padded = ([name.ljust(first), *map(str.rjust, figures, others)] for name, *figures in lines)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in padded)


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def ratio(row: Row, outcome: Outcome, peer: str) -> float | None:
    """How many times tfproto's cost the peer's is: above 1, tfproto is ahead."""
    if peer == OURS or not {peer, OURS} <= outcome.costs.keys():
        return None
    if row.measure is Measure.MEMORY and min(outcome.costs[peer], outcome.costs[OURS]) < LEAST_MEMORY:
        return None
    return outcome.costs[peer] / outcome.costs[OURS]


def is_steady(outcome: Outcome, peer: str, times: float) -> bool:
    """Whether the ratio of the best turns is near that of a typical round, and so not a stroke of luck."""
    rounds = [theirs / ours for theirs, ours in zip(outcome.turns.get(peer, []), outcome.turns.get(OURS, []))]
    return not rounds or abs(median(rounds) / times - 1) <= STEADY_WITHIN


def cell(row: Row, outcome: Outcome, peer: str) -> str:
    if peer not in outcome.costs:
        return "failed" if peer in outcome.failures else "-"
    cost, times = outcome.costs[peer], ratio(row, outcome, peer)
    if row.measure is Measure.LIBRARY_TIME:
        own = figure(outcome.binary_size / 1e6 / cost)
    else:
        own = figure(max(cost, 0) / 1e6 if row.measure is Measure.MEMORY else cost * 1e3)
    return f"{'' if is_steady(outcome, peer, times) else '~'}{figure(times)}× ({own})" if times else own


def section(row: Row, peers: list[str], outcomes: dict[str, Outcome]) -> str:
    ratios = {(peer, name): ratio(row, outcome, peer) for peer in peers for name, outcome in outcomes.items()}
    lines = [["", *peers], *([name, *(cell(row, each, peer) for peer in peers)] for name, each in outcomes.items())]
    if row.measure is Measure.LIBRARY_TIME:
        for peer in peers:
            four = [times for name in THE_FOUR if (times := ratios.get((peer, name)))]
            ratios[peer, MEAN] = geometric_mean(four) if len(four) == len(THE_FOUR) else None
        means = [f"{figure(times)}×" if (times := ratios[peer, MEAN]) else "" for peer in peers]
        lines += [["mean of the four", *means]] if any(means) else []

    judged = [(key, times, least) for key, least in row.targets.items() if (times := ratios.get(key))]
    notes = [f"- Targets met: {sum(times >= least for _, times, least in judged)} of {len(judged)}"] if judged else []
    for (peer, name), times, least in judged:
        if times < least:
            notes.append(f"- Missed: {figure(times)}× {peer} on {name}, for a target of {least:g}×")
    for name, outcome in outcomes.items():
        notes += [f"- Failed: {peer} on {name}: {why[:300]!r}" for peer, why in outcome.failures.items()]
    return "\n\n".join(filter(None, [f"### {row.title}", f"In {row.measure.value}.", table(lines), "\n".join(notes)]))
