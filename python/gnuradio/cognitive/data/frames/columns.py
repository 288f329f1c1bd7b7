"""One value for each frame: labels, whether numbers, text or one-hot rows, and SNRs."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core.errors import RecordingError
from .parsing import parsing

_BATCH = 1 << 15


def read_labels(path: Path, stored: Any, count: int) -> NDArray[Any]:
    """(count,) of int64 or str. A one-hot row gives its column's number."""
    shape = stored.shape
    if np.prod(shape) != count and len(shape) == 2 and count in shape:
        return _one_hot(path, stored, shape.index(count))
    values = _column(path, stored, count, "label")
    with parsing(path):
        if values.dtype.kind == "O":  # a MATLAB cell array, or HDF5 text
            values = np.array([np.asarray(value).item() for value in values])
        if values.dtype.kind == "S":
            values = np.char.decode(values)
        if values.dtype.kind == "U":
            values.astype(values.dtype.newbyteorder("<")).tobytes().decode("utf-32-le")  # or raise
            return np.char.strip(values)
    if values.dtype.kind in "biuf":
        with np.errstate(invalid="ignore"):
            whole = values.astype(np.int64)
        if (whole == values).all():
            return whole
    raise RecordingError(
        f"The labels in {path} are not all whole numbers or text. Correct them, or name another "
        "array with --label-key."
    )


def name_classes(values: NDArray[Any]) -> tuple[tuple[str, ...], NDArray[np.int64]]:
    """(labels, classes): the distinct values in ascending order, and each frame's place there."""
    distinct = np.unique(values)
    return tuple(map(str, distinct)), np.searchsorted(distinct, values)


def read_numbers(path: Path, stored: Any, count: int, what: str = "SNR") -> NDArray[np.float32]:
    """(count,); all NaN if `stored` is None."""
    if stored is None:
        return np.full(count, np.nan, np.float32)
    values = _column(path, stored, count, what)
    if values.dtype.kind not in "iuf":
        raise RecordingError(f"The {what}s in {path} are not real numbers. Save them as such.")
    return values.astype(np.float32)


def _column(path: Path, stored: Any, count: int, what: str) -> NDArray[Any]:
    if not np.prod(stored.shape) == max(stored.shape, default=1) == count:
        raise RecordingError(
            f"{path} has {what}s of shape {stored.shape} for {count} frames. "
            f"Give one {what} for each frame."
        )
    with parsing(path):
        return np.asarray(stored[...]).reshape(count)


def _one_hot(path: Path, stored: Any, axis: int) -> NDArray[np.int64]:
    columns = []
    for start in range(0, stored.shape[axis], _BATCH):
        batch = slice(start, start + _BATCH)
        with parsing(path):
            rows = np.asarray(stored[:, batch].T if axis else stored[batch])
        if rows.dtype.kind not in "biuf" or not (
            (np.count_nonzero(rows, axis=1) == 1).all() and (rows.max(axis=1) == 1).all()
        ):
            raise RecordingError(
                f"The labels in {path} have shape {stored.shape} but are not one-hot. "
                "Give each frame one number, one name, or a row with a single 1."
            )
        columns.append(rows.argmax(axis=1))
    return np.concatenate(columns)
