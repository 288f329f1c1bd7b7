"""Find impulses, by their size or by how badly they fit the signal, and take them out."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from .frontend import IQ
from .masks import Mask, covered, run_edges
from .native import dsp
from .repairs_gaps import Gaps, Predictor, fill_gaps

Levels = NDArray[np.float32]

_LONGEST = 64  # samples; anything longer is a burst of signal
_BLOCK = 256  # samples that share a level
_ORDER = 32
_MOST_PASSES = 4
_SETTLED = 0.8  # a pass that leaves this much of the prediction error, and finds nothing, is last
_OUTLIER = 10.0  # times the usual power of the error, which Gaussian noise passes once in 10^5
_SKIRT = 4.0  # the same, beside an outlier
_BALANCE = 0.1  # the least ratio between an outlier's two errors
_CRASH = 8  # doubtful samples, close together, that are taken for one long impulse
_NEGLIGIBLE = 1e-3  # of the signal's power


def _quantiles(values: Levels) -> Levels:
    """(2, blocks): the lower and upper tercile of each block."""
    size = min(_BLOCK, len(values))
    whole = len(values) // size * size
    blocks = values[:whole].reshape(-1, size)
    if whole < len(values):
        blocks = np.vstack([blocks, values[-size:]])
    ranked = np.sort(blocks[:, :: 1 + size // 128], axis=1)
    return ranked[:, [ranked.shape[1] // 3, 2 * ranked.shape[1] // 3]].T


def _spread(levels: Levels, length: int, reach: int) -> Levels:
    """For each sample, the highest within `reach` blocks, so that a burst's edge is no outlier."""
    levels = levels.copy()
    for _ in range(reach):
        before = levels.copy()
        np.maximum(levels[1:], before[:-1], out=levels[1:])
        np.maximum(levels[:-1], before[1:], out=levels[:-1])
    return np.repeat(levels, _BLOCK)[:length]


def _near(mask: Mask, reach: int) -> Mask:
    near = mask.copy()
    for step in range(1, reach + 1):
        near[step:] |= mask[:-step]
        near[:-step] |= mask[step:]
    return near


def _long(mask: Mask) -> Mask:
    """The clusters that last too long for an impulse."""
    starts, ends = run_edges(_near(mask, 2))
    long = ends - starts > _LONGEST + 4
    return covered(starts[long], ends[long], len(mask))


def _short_bursts(size: Levels, idle: Levels) -> Mask:
    """Bursts too long for an impulse and too short to set a block's level, less their spikes."""
    bursts = np.zeros(len(size), np.bool_)
    for start, end in zip(*run_edges(_long(size > idle)), strict=True):
        if end - start < _BLOCK:
            bursts[start:end] = size[start:end] < 3.5 * size[start:end].mean()
    return bursts


class Envelope:
    """What a window's magnitudes alone show.

    spikes: brief runs far above the level around them; the steadier that is, the less far.
    bursts: signal that is not to be taken for impulses.
    level: for each block, a usual magnitude of the signal.
    """

    def __init__(self, iq: IQ) -> None:
        size = np.abs(iq)
        low, high = _quantiles(size)
        self.level = high
        limit = _spread(np.clip(high + 5 * (high - low), 2 * high, 3.5 * high), len(iq), 2)
        self.spikes: Mask = size > limit
        self.bursts = _short_bursts(size, _spread(4 * low, len(iq), 1))
        if self.spikes.any():
            loud = _near(self.spikes, 2) & (size > 0.6 * limit)
            self.bursts |= _long(loud)
            self.spikes = loud & ~self.bursts


def _glides(iq: IQ, at: NDArray[np.intp], misfits: Levels) -> Mask:
    """Which of these samples only turn smoothly, as FM does at a frequency that it seldom takes."""
    around = iq.take(at + np.arange(-2, 3)[:, None], mode="clip")
    size = np.abs(around)
    bend = np.abs(around[2] ** 2 - around[1] * around[3])
    least = np.sqrt(misfits)
    return np.asarray((np.ptp(size, axis=0) < 0.5 * least) & (bend < 1.4 * least * size[2]))


