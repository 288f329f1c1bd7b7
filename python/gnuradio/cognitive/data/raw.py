"""Raw IQ: samples and nothing else, as a file sink, hackrf_transfer or rtl_sdr writes them."""

import logging
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..core.errors import RecordingError
from .datatypes import Datatype
from .recording import (
    NeedsOptionsError,
    Recording,
    Segment,
    Storage,
    file_size,
    missing_rate,
    reading,
    whole_samples,
)
from .units import FORMAT_NAMES

logger = logging.getLogger(__name__)

EXTENSIONS = {f".{name}": format for name, format in FORMAT_NAMES.items()}
HEAD_BYTES = 1 << 16

_WRITERS = (
    "cf32 from GNU Radio's file sink, ci16 from rx_samples_to_file, ci8 from hackrf_transfer, "
    "cu8 from rtl_sdr"
)


def open_raw(path: Path, rate: float | None, format: str | None) -> Recording:
    """Open little-endian interleaved I and Q."""
    with reading(path) as file:
        head = file.read(HEAD_BYTES)
    if not head:
        raise RecordingError(f"{path} is empty. Record or copy it again.")
    datatype, rate = describe_raw(path, head, rate, format)
    samples = whole_samples(path, file_size(path), datatype)
    storage = Storage(path.absolute(), datatype, (0,))
    return Recording(path, rate, samples, (path,), (Segment(0, samples),), (), storage)


def describe_raw(
    path: Path, head: bytes, rate: float | None, format: str | None
) -> tuple[Datatype, float]:
    """The datatype and rate of samples that begin with `head`."""
    datatype = Datatype.parse(format or EXTENSIONS.get(path.suffix.lower(), ""))
    if datatype is None:
        raise NeedsOptionsError(
            f"{path} is taken as raw IQ, but its name does not say how samples are stored.",
            f"Add {'--rate and ' * (rate is None)}--format: {_WRITERS}.",
        )
    if rate is None:
        raise missing_rate(path)
    if _is_misread(head, datatype):
        logger.warning(
            "%s does not look like %s. Check --format: %s.", path, datatype.format, _WRITERS
        )
    return datatype, rate


def _is_misread(head: bytes, datatype: Datatype) -> bool:
    """Whether these bytes, read so, give values that no receiver does."""
    iq = np.empty(len(head) // datatype.sample_bytes, np.complex64)
    if len(iq) < 2048:
        return False
    datatype.decode(np.frombuffer(head, np.uint8, len(iq) * datatype.sample_bytes), iq)
    values = iq.view(np.float32)
    if datatype.kind == "f":
        exponents = np.frexp(values[np.isfinite(values)])[1]
        return bool(np.count_nonzero(np.abs(exponents) > 50) > len(values) / 5)
    if np.median(np.abs(values)) > 0.85:  # with the wrong sign, quiet samples lie at full scale
        return True
    # I and Q vary alike, but the top bytes of a wider number vary far less than its low ones.
    columns = np.frombuffer(head, np.uint8, len(head) // 8 * 8).reshape(-1, 8).T
    entropies = np.array([_entropy_bits(column) for column in columns])
    return bool(entropies.all() and np.ptp(entropies.reshape(-1, datatype.bits // 8), 0).max() > 2)


def _entropy_bits(values: NDArray[np.uint8]) -> float:
    shares = np.bincount(values) / len(values)
    return float(-shares @ np.log2(np.maximum(shares, 1e-9)))
