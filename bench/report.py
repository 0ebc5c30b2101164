"""Rounds, checks, and the rows of the table."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import TypeVar

T = TypeVar("T")
HEADER = "| work | ours | against | ratio (range) | target | |\n|---|---|---|---|---|---|"


@dataclass(frozen=True)
class Plan:
    rounds: int
    pictures: int
    files: int
    rows: int
    seconds: int
    memes: Path | None

    def in_turns(self, *sides: Callable[[], T]) -> list[list[T]]:
        """Each side's results. The sides alternate, so that a slow spell of the machine hits them all."""
        rounds = [[side() for side in sides] for _ in range(self.rounds)]
        return [list(results) for results in zip(*rounds)]


def require(holds: bool, complaint: str) -> None:
    if not holds:
        sys.exit(f"bench: the work was not done: {complaint}")


def row(
    work: str,
    ours: Sequence[float],
    other: str,
    theirs: Sequence[float],
    least: float | None = None,
    most: float | None = None,
) -> str:
    """Medians, and the ratios of the rounds."""
    ratios = [our / their for our, their in zip(ours, theirs, strict=True)]
    ratio, target, verdict = median(ratios), "", ""
    if least:
        target, verdict = f"≥ {least}", "met" if ratio >= least else "**missed**"
    if most:
        target, verdict = f"≤ {most}", "met" if ratio <= most else "**missed**"
    spread = f"{ratio:.2f} ({min(ratios):.2f}–{max(ratios):.2f})"
    return f"| {work} | {figure(ours)} | {other}: {figure(theirs)} | {spread} | {target} | {verdict} |"


def figure(values: Sequence[float]) -> str:
    value = median(values)
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
