"""Which frames train, validate and test, and which few of them are the shots."""

import numpy as np
from numpy.typing import NDArray

from ...core.errors import RecordingError
from .frame_set import FrameSet, Split

#: Frames left out between two parts. A RadioML row shares half its samples with each neighbour.
GAP = 1
_SMALLEST = 3 + 2 * GAP


def split(frames: FrameSet) -> Split:
    """8:1:1 within each class and SNR, as three runs in recorded order; or the set's own split."""
    if frames.own_split is not None:
        return frames.own_split
    rank, size = _rank_in_group(frames.classes, frames.snr_db)
    if (size < _SMALLEST).any():
        first = size.argmin()
        snr_db = frames.snr_db[first]
        at, cure = ("", "") if np.isnan(snr_db) else (f" at {snr_db:g} dB", ", round the SNRs")
        raise RecordingError(
            f"{frames.name} has {size[first]} frame(s) of class "
            f"{frames.labels[frames.classes[first]]}{at}, and a split needs {_SMALLEST}. "
            f"Add frames{cure} or leave that class out."
        )
    held = np.maximum((size - 2 * GAP + 5) // 10, 1)
    test = size - held
    validation = test - GAP - held
    return Split(
        np.flatnonzero(rank < validation - GAP),
        np.flatnonzero((rank >= validation) & (rank < test - GAP)),
        np.flatnonzero(rank >= test),
    )


def draw_shots(
    frames: FrameSet, indexes: NDArray[np.integer], shots: int | float, rng: np.random.Generator
) -> NDArray[np.int64]:
    """`shots` of `indexes` for each class and SNR, or all that it has; ascending.

    shots below 1: that share of each class, whatever the SNR, and at least one frame.
    With the same seed, a smaller draw of either sort is a subset of a larger one.
    """
    if not (0 < shots < 1 or (shots >= 1 and float(shots).is_integer())):
        raise RecordingError(
            f"Cannot draw {shots} shots. Give a whole number from 1, or a share between 0 and 1."
        )
    shuffled = rng.permutation(np.unique(np.asarray(indexes, np.int64)))
    snr_db = frames.snr_db[shuffled] if shots >= 1 else np.zeros(len(shuffled), np.float32)
    rank, size = _rank_in_group(frames.classes[shuffled], snr_db)
    wanted = shots if shots >= 1 else np.maximum(np.rint(shots * size), 1)
    return np.sort(shuffled[rank < wanted])


def _rank_in_group(
    classes: NDArray[np.int64], snr_db: NDArray[np.float32]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """For each frame: how many of its class and SNR come before it, and how many there are."""
    levels = np.unique(snr_db)  # one NaN, sorted last
    groups = np.asarray(classes, np.int64) * len(levels) + np.searchsorted(levels, snr_db)
    order = np.argsort(groups, kind="stable")
    starts = np.flatnonzero(np.diff(groups[order], prepend=-1))
    sizes = np.diff(starts, append=len(order))
    rank, size = np.empty_like(order), np.empty_like(order)
    rank[order] = np.arange(len(order)) - np.repeat(starts, sizes)
    size[order] = np.repeat(sizes, sizes)
    return rank, size
