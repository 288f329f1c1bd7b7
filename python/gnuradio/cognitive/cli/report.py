"""Verdicts and totals as text."""

from __future__ import annotations

import sys
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from ..core.json_lines import verdict_line

if TYPE_CHECKING:
    from ..core.verdicts import Verdict

_HEADER = "   time (ms) length (us)        start  samples  {} confidence   dBFS\n"


def table(rows: Sequence[Sequence[object]]) -> str:
    """Columns as wide as they need; the first is set left and the others right."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip()
        for row in cells
    )


def section(corner: str, rows: dict[Any, dict[str, Any]]) -> str:
    def cell(value: object) -> object:
        return "-" if value is None else f"{value:.1%}" if isinstance(value, float) else value

    header = [corner, *(name.replace("_", " ") for name in next(iter(rows.values())))]
    return table([header, *([name, *map(cell, row.values())] for name, row in rows.items())])


@contextmanager
def progress(samples: int | None, hidden: bool = False) -> Iterator[Callable[[int], None]]:
    """A bar on a terminal's standard error. Yields a function that takes the sample reached."""
    if hidden or not sys.stderr.isatty():
        yield lambda position: None
        return
    from tqdm import tqdm

    with tqdm(total=samples, unit="S", unit_scale=True, leave=False) as bar:
        yield lambda position: bar.update(position - bar.n)


class _Union:
    """The samples that any of some spans cover. They may come out of order, but not far."""

    def __init__(self) -> None:
        self.samples = 0
        self._spans: deque[tuple[int, int]] = deque(maxlen=4096)  # apart, and in order

    def add(self, start: int, end: int) -> None:
        later = []
        while self._spans and self._spans[-1][1] > start:
            first, last = self._spans.pop()
            if first >= end:
                later.append((first, last))
            else:
                self.samples -= last - first
                start, end = min(start, first), max(end, last)
        self.samples += end - start
        self._spans.append((start, end))
        if later:
            self._spans.extend(reversed(later))


def _place(verdict: Verdict) -> str:
    if verdict.bandwidth_hz is not None:
        return f"  at {verdict.offset_hz / 1e3:+.3f} kHz, {verdict.bandwidth_hz / 1e3:.3f} kHz wide"
    return f"  neighbour at {verdict.offset_hz / 1e6:+g} MHz" if verdict.offset_hz else ""


class VerdictPrinter:
    """Prints verdicts to standard output as they come, and keeps only their totals.

    unit: what one verdict is on. heard: where channels are chosen by number, the samples of each.
    labels: those that their column must hold.
    """

    def __init__(
        self,
        sample_rate: float,
        as_json: bool = False,
        unit: str = "bursts",
        labels: Sequence[str] = (),
    ) -> None:
        self._width = max([10, *map(len, labels)])
        self._sample_rate, self._unit = sample_rate, unit
        self._format = self._json if as_json else self._row
        self._header = "" if as_json else _HEADER.format("label".ljust(self._width))
        self._totals: dict[tuple[int | None, float, str], list[int]] = {}
        self.busy = _Union()
        self.heard: Counter[int] = Counter()
        #: More JSON fields for a verdict that starts at this sample.
        self.stamp: Callable[[int], dict[str, Any]] = lambda _: {}

    def __call__(self, verdicts: Sequence[Verdict]) -> None:
        if not verdicts:
            return
        header = "channel" + self._header if self.heard and self._header else self._header
        sys.stdout.write(header + "".join(map(self._format, verdicts)))
        sys.stdout.flush()
        self._header = ""
        for v in verdicts:
            neighbour_hz = v.offset_hz if v.bandwidth_hz is None else 0
            total = self._totals.setdefault((v.channel, neighbour_hz, v.label), [0, 0])
            total[0] += not v.continues
            total[1] += v.sample_count
            self.busy.add(v.sample_start, v.sample_start + v.sample_count)

    def _json(self, verdict: Verdict) -> str:
        return verdict_line(verdict, self.stamp(verdict.sample_start))

    def _row(self, v: Verdict) -> str:
        return (
            f"{'' if v.channel is None else format(v.channel, '7')}"
            f"{v.sample_start / self._sample_rate * 1e3:12.4f} "
            f"{v.sample_count / self._sample_rate * 1e6:11.1f} "
            f"{v.sample_start:12} {v.sample_count:8}  "
            f"{v.label:<{self._width}} {v.confidence:10.3f} {v.power_dbfs:6.1f}"
            f"{_place(v)}"
            f"{'  continues' if v.continues else ''}\n"
        )

    def _rows(self, neighbours: bool, samples: int) -> list[Sequence[object]]:
        rows: list[Sequence[object]] = []
        for (channel, offset_hz, label), (count, busy) in sorted(self._totals.items()):
            if bool(offset_hz) == neighbours:
                name = f"{label} at {offset_hz / 1e6:+g} MHz" if neighbours else label
                name = name if channel is None else f"channel {channel}: {name}"
                rows.append((name, count, f"{busy / self.heard.get(channel or 0, samples):.1%}"))
        return rows

    def summary(self, samples: int, elapsed_s: float | None = None) -> str:
        rows = [("label", self._unit, "airtime"), *self._rows(False, samples)]
        if self._unit == "bursts" and len(self.heard) < 2:
            rows.append(("idle", "", f"{max(1 - self.busy.samples / samples, 0):.1%}"))
        if neighbours := self._rows(True, samples):
            rows += [("", "", ""), ("neighbours", self._unit, "airtime"), *neighbours]
        # Over a shorter run, the speed would be mostly the flowgraph's start-up.
        speed = (
            f", at {samples / elapsed_s / 1e6:.1f} MS/s" if elapsed_s and samples >= 10**7 else ""
        )
        air_ms = samples / self._sample_rate * 1e3
        numbers = ", ".join(map(str, sorted(self.heard)))
        where = f" on channel{'s' * (len(self.heard) > 1)} {numbers}" if self.heard else ""
        return f"\n{table(rows)}\n\nClassified {air_ms:,.1f} ms of air{where}{speed}."
