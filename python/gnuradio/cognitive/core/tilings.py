"""Spectrograms at three resolutions, in which weak cells are turned down."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .bands import Floats
from .frontend import IQ
from .native import dsp

#: Added to power over noise before its log is taken.
PEDESTAL: float = dsp.PEDESTAL

_ALL = 1 << 20


@dataclass(frozen=True)
class Tiling:
    """Frames overlap by half and wrap around. A cell is `frames` by `bins`, with one gain."""

    size: int
    frames: int
    bins: int
    reaches: tuple[tuple[int, int], ...]  # cells in time and frequency, for each local mean

    @property
    def row(self) -> int:
        """The samples from one row of cells to the next."""
        return self.frames * self.size // 2

    @cached_property
    def taper(self) -> Floats:
        return np.sin(np.pi * (np.arange(self.size) + 0.5) / self.size).astype(np.float32)

    @cached_property
    def _kernel(self) -> Any:
        return dsp.Tiling(self.size, self.frames, self.bins)

    def analyse(self, iq: IQ) -> IQ:
        """(rows, frames, size), from a whole number of rows."""
        spectra: IQ = self._kernel.analyse(iq)
        return spectra

    def describe(self, spectra: IQ, noise: float) -> Floats:
        """The logs of the local means of power over noise, as (reaches, rows, cells in a row)."""
        logs: Floats = self._kernel.describe(spectra, noise, self.reaches)
        return logs

    def overlap_add(self, tapered: Any, roll: Callable[..., Any] = np.roll) -> Any:
        """Frames (..., frames, size) to samples, for training, given torch's `roll`."""
        hop = self.size // 2
        halves = tapered[..., :hop] + roll(tapered[..., hop:], 1, -2)
        return roll(halves.reshape(*halves.shape[:-2], -1), -hop // 2, -1)

    def synthesise(self, spectra: IQ, gains: Floats, shares: Floats, onto: IQ) -> None:
        """Adds the samples. gains: (rows, cells in a row). shares: a gain for each part in time."""
        self._kernel.synthesise(spectra, gains, shares, onto)


TILINGS = (
    Tiling(16, 4, 2, ((0, 0), (0, 3), (1, 1), (3, 0), (3, 3), (16, 1), (_ALL, 0))),
    Tiling(128, 2, 1, ((0, 0), (0, 1), (1, 0), (1, 3), (6, 1), (3, 12), (_ALL, 0))),
    Tiling(1024, 8, 1, ((0, 0), (_ALL, 0), (0, 2), (_ALL, 2), (_ALL, 8), (0, 16), (_ALL, 40))),
)


def whole_rows(iq: IQ) -> IQ:
    """Repeated up to a length that every tiling takes."""
    longest = TILINGS[-1].row
    return np.resize(iq, len(iq) + -len(iq) % longest) if len(iq) % longest else iq
