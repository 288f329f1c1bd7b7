"""The RadioML sets: a pickle keyed by modulation and SNR, one .npz a class, or 2018's HDF5."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...core.errors import RecordingError
from .blocks import Block, Reader
from .columns import name_classes, read_labels, read_numbers
from .frame_set import FrameSet
from .parsing import Store, fetch
from .stores import open_store

#: The columns of 2018.01a's Y. The classes.txt that comes with it is in the wrong order.
CLASSES_2018 = (
    *("OOK", "4ASK", "8ASK", "BPSK", "QPSK", "8PSK", "16PSK", "32PSK"),
    *("16APSK", "32APSK", "64APSK", "128APSK", "16QAM", "32QAM", "64QAM", "128QAM", "256QAM"),
    *("AM-SSB-WC", "AM-SSB-SC", "AM-DSB-WC", "AM-DSB-SC", "FM", "GMSK", "OQPSK"),
)


def is_keyed_by_class(store: Store) -> bool:
    """Whether every key is (modulation, SNR)."""
    return bool(store) and all(
        isinstance(key, tuple)
        and len(key) == 2
        and isinstance(key[0], str)
        and isinstance(key[1], int | float)
        and abs(key[1]) < 1e6
        for key in store
    )


def open_keyed(path: Path, store: Store) -> FrameSet:
    """From a dict of (modulation, SNR) to (frames, 2, samples)."""
    keys = sorted(store)
    blocks = [Block(path, fetch(path, store, key), "nct") for key in keys]
    counts, read = [block.count for block in blocks], Reader(blocks)
    labels, classes = name_classes(np.array([label for label, _ in keys], object))
    snr_db = np.array([snr_db for _, snr_db in keys], np.float32).repeat(counts)
    name = _name(path.name) or path.stem
    return FrameSet(
        name, "radioml", labels, read.length, classes.repeat(counts), snr_db, None, read
    )


def is_2018(path: Path, store: Store) -> bool:
    """Whether it has X, Y and Z, with a column of Y for each class of 2018.01a."""
    if not {"X", "Y", "Z"} <= store.keys():
        return False
    return bool(fetch(path, store, "Y").shape[1:] == (len(CLASSES_2018),))


def open_2018(path: Path, store: Store) -> FrameSet:
    """From X (frames, samples, 2), one-hot Y (frames, 24) and the SNRs in Z (frames, 1)."""
    one_hot = fetch(path, store, "Y")
    count = one_hot.shape[0]
    read = Reader([Block(path, fetch(path, store, "X"), count=count, axes="ntc")])
    classes = read_labels(path, one_hot, count)
    snr_db = read_numbers(path, fetch(path, store, "Z"), count)
    name = "RadioML 2018.01a"
    return FrameSet(name, "radioml", CLASSES_2018, read.length, classes, snr_db, None, read)


def open_class_files(folder: Path, paths: Sequence[Path]) -> FrameSet:
    """From files named for their class, with iq (frames, 2, samples), snr and row."""
    blocks, snrs = [], []
    for path in paths:
        store = open_store(path)
        if not {"iq", "snr", "row"} <= store.keys():
            raise RecordingError(
                f"{path} lacks iq, snr or row, so it is not one class of a RadioML set. "
                "Move it out of the folder or, if it is a whole data set, pass the file itself."
            )
        iq = fetch(path, store, "iq")
        count = Block(path, iq, "nct").count
        snr_db = read_numbers(path, fetch(path, store, "snr"), count)
        order = np.lexsort((read_numbers(path, fetch(path, store, "row"), count, "row"), snr_db))
        blocks.append(Block(path, iq.reshape(count, 2, -1)[order], "nct"))
        snrs.append(snr_db[order])
    labels, read = tuple(path.stem for path in paths), Reader(blocks)
    classes = np.arange(len(paths)).repeat([block.count for block in blocks])
    name = folder.resolve().name
    return FrameSet(
        _name(name) or name, "radioml", labels, read.length, classes, np.hstack(snrs), None, read
    )


def _name(file_name: str) -> str | None:
    if match := re.search(r"2016[._-]?(10a|10b|04c)", file_name.lower()):
        return f"RadioML 2016.{match[1].replace('c', 'C')}"
    return "RML22" if re.search(r"rml(20)?22", file_name.lower()) else None
