"""Verdicts and totals as text."""

from __future__ import annotations

import json
import sys
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..core.verdicts import Verdict

_HEADER = "   time (ms) length (us)        start  samples  label      confidence   dBFS\n"
_quote = cache(json.dumps)


def table(rows: Sequence[Sequence[object]]) -> str:
    """Columns as wide as they need; the first is set left and the others right."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip()
        for row in cells
    )


class VerdictPrinter:
    """Prints verdicts to standard output as they come, and keeps only their totals."""

    def __init__(self, sample_rate: float, as_json: bool = False) -> None:
        self._sample_rate = sample_rate
        self._format = self._json if as_json else self._row
        self._header = "" if as_json else _HEADER
        self._bursts: Counter[str] = Counter()
        self._samples: Counter[str] = Counter()

    def __call__(self, verdicts: Sequence[Verdict]) -> None:
        sys.stdout.write(self._header + "".join(map(self._format, verdicts)))
        sys.stdout.flush()
        self._header = ""
        for verdict in verdicts:
            self._bursts[verdict.label] += not verdict.continues
            self._samples[verdict.label] += verdict.sample_count

    @staticmethod
    def _json(v: Verdict) -> str:
        return (
            f'{{"sample_start": {v.sample_start}, "sample_count": {v.sample_count}, '
            f'"label": {_quote(v.label)}, "confidence": {v.confidence:.4f}, '
            f'"power_dbfs": {v.power_dbfs:.2f}, '
            f'"continues": {"true" if v.continues else "false"}}}\n'
        )

    def _row(self, v: Verdict) -> str:
        return (
            f"{v.sample_start / self._sample_rate * 1e3:12.4f} "
            f"{v.sample_count / self._sample_rate * 1e6:11.1f} "
            f"{v.sample_start:12} {v.sample_count:8}  "
            f"{v.label:<10} {v.confidence:10.3f} {v.power_dbfs:6.1f}"
            f"{'  continues' if v.continues else ''}\n"
        )

    def summary(self, samples: int, elapsed_s: float | None = None) -> str:
        rows: list[Sequence[object]] = [("label", "bursts", "airtime")]
        rows += [
            (name, self._bursts[name], f"{n / samples:.1%}")
            for name, n in sorted(self._samples.items())
        ]
        rows.append(("idle", "", f"{max(1 - self._samples.total() / samples, 0):.1%}"))
        # Over a shorter run, the speed would be mostly the flowgraph's start-up.
        speed = (
            f", at {samples / elapsed_s / 1e6:.1f} MS/s" if elapsed_s and samples >= 10**7 else ""
        )
        air_ms = samples / self._sample_rate * 1e3
        return f"\n{table(rows)}\n\nClassified {air_ms:,.1f} ms of air{speed}."
