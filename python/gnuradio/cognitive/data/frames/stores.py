"""Tell from its first bytes what format a file has, and list the arrays in it."""

import math
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import loadmat, whosmat

from ...core.errors import RecordingError
from ..recording import file_size, is_file, reading
from ..unpacking import check_growth, checked_zip
from .hdf5 import open_hdf5
from .parsing import Store, parsing
from .pickles import open_pickle

_HDF5 = b"\x89HDF\r\n\x1a\n"
_MATLAB_HEADER = 512
_COMPRESSED = (b"BZh", b"\x1f\x8b", b"\xfd7zXZ", b"7z\xbc\xaf", b"\x28\xb5\x2f\xfd", b"Rar!")
_PICKLE = (b"\x80", b"(", b"}", b"c")


def open_store(path: Path) -> Store:
    """From HDF5, MATLAB, .npz or a pickle. RadioML's pickles end in .pkl, .dat and .01A."""
    head = _head(path)
    if _HDF5 in (head[: len(_HDF5)], head[_MATLAB_HEADER:]):
        return open_hdf5(path)
    if head.startswith(_COMPRESSED) or path.suffix.lower() in (".zip", ".tar"):
        raise RecordingError(f"{path} is an archive. Unpack it and pass the data set inside.")
    with parsing(path):
        if head.startswith(b"PK"):
            return _open_npz(path)
        if head.startswith(b"MATLAB"):
            return _open_mat(path)
    if head.startswith(_PICKLE):
        return open_pickle(path)
    raise RecordingError(
        f"{path} is not a set of labelled frames. Pass a pickle, an HDF5, .mat or .npz file, "
        "a *_data.npy file, or the folder of a data set."
    )


def map_npy(path: Path) -> Any:
    """A .npy file, memory-mapped."""
    _head(path)
    with parsing(path):
        return np.lib.format.open_memmap(path, mode="r")


def _head(path: Path) -> bytes:
    if not is_file(path):
        raise RecordingError(f"{path} is missing, or is not a file. Check the path.")
    with reading(path) as file:
        head = file.read(_MATLAB_HEADER + len(_HDF5))
    if not head:
        raise RecordingError(f"{path} is empty. Download or save it again.")
    return head


def _open_mat(path: Path) -> Store:
    def load(key: str, shape: tuple[int, ...]) -> Any:
        check_growth(file_size(path), 8 * math.prod(shape))
        return np.asarray(loadmat(str(path), appendmat=False, variable_names=[key])[key])

    return {key: partial(load, key, shape) for key, shape, _ in whosmat(str(path), appendmat=False)}


def _open_npz(path: Path) -> Store:
    def load(key: str) -> Any:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            return np.asarray(archive[key])

    with path.open("rb") as file, np.load(checked_zip(file), allow_pickle=False) as archive:
        return {key: partial(load, key) for key in archive.files}
