"""Raw IQ: samples and nothing else, as a file sink, hackrf_transfer or rtl_sdr writes them."""

import logging
from pathlib import Path

import numpy as np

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
    if len(iq) < 256:
        return False
    datatype.decode(np.frombuffer(head, np.uint8, len(iq) * datatype.sample_bytes), iq)
    values = iq.view(np.float32)
    if datatype.kind == "f":
        exponents = np.frexp(values[np.isfinite(values)])[1]
        return bool(np.count_nonzero(np.abs(exponents) > 50) > len(values) / 5)
    sizes = np.abs(values)
    by_place = sizes[: len(sizes) // 4 * 4].reshape(-1, 4)
    # The parts of a wider number differ in size, or in how much they vary, unlike I and Q.
    for measure in by_place.mean(0), by_place.std(0):
        if measure[[0, 2]].min() > 4 * measure[[1, 3]].max() > 0:
            return True
    # With the wrong sign, the quiet samples lie at full scale. Clipped ones have only two values.
    return bool(np.mean((sizes > 0.75) & (sizes < 0.99)) > 0.5)
