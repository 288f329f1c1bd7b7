"""Tell which layout a data set has, and open it."""

import os
from pathlib import Path

from ...core.errors import RecordingError
from ..recording import is_file
from . import arrays, oracle, radioml
from .frame_set import FrameSet
from .parsing import list_files
from .stores import open_store


def open_frames(
    path: str | Path,
    *,
    data_key: str | None = None,
    label_key: str | None = None,
    axes: str | None = None,
) -> FrameSet:
    """Open a RadioML set, ORACLE's folder, or any array of frames with an array of labels.

    The options serve that last sort, and the others ignore them. data_key, label_key: the arrays'
    names, if not "data" and "label". axes: the order of the frames' axes, such as "nct": n for
    frames, t for time and, unless they are complex, c for I and Q.
    """
    path = Path(path)
    if os.path.isdir(path):  # noqa: PTH112
        return _open_folder(path, axes)
    if path.name.endswith((arrays.DATA_SUFFIX, arrays.LABEL_SUFFIX)):
        return arrays.open_pair(path, axes)
    store = open_store(path)
    if radioml.is_keyed_by_class(store):
        return radioml.open_keyed(path, store)
    if radioml.is_2018(path, store):
        return radioml.open_2018(path, store)
    return arrays.open_named(path, store, data_key, label_key, axes)


def _open_folder(folder: Path, axes: str | None) -> FrameSet:
    if any(is_file(folder / part / "data.npy") for part in arrays.PARTS):
        return arrays.open_parts(folder, axes)
    if paths := oracle.find_runs(folder):
        return oracle.open_runs(paths)
    if paths := list_files(folder, f"*{arrays.DATA_SUFFIX}"):
        if len(paths) > 1:
            raise RecordingError(f"{folder} has {len(paths)} *_data.npy files. Pass one of them.")
        return arrays.open_pair(paths[0], axes)
    if paths := list_files(folder, "*.npz"):
        return radioml.open_class_files(folder, paths)
    raise RecordingError(
        f"{folder} has no train/data.npy, *_data.npy, .npz file for each class or ORACLE "
        "recordings. Pass a folder that does, or the data set's own file."
    )
