"""Estimate missing or doubtful samples from the rest, through an autoregressive model."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import linalg

from .frontend import IQ
from .masks import Mask
from .native import dsp

_ORDER = 64
_MOST_FITS = 6
_SETTLED = 0.95  # a fit that leaves this much of the last one's prediction error ends the search
_FLOOR = 1e-7  # white noise assumed, relative to the power, so that every system has a solution
_OVERSHOOT = 1.5  # times the largest known sample
_ROWS = 2048  # gathered at a time


@lru_cache(maxsize=8)
def taper(length: int, ramp: int) -> IQ:
    """Ones, with a raised cosine of `ramp` samples at each end. Complex, which saves a cast."""
    weights = np.ones(length, np.float32)
    weights[:ramp] = np.sin(np.pi / 2 * (np.arange(ramp) + 0.5) / max(ramp, 1)) ** 2
    return (weights * weights[::-1]).astype(np.complex64)


class Predictor:
    """A window's prediction-error filter, `taps`, and the power of its error, `error`.

    Together they stand for a Gaussian process, whose inverse covariance matrix is a band.
    The window must not be silent, and must have at least 8 samples.
    """

    def __init__(self, iq: IQ, order: int) -> None:
        self.order = order = min(order, len(iq) // 8)
        lags = dsp.autocorrelation(iq * taper(len(iq), max(len(iq) // 16, order)), order)
        lags[0] = lags[0].real * (1 + _FLOOR) + np.finfo(np.float32).tiny
        self.taps = np.append(1, linalg.solve_toeplitz(lags[:-1], -lags[1:], check_finite=False))
        self.error = float(np.vdot(lags, self.taps).real)


class Gaps:
    """The equations for the samples at `at`, in rising order, given the rest of a window.

    They are rows of the inverse covariance, in units of 1 / predictor.error. By the formula of
    Gohberg and Semencul that is the taps' autocorrelation, with fewer terms near either end.
    """

    def __init__(self, predictor: Predictor, at: NDArray[np.intp], iq: IQ) -> None:
        taps, order, length = predictor.taps, predictor.order, len(iq)
        self._at, self._error = at, predictor.error
        shifted = sliding_window_view(np.append(taps, np.zeros(order + 1)), order + 2)
        sums = np.cumsum(taps.conj()[:, None] * shifted, 0)  # by terms, then by lag
        width = int((np.searchsorted(at, at + order, "right") - np.arange(len(at))).max())
        later = sliding_window_view(np.append(at, np.full(width - 1, length + order)), width)
        lag = np.minimum(later - at[:, None], order + 1)
        self._band = sums[-1][lag]
        edge = np.flatnonzero((at < order) | (at >= length - 2 * order))
        terms = np.minimum(at[edge, None], length - 1 - later[edge]).clip(0, order)
        self._band[edge] = sums[terms, lag[edge]]
        rim = np.zeros(order, np.complex64)
        padded = np.concatenate([rim, iq, rim])
        padded[at + order] = 0
        self._pull = self._pull_of(padded, shifted, sums[-1, :-1])
        self._limit = _OVERSHOOT * float(np.abs(padded).max()) + 1e-30

    def _pull_of(self, padded: IQ, shifted: NDArray[Any], row: NDArray[Any]) -> NDArray[Any]:
        """The right side, from the window with zeros at `at` and for one order around it."""
        at, order = self._at, len(row) - 1
        iq, overhang = padded[order:-order], shifted[1:, :order]
        around = sliding_window_view(padded, 2 * order + 1)
        kernel = np.append(row[:0:-1], row.conj())
        parts = (around[at[first : first + _ROWS]] for first in range(0, len(at), _ROWS))
        out = -np.concatenate([np.einsum("ij,j->i", part, kernel) for part in parts])
        if len(head := at[at < order]):
            out[: len(head)] += (overhang.T @ (overhang.conj() @ iq[:order]))[head]
        if len(tail := len(iq) - 1 - at[at >= len(iq) - order]):
            out[-len(tail) :] += (overhang.conj().T @ (overhang @ iq[::-1][:order]))[tail]
        return out

    def estimates(self, readings: Any = 0.0, trust: Any = 0.0) -> NDArray[np.complex128]:
        """trust: predictor.error over the error power of each reading, or 0 where there is none.

        A model of a noiseless signal that changes, such as a chirp, can be confidently wrong. So
        estimates far above every other sample are drawn towards zero, and then limited.
        """
        pull, limit = self._pull + trust * readings, self._limit
        out = self._solved(pull, trust)
        if np.abs(out).max() > limit:
            out = self._solved(pull, trust + self._error / limit**2)
            out *= limit / np.maximum(np.abs(out), limit)
        return out

    def _solved(self, pull: NDArray[Any], loading: Any) -> NDArray[np.complex128]:
        band = self._band.copy()
        band[:, 0] = band[:, 0].real * (1 + 1e-12) + loading
        factor = linalg.cholesky_banded(band.T, overwrite_ab=True, lower=True, check_finite=False)
        return np.asarray(linalg.cho_solve_banded((factor, True), pull, check_finite=False))


def fill_gaps(iq: IQ, missing: Mask) -> None:
    """Replace the missing samples, in place, by their best linear estimate from the others.

    They must hold zeros or an earlier estimate. The model is fitted again to each result, since
    the edges of unfilled gaps look like noise.
    """
    at, error = np.flatnonzero(missing), np.inf
    if not len(at) or not iq.any():
        return
    for _ in range(_MOST_FITS):
        predictor = Predictor(iq, _ORDER)
        if predictor.error > _SETTLED * error:
            break
        error = predictor.error
        iq[at] = Gaps(predictor, at, iq).estimates()
