"""Tell which layout a data set has, and open it."""

from pathlib import Path

from ...core.errors import RecordingError
from . import radioml
from .frame_set import FrameSet
from .parsing import list_files


def open_frames(
    path: str | Path,
    *,
    data_key: str | None = None,
    label_key: str | None = None,
    axes: str | None = None,
) -> FrameSet:
    """Open a folder of per-class RadioML files."""
    if paths := list_files(Path(path), "*.npz"):
        return radioml.open_class_files(Path(path), paths)
    raise RecordingError(f"{path} holds no .npz files. Pass a folder with one for each class.")
