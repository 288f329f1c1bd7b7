"""Stored arrays of frames, in any axis order and number type, read as rows of complex64."""

from collections.abc import Sequence
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core.errors import RecordingError
from .parsing import parsing

_BATCH = 256  # HDF5 takes quadratic time to select scattered rows


class Block:
    """The frames in one array, which may be in memory, memory-mapped or in an HDF5 file.

    axes: a letter for each axis: n for frames, t for time and, unless it is complex, c for I and Q.
    Spare axes of size 1 take no letter. count: the frames expected. One of the two is needed.
    """

    def __init__(
        self, path: Path, stored: Any, axes: str | None = None, count: int | None = None
    ) -> None:
        self.path, self._stored = path, stored
        letters = _letters(path, stored.dtype)
        self._kept = list(range(len(stored.shape)))
        for axis in reversed(range(len(stored.shape))):
            if stored.shape[axis] == 1 and len(self._kept) > len(letters):
                self._kept.remove(axis)
        shape = [stored.shape[axis] for axis in self._kept]
        self.axes = _choose_axes(path, shape, letters, axes, count)
        self.count, self.length = (shape[self.axes.index(letter)] for letter in "nt")
        if isinstance(stored, np.ndarray) and not isinstance(stored, np.memmap):
            self._check(stored)

    def read(self, rows: NDArray[np.int64]) -> NDArray[np.complex64]:
        """rows: ascending, without repeats."""
        before = (slice(None),) * self._kept[self.axes.index("n")]
        with parsing(self.path):
            part = np.asarray(self._stored[(*before, rows)])
        part = part.reshape([part.shape[axis] for axis in self._kept])
        part = part.transpose([self.axes.index(letter) for letter in "cnt" if letter in self.axes])
        iq = np.empty((len(rows), self.length), np.complex64)
        with np.errstate(over="ignore", invalid="ignore"):
            if part.dtype.names:
                iq.real, iq.imag = part["real"], part["imag"]
            elif "c" in self.axes:
                iq.real, iq.imag = part
            else:
                iq[:] = part
        self._check(iq)
        return iq

    def _check(self, samples: NDArray[Any]) -> None:
        parts = [samples[name] for name in samples.dtype.names or ()] or [samples]
        if not all(np.isfinite(part).all() for part in parts):
            raise RecordingError(
                f"{self.path} holds NaN or infinite samples. Remove those frames, or download it "
                "again."
            )


class Reader:
    """Blocks end to end, as `FrameSet.read`."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self._blocks = blocks
        self._starts = np.cumsum([0, *(block.count for block in blocks)])
        self.length = blocks[0].length
        for block in blocks:
            if block.length != self.length:
                raise RecordingError(
                    f"{block.path} has frames of {block.length} samples, in a set that starts with "
                    f"frames of {self.length}. Cut them all to one length."
                )

    def __call__(self, indexes: NDArray[np.integer]) -> NDArray[np.complex64]:
        wanted, back = np.unique(indexes, return_inverse=True)
        total = self._starts[-1]
        if len(wanted) and (wanted.dtype.kind not in "iu" or wanted[0] < 0 or wanted[-1] >= total):
            raise IndexError(f"indexes must be integers from 0 to {total - 1}")
        wanted = wanted.astype(np.int64)
        iq = np.empty((len(wanted), self.length), np.complex64)
        cuts = np.searchsorted(wanted, self._starts)
        for number in np.flatnonzero(np.diff(cuts)):
            for start in range(cuts[number], cuts[number + 1], _BATCH):
                batch = slice(start, min(start + _BATCH, cuts[number + 1]))
                iq[batch] = self._blocks[number].read(wanted[batch] - self._starts[number])
        return iq[back]


def _letters(path: Path, dtype: np.dtype[Any]) -> str:
    if dtype.kind in "fiu":
        return "nct"
    matlab_complex = dtype.names == ("real", "imag") and {dtype[0].kind, dtype[1].kind} <= {*"fiu"}
    if dtype.kind == "c" or matlab_complex:
        return "nt"
    raise RecordingError(
        f"The frames in {path} are of type {dtype}, not numbers. "
        "Save them as one array of real or complex numbers."
    )


def _choose_axes(
    path: Path, shape: list[int], letters: str, axes: str | None, count: int | None
) -> str:
    has = f"{path} has {'real' if 'c' in letters else 'complex'} frames of shape {tuple(shape)}"
    if 0 in shape:
        raise RecordingError(f"{has}, so it holds no samples. Save it again with its frames.")
    orders = [
        "".join(order)
        for order in permutations(letters)
        if len(shape) == len(order) and ("c" not in order or shape[order.index("c")] == 2)
    ]
    if not orders:
        raise RecordingError(
            f"{has}. Save real ones as (frames, 2, samples), or complex ones as (frames, samples)."
        )
    if axes is not None and axes not in orders:
        raise RecordingError(
            f"{has}, which cannot have the axes {axes!r} (n: frames, c: I and Q, t: time). "
            f"Only {' or '.join(orders)} fits; correct --axes, or save the frames in that order."
        )
    fitting = [o for o in orders if axes in (None, o) and count in (None, shape[o.index("n")])]
    if not fitting:
        raise RecordingError(f"{has}, but {count} labels. Give one label for each frame.")
    if len(fitting) > 1:
        raise RecordingError(
            f"{has}, so its axis order is ambiguous. Give --axes {' or --axes '.join(fitting)} "
            "(n: frames, c: I and Q, t: time)."
        )
    return fitting[0]
