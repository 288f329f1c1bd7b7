"""Tell from its first bytes what format a file has, and list the arrays in it."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..recording import reading
from .parsing import Store, parsing


def open_store(path: Path) -> Store:
    with reading(path), parsing(path):
        return _open_npz(path)


def _open_npz(path: Path) -> Store:
    def load(key: str) -> Any:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            return np.asarray(archive[key])

    with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
        return {key: partial(load, key) for key in archive.files}
