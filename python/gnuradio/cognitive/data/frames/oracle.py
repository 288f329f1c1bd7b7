"""The ORACLE recordings of 16 Wi-Fi transmitters, cut into frames and labelled by serial number.

They predate SigMF 1.0: the metadata is wrapped in "_metadata", and says cf32 of complex128.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...core.errors import RecordingError
from ..recording import file_size, is_file, reading
from ..sigmf_limits import parse_metadata
from ..units import is_rate
from .blocks import Block, Reader
from .columns import name_classes
from .frame_set import FrameSet
from .parsing import list_files, parsing

LENGTH = 128

_NAME = re.compile(r"WiFi_air_X310_([^_]+)_(\d+)ft_run(\d+)\.sigmf-data")
_PROBE = 4096


def find_runs(folder: Path) -> list[Path]:
    """The recordings in a folder or else, as the paper uses, in its 2ft; each radio's in order."""
    paths = list_files(folder, "*.sigmf-data") or list_files(folder, "2ft/*.sigmf-data")
    order = {p: (m[1], int(m[2]), int(m[3])) for p in paths if (m := _NAME.fullmatch(p.name))}
    return sorted(order, key=order.__getitem__)


def open_runs(paths: Sequence[Path]) -> FrameSet:
    """Frames do not overlap, and a recording's last few samples are dropped."""
    blocks, rates = zip(*map(_open_run, paths), strict=True)
    if len(set(rates)) > 1:
        raise RecordingError(
            f"The recordings in {paths[0].parent} state different sample rates. Keep those of one."
        )
    labels, radios = name_classes(np.array([path.name.split("_")[3] for path in paths]))
    classes = radios.repeat([block.count for block in blocks])
    snr_db = np.full(len(classes), np.nan, np.float32)
    return FrameSet("ORACLE", "oracle", labels, LENGTH, classes, snr_db, rates[0], Reader(blocks))


def _open_run(path: Path) -> tuple[Block, float | None]:
    datatype, rate = _metadata(path.with_suffix(".sigmf-meta"))
    size = file_size(path) if is_file(path) else 0
    dtype = np.dtype("<c8" if datatype == "cf32" and size >= 8 and _is_cf32(path) else "<c16")
    count = size // dtype.itemsize // LENGTH
    if not count or size % dtype.itemsize:
        raise RecordingError(
            f"{path} has {size} bytes, which is not {LENGTH} or more whole {dtype} samples. "
            "Download it again, or move it out of the data set."
        )
    with parsing(path):
        return Block(path, np.memmap(path, dtype, "r", shape=(count, LENGTH)), "nt"), rate


def _metadata(path: Path) -> tuple[str, float | None]:
    """(datatype, sample rate)."""
    if not is_file(path):
        raise RecordingError(f"{path} is missing. Put it back beside its samples.")
    with reading(path) as file, parsing(path):
        root = parse_metadata(path, file, file_size(path))
        fields: dict[str, Any] = root.get("_metadata", root)["global"]
        datatype = str(fields.get("core:datatype")).removesuffix("_le")
        stated = fields.get("core:sample_rate")
        rate = None if stated is None else float(stated)
    if datatype not in ("cf32", "cf64") or not (rate is None or is_rate(rate)):
        raise RecordingError(
            f"{path} states {datatype[:20]!r} samples at a rate of {rate}, where ORACLE has cf32 "
            "or cf64 and a rate above 0. Download it again."
        )
    return datatype, rate


def _is_cf32(path: Path) -> bool:
    """Whether, read as cf32, I and Q have like power.

    Read so, complex128 puts the low bits of each mantissa in I: they make huge numbers, NaN or,
    if the values came from float32, words whose low 29 bits are 0.
    """
    with parsing(path):
        words = np.memmap(path, "<u4", "r", shape=(file_size(path) // 8, 2))
    middle = len(words) // 2
    probe = np.concatenate([words[:_PROBE], words[middle : middle + _PROBE]])
    with np.errstate(invalid="ignore"):
        i, q = np.nansum(probe.view("<f4").astype(np.float64) ** 2, axis=0)
    return bool((probe[:, 0] % (1 << 29)).any() and q / 100 < i < q * 100)
