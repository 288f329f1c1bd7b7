"""The arrays in an HDF5 or MATLAB 7.3 file, read in place and from that file alone."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...core.errors import InstallError, RecordingError
from ..recording import file_size
from .parsing import Store, parsing

_MAX_GROWTH = 2000  # array over file size; deflate stops at 1032


def open_hdf5(path: Path) -> Store:
    """An array in a group is called "group/name". The file stays open while one is in use."""
    try:
        import h5py
    except ImportError as error:
        raise InstallError(
            f"{path} is an HDF5 file, and h5py cannot be imported ({error}). "
            "Run `pip install '.[radiollm]'` in the source folder."
        ) from error
    with parsing(path):
        file = h5py.File(path, "r")
        if not all(
            isinstance(file.get(n, getlink=True), h5py.HardLink | h5py.SoftLink) for n in file
        ):
            raise _elsewhere(path)
        names: list[str] = []
        file.visit(names.append)  # follows no soft or external link
        return {
            name: partial(_load, path, file, name)
            for name in names
            if not name.startswith("#") and file.get(name, getclass=True) is h5py.Dataset
        }


def _load(path: Path, file: Any, name: str) -> Any:
    array = _checked(path, file[name])
    kind = array.attrs.get("MATLAB_class")
    if kind == b"cell":
        return np.array([_cell(_checked(path, file[cell])) for cell in array[...].flat])
    return _text(array) if kind == b"char" else array


def _cell(array: Any) -> Any:
    return (_text(array) if array.attrs.get("MATLAB_class") == b"char" else array[...]).item()


def _text(array: Any) -> Any:
    """MATLAB keeps each string as a column of character codes."""
    return np.array(["".join(map(chr, column)) for column in array[...].T])


def _checked(path: Path, array: Any) -> Any:
    if array.is_virtual or array.external:
        raise _elsewhere(path)
    if array.shape is None or array.nbytes > _MAX_GROWTH * file_size(path):
        raise RecordingError(
            f"{path} is too small to hold {array.name!r}, of shape {array.shape}, which was "
            "probably never written. Download or save it again."
        )
    return array


def _elsewhere(path: Path) -> RecordingError:
    return RecordingError(
        f"{path} points to data in other files, which are never read. "
        "Copy the arrays themselves into one file."
    )
