"""Find narrow lines in a window's spectrum, fit each as a slowly changing tone, and subtract it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from .frontend import IQ
from .masks import Mask
from .native import dsp
from .repairs_gaps import taper
from .sampling import phasor, squared, transform

_MOST_LINES = 8
_LINE = 18.0  # times the continuum's mean power
_DEPTH = 1e-10  # below the strongest bin, where the lines are those of rounding
_REACH = 64  # bins on each side that belong to a line
_COHERENT = 0.25  # the least share of the power within reach that a tone must explain
_SHORT, _COHERENT_IF_SHORT = 2048, 0.9  # in fewer samples, a few symbols pass for a line
_CELLS = 512  # a tone's envelope is fitted to the sums of about this many stretches
_TERMS = 32  # the most in its polynomial
_TERM_COST = 4.0  # what each term must explain, in units of the continuum


class _Grid:
    """A window cut into cells. Time runs from -0.5 to 0.5, so frequencies are in bins."""

    def __init__(self, length: int) -> None:
        self.length, self.cell = length, dsp.fast_size(-(-length // _CELLS))
        self.cells = 4 * dsp.fast_size(-(-length // (4 * self.cell)))
        self.size = self.cell * self.cells
        self.reach = min(_REACH, length // 16)
        self.coherent = _COHERENT if length >= _SHORT else _COHERENT_IF_SHORT
        self.times = (np.arange(self.size) + 0.5) / self.size - 0.5
        self.centres = self.times.reshape(self.cells, -1).mean(1)
        self.within = (np.arange(self.cell, dtype=np.float32) + 0.5) / self.cell - 0.5
        terms = min(_TERMS, 2 + length // 64)
        self.basis = np.polynomial.legendre.legvander(2 * self.centres, terms - 1)
        self.sweeps = np.linspace(-0.75, 0.75, self.reach // 2 * 2 + 1) * self.reach
        self.dechirps = phasor(np.outer(self.sweeps, -0.5 * self.centres**2))
        self.phase_terms = np.stack([self.centres**0, self.centres, self.centres**2 / 2])

    def sums(self, iq: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(np.einsum("ij->i", iq.reshape(self.cells, -1)))

    def carrier(self, frequency: float, sweep: float) -> IQ:
        return phasor(self.times * (frequency + sweep / 2 * self.times))


_grid = lru_cache(maxsize=4)(_Grid)


@dataclass
class _Line:
    frequency: float  # in bins, at the window's middle
    continuum: float  # the power that a white noise as dense would have
    sweep: float = 0.0  # bins from the window's start to its end
    tone: IQ | None = None


class _Remover:
    """`rest` is the window without the lines found so far, and zero where it is not `known`."""

    def __init__(self, iq: IQ, known: Mask) -> None:
        self._grid = grid = _grid(len(iq))
        self._known = np.zeros(grid.size, np.float32)
        self._known[: len(iq)] = known
        self._rest = np.zeros(grid.size, np.complex64)
        np.copyto(self._rest[: len(iq)], iq, where=known)
        self._weights = grid.sums(self._known).astype(np.float64)
        self._open = np.ones(grid.size, np.bool_)  # bins not yet found to hold a signal
        self._floor = 0.0

    def lines(self) -> list[_Line]:
        """Strongest first, since its skirts hide the others; then each without the others."""
        lines: list[_Line] = []
        for _ in range(_MOST_LINES):
            if not (line := self._strongest()):
                break
            if self._track(line):
                self._subtract(line)
                lines.append(line)
            else:
                reach = self._grid.reach
                self._open.put(round(line.frequency) + np.arange(-reach, reach), False, "wrap")
        for line in lines if len(lines) > 1 else ():
            self._subtract(line)
        return lines

    def _strongest(self) -> _Line | None:
        length, size, block = self._grid.length, self._grid.size, 2 * self._grid.reach
        power = squared(transform(self._rest[:length] * taper(length, length // 2), size))
        self._floor = self._floor or _DEPTH * float(power.max())
        block = min(max(block, 32), size)
        blocks = np.resize(power, (-(-size // block), block))
        medians = np.sort(blocks[:, ::2], axis=1)[:, block // 4] / np.log(2) + self._floor
        highest = np.maximum(medians, np.maximum(np.roll(medians, 1), np.roll(medians, -1)))
        power *= self._open & (blocks > _LINE * highest[:, None]).ravel()[:size]
        if not power[peak := int(power.argmax())]:
            return None
        return _Line(peak, float(highest[peak // block] / (3 / 8 * self._weights.sum())))

    def _track(self, line: _Line) -> bool:
        """Search for the line's sweep and frequency. False if it is a narrow signal, not a tone."""
        grid = self._grid
        sums = grid.sums(self._rest * grid.carrier(-line.frequency, 0))
        bins = np.arange(-2 * grid.reach, 2 * grid.reach + 1)
        plain = squared(transform(sums, 2 * grid.cells)[bins])
        excess = (plain.sum() - len(bins) * line.continuum * self._weights.sum()) / 2
        middle = len(grid.sweeps) // 2
        rows = slice(middle, middle + 1) if plain.max() > 0.7 * excess else slice(None)
        power = squared(transform(sums * grid.dechirps[rows], 2 * grid.cells)[:, bins])
        row, column = np.unravel_index(power.argmax(), power.shape)
        line.frequency += int(bins[column]) / 2
        line.sweep = float(grid.sweeps[rows][row])
        return bool(power[row, column] > self._grid.coherent * excess)

    def _subtract(self, line: _Line) -> None:
        """Fit the line anew, to what is left with its own last fit put back."""
        grid, weights = self._grid, self._weights
        if line.tone is not None:
            self._rest += line.tone * self._known
        carrier = grid.carrier(line.frequency, line.sweep)
        sums = grid.sums(self._rest * carrier.conj()).astype(np.complex128)
        turn = self._phase_left(sums)
        sums *= turn.conj()
        gram = (grid.basis.T * weights) @ grid.basis + 1e-6 * np.eye(grid.basis.shape[1])
        root = linalg.cholesky(gram, lower=True, check_finite=False)
        parts = linalg.solve_triangular(root, sums @ grid.basis, lower=True, check_finite=False)
        terms = 1 + int(np.cumsum(np.abs(parts) ** 2 - _TERM_COST * line.continuum).argmax())
        fit = linalg.solve_triangular(root[:terms, :terms].T, parts[:terms], check_finite=False)
        envelope = (grid.basis[:, :terms] @ fit * turn).astype(np.complex64)
        # Where no sample is known, the polynomial is free to run away.
        most = 1.1 * float((np.abs(sums) / np.maximum(weights, 1)).max()) + 1e-30
        envelope *= most / np.maximum(np.abs(envelope), most)
        slopes = np.gradient(envelope)
        line.tone = carrier * (envelope[:, None] + slopes[:, None] * grid.within).ravel()
        self._rest -= line.tone * self._known

    def _phase_left(self, sums: NDArray[np.complex128]) -> NDArray[np.complex128]:
        """The quadratic phase that is left in the sums, by Gauss-Newton, as a phasor."""
        terms, turn = self._grid.phase_terms, np.ones(len(sums), np.complex128)
        inverse = linalg.inv((terms * self._weights) @ terms.T + 1e-6 * np.eye(3))
        for _ in range(2):
            turned = sums * turn.conj()
            if mean := turned.sum() / self._weights.sum():
                turn *= np.exp(1j * (inverse @ (terms @ (turned / mean).imag) @ terms))
        return turn


def interfering_tones(iq: IQ, known: Mask) -> IQ | None:
    """The sum of the tones in the known samples, at every sample, or None if there are none."""
    lines = _Remover(iq, known).lines()
    tones = [line.tone[: len(iq)] for line in lines if line.tone is not None]
    return sum(tones[1:], tones[0]) if tones else None