def _misfits(iq: IQ, predictor: Predictor, floor: Levels) -> Levels:
    """For each sample, the power that seems to have been added to it, or 0.

    An impulse surprises a predictor that comes from either side. A step or a corner of the signal
    surprises each only after it has passed, so the two errors do not meet.
    """
    forward, backward = dsp.prediction_errors(iq, predictor.taps)
    both = np.minimum(forward, backward)
    usual = _spread(np.maximum(_quantiles(both)[1], floor), len(iq), 1)
    found = both > _OUTLIER * usual
    if len(at := np.flatnonzero(found)):
        balanced = both[at] > _BALANCE * np.maximum(forward[at], backward[at])
        found[at] = balanced & ~_glides(iq, at, both[at])
        found = _near(found, 2) & (both > _SKIRT * usual)
        found &= ~_long(found)
    return np.asarray(both * found)


def _crashes(doubtful: Mask) -> Mask:
    """Stretches with so many doubtful samples that those between them are no better."""
    starts, ends = run_edges(_near(doubtful, 3))
    at = np.flatnonzero(doubtful)
    first, last = np.searchsorted(at, starts), np.searchsorted(at, ends) - 1
    starts, ends, members = at[first], at[last] + 1, last + 1 - first
    dense = (members >= _CRASH) & (2.5 * members > ends - starts)
    return covered(starts[dense], ends[dense], len(doubtful))


def _doubts(added: IQ, at: NDArray[np.intp], crashes: Mask) -> NDArray[np.float64]:
    """The error power of the samples at `at`, from what seems to have been added to each.

    In a crash it is the mean nearby, as one sample says little. A smooth crash counts for more,
    since its errors do not average out.
    """
    doubts, inside = np.abs(added[at]).astype(np.float64) ** 2, crashes[at]
    if inside.any():
        near = (at[inside] + np.arange(-4, 5)[:, None]).clip(0, len(added) - 1)
        around = added[near].astype(np.complex128)
        energy = (np.abs(around) ** 2).sum(0) + 1e-300
        smoothness = np.abs((around[1:] * around[:-1].conj()).sum(0)) / energy
        doubts[inside] = energy / crashes[near].sum(0) * (1 + 32 * smoothness**6)
    return doubts


def subtract_impulses(iq: IQ, missing: Mask) -> None:
    """In place; the missing samples, which must hold zeros, are filled too.

    A doubtful sample is not thrown away: it is weighed by the power that was added to it, which
    is estimated in turn. So a weak impulse costs little of the signal, and a false alarm less.
    """
    received, added, envelope = iq.copy(), np.zeros_like(iq), Envelope(iq)
    doubtful, spared = envelope.spikes, missing | envelope.bursts
    iq[doubtful] = 0
    if missing.any():
        fill_gaps(iq, missing | doubtful)
    floor = _NEGLIGIBLE / _OUTLIER * envelope.level**2
    error = np.inf if doubtful.any() else 0.0
    for _ in range(_MOST_PASSES):
        predictor = Predictor(iq, _ORDER)
        misfits = _misfits(iq, predictor, floor)
        misfits[spared] = 0
        if not misfits.any() and predictor.error >= _SETTLED * error:
            return
        error, doubtful = predictor.error, doubtful | (misfits > 0)
        crashes = _crashes(doubtful)
        at = np.flatnonzero(doubtful | crashes | missing)
        gaps, kept = Gaps(predictor, at, iq), ~missing[at]
        for guess in (misfits[at], 0):
            added[at] = (received[at] - iq[at]) * kept
            doubts = _doubts(added, at, crashes) + guess
            trust = kept * error / np.maximum(doubts, 1e-6 * error)
            iq[at] = gaps.estimates(received[at], trust)
