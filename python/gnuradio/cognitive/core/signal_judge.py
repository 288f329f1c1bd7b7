"""Verdicts from a model that finds signals anywhere in the band, as `modulation` does."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .frontend import IQ
from .heap import keep_freed_memory
from .lobes import ROW
from .model import Model
from .naming import Named, name_stretches, without_echoes
from .native import dsp
from .stretches import Stretch, find_stretches, runs
from .verdicts import Findings, Judge, Verdict

#: Samples that are judged together, and those after them that are looked at to choose the cut.
SPAN, LOOKAHEAD = 1 << 17, 1 << 15

_HOLE = 16  # rows


def _between_holes(iq: IQ) -> list[tuple[int, int]]:
    """Long runs of zeros, which NaN becomes, would pass for the noise floor."""
    holes = runs(iq == 0) if np.count_nonzero(iq[::ROW] == 0) >= _HOLE else []
    edges = [0, *(at for run in holes if run[1] - run[0] >= _HOLE * ROW for at in run), len(iq)]
    return list(zip(edges[::2], edges[1::2], strict=True))


def _best_cut(stretches: list[Stretch], samples: int) -> int:
    """Where to end this span so as to split the fewest stretches, and none near its ends."""
    edges = [edge for each in stretches for edge in (each.start - ROW, each.end + ROW)]
    cuts = np.array([SPAN, *(edge for edge in edges if SPAN // 2 <= edge < samples - ROW)])
    spans = np.array([(each.start, each.end) for each in stretches if each.within]).reshape(-1, 2)
    least = np.minimum(cuts[:, None] - spans[:, 0], spans[:, 1] - cuts[:, None])
    costs = ((least > 0) * (1 + 3 * (least < LOOKAHEAD))).sum(1)
    return int(cuts[costs == costs.min()].max())


class SignalJudge(Judge):
    """A verdict for each burst in each band; a long one has one for each span."""

    def __init__(self, model: Model) -> None:
        super().__init__(model, model.contract.labels)
        keep_freed_memory()

    def restart(self, offset: int, ratio: tuple[int, int] = (1, 1)) -> None:
        super().restart(offset, ratio)
        self._held = np.empty(SPAN + LOOKAHEAD, np.complex64)  # at the source's scale
        self._filled, self._start = 0, offset

    def push(self, windows: IQ, gains: NDArray[np.float64], valid: int | None) -> list[Verdict]:
        samples = (windows.view(np.float32) * gains[:, None].astype(np.float32)).view(np.complex64)
        rest = samples.ravel()[: samples.size - self.contract.window + valid if valid else None]
        found: list[tuple[Named, bool]] = []
        while len(rest):
            if self._filled == len(self._held):
                found += self._judge_held(False)
            taken = min(len(rest), len(self._held) - self._filled)
            self._held[self._filled : self._filled + taken], rest = rest[:taken], rest[taken:]
            self._filled += taken
        if valid:
            found += self._judge_held(True)
        return self._advance(len(windows), valid, self._findings(found) if found else None)

    def cut(self) -> list[Verdict]:
        found = self._judge_held(True) if self._filled else []
        return self._advance(0, None, self._findings(found) if found else None)

    @property
    def settled(self) -> int:
        return self._start

    def _judge_held(self, last: bool) -> list[tuple[Named, bool]]:
        """What the held samples hold up to a cut, and whether each goes on after it."""
        iq = self._held[None, : self._filled].copy()
        gain = float(dsp.Normalizer(False, 0.0).apply(iq, self._filled)[0][0])
        stretches = [
            replace(each, start=start + each.start, end=start + each.end)
            for start, end in _between_holes(iq[0])
            if iq[0, start:end].any()
            for each in find_stretches(iq[0, start:end])
        ]
        cut = self._filled if last else _best_cut(stretches, self._filled)
        before = [replace(each, end=min(each.end, cut)) for each in stretches if each.start < cut]
        kept = without_echoes(name_stretches(self.model, iq[0], before))
        found = [
            (
                replace(
                    each,
                    start=self._start + each.start,
                    end=self._start + each.end,
                    power=each.power * gain**2,
                ),
                each.end == cut and not last,
            )
            for each in sorted(kept, key=lambda each: (each.start, each.centre))
        ]
        self._filled, self._start = self._filled - cut, self._start + cut
        self._held[: self._filled] = self._held[cut : cut + self._filled]
        return found

    def _findings(self, found: list[tuple[Named, bool]]) -> Findings:
        def column(key: str) -> NDArray[Any]:
            return np.array([getattr(each, key) for each, _ in found])

        names, probabilities = column("name"), column("probabilities")
        return Findings(
            column("start"),
            column("end"),
            names,
            probabilities[np.arange(len(names)), names],
            column("power"),
            np.array([continues for _, continues in found]),
            probabilities,
            column("centre") * self.rate,
            column("width") * self.rate,
        )
