"""Anyone's labelled frames, ADS-B's among them: one array of data, one of labels, maybe SNRs."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core.errors import RecordingError
from ..recording import is_file
from .blocks import Block, Reader
from .columns import name_classes, read_labels, read_numbers
from .frame_set import FrameSet, Split
from .parsing import Store, fetch
from .stores import map_npy

PARTS = ("train", "val", "test")
DATA_SUFFIX, LABEL_SUFFIX = "_data.npy", "_label.npy"


@dataclass(frozen=True)
class _Part:
    block: Block
    labels: NDArray[Any]
    snr_db: NDArray[np.float32]


def open_named(
    path: Path, store: Store, data_key: str | None, label_key: str | None, axes: str | None
) -> FrameSet:
    """From the arrays of one file."""
    data = fetch(path, store, data_key or "data", "Name the frames with --data-key.")
    labels = fetch(path, store, label_key or "label", "Name the labels with --label-key.")
    snr_db = fetch(path, store, "snr") if "snr" in store else None
    return _join(path.stem, [_part(path, data, labels, snr_db, axes)])


def open_pair(path: Path, axes: str | None) -> FrameSet:
    """From NAME_data.npy and NAME_label.npy, given either, and NAME_snr.npy if it is there."""
    name = path.name.rpartition("_")[0]
    return _join(name or path.stem, [_npy_part(path.parent, f"{name}_", axes)])


def open_parts(folder: Path, axes: str | None) -> FrameSet:
    """From {train,val,test}/{data,label,snr}.npy, keeping that split."""
    train = _npy_part(folder / PARTS[0], "", axes)
    parts = [train, *(_npy_part(folder / name, "", train.block.axes) for name in PARTS[1:])]
    if len({part.labels.dtype.kind for part in parts}) > 1:
        raise RecordingError(
            f"{folder} has text labels in one part and numbers in another. Use one sort in all."
        )
    ends = np.cumsum([part.block.count for part in parts])
    return _join(folder.resolve().name, parts, Split(*np.split(np.arange(ends[-1]), ends[:-1])))


def _npy_part(folder: Path, prefix: str, axes: str | None) -> _Part:
    data, labels, snr = (folder / f"{prefix}{name}.npy" for name in ("data", "label", "snr"))
    return _part(data, map_npy(data), map_npy(labels), map_npy(snr) if is_file(snr) else None, axes)


def _part(path: Path, data: Any, labels: Any, snr_db: Any, axes: str | None) -> _Part:
    # The labels' length tells which axis of the data counts the frames.
    sizes = sorted(labels.shape, key=lambda size: (size > 1 and size in data.shape, size))
    block = Block(path, data, axes, None if axes else (sizes or [1])[-1])
    return _Part(
        block, read_labels(path, labels, block.count), read_numbers(path, snr_db, block.count)
    )


def _join(name: str, parts: Sequence[_Part], own_split: Split | None = None) -> FrameSet:
    read = Reader([part.block for part in parts])
    labels, classes = name_classes(np.concatenate([part.labels for part in parts]))
    snr_db = np.concatenate([part.snr_db for part in parts])
    return FrameSet(name, "arrays", labels, read.length, classes, snr_db, None, read, own_split)
