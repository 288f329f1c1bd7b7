"""Two-channel WAV as IQ: left is I, right is Q.

The header is read here because `wave` knows neither floats nor RF64, `scipy.io.wavfile` loads
24-bit files whole, and libsndfile does not tell where the samples start.
"""

import logging
import re
import struct
from pathlib import Path
from typing import BinaryIO, NamedTuple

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

logger = logging.getLogger(__name__)

_PCM, _FLOAT, _EXTENSIBLE = 1, 3, 0xFFFE
_DATATYPES = {  # by format tag and bytes in a frame
    (_PCM, 2): Datatype("u", 8),
    (_PCM, 4): Datatype("i", 16),
    (_PCM, 6): Datatype("i", 24),
    (_PCM, 8): Datatype("i", 32),
    (_FLOAT, 8): Datatype("f", 32),
    (_FLOAT, 16): Datatype("f", 64),
}
_UNKNOWN_SIZE = 0xFFFFFFFF
_MAX_CHUNKS = 1000
_MAGIC = re.compile(rb"(?:RIFF|RF64|BW64)....WAVE", re.DOTALL)
_CHUNK = re.compile(rb"\0?[\w ]{4}(....)", re.DOTALL)


class Header(NamedTuple):
    """In bytes: where the samples start, and where it says that they and the file end."""

    datatype: Datatype
    rate: float
    start: int
    end: int
    file_end: int


def is_wav(head: bytes) -> bool:
    return bool(_MAGIC.match(head))


def open_wav(path: Path, rate: float | None, format: str | None) -> Recording:
    """Open a RIFF, RF64 or BW64 file."""
    size = file_size(path)
    with reading(path) as file:
        header = read_header(path, file, rate, format)
        end = _samples_end(file, header, size)
    samples = whole_samples(path, (end or size) - header.start, header.datatype)
    if not end:
        logger.warning("%s was not finished; reading the %d samples that it has.", path, samples)
    storage = Storage(path.absolute(), header.datatype, (header.start,))
    return Recording(path, header.rate, samples, (path,), (Segment(0, samples),), (), storage)


def _samples_end(file: BinaryIO, header: Header, size: int) -> int | None:
    """None if the header is out of date, as a recorder that is killed leaves it."""
    end = header.end
    if end - header.start == _UNKNOWN_SIZE:  # streamed
        return size
    if end > size:
        return None
    end += (size - end) >> 32 << 32  # a 32-bit size has wrapped around
    if size == end or (size == header.file_end and end > header.start):
        return end
    file.seek(end)
    after = file.read(9)
    chunk = _CHUNK.match(after)
    fits = chunk and end + chunk.end() + int.from_bytes(chunk[1], "little") <= size
    return end if fits or after.startswith((b"ID3", b"TAG")) else None


def read_header(path: Path, file: BinaryIO, rate: float | None, format: str | None) -> Header:
    """rate: wins over the header's. format: serves where the header was left blank."""
    try:
        chunks, riff_size, size = _leading_chunks(file)
        tag, channels, own_rate, _, frame_bytes = struct.unpack_from("<HHIIH", chunks[b"fmt "])
        if tag == _EXTENSIBLE:
            (tag,) = struct.unpack_from("<H", chunks[b"fmt "], 24)
        if b"ds64" in chunks and size == _UNKNOWN_SIZE:
            riff_size, size = struct.unpack_from("<QQ", chunks[b"ds64"])
    except (struct.error, KeyError, ValueError) as error:
        raise RecordingError(
            f"{path} has no complete WAV header. Copy it again; if it is raw IQ, "
            "rename it to end in .iq and add --format and --rate."
        ) from error
    datatype = _datatype(path, tag, channels, frame_bytes, format)
    if not (rate := rate or float(own_rate)):
        raise missing_rate(path)
    return Header(datatype, rate, file.tell(), file.tell() + size, riff_size + 8)


def _datatype(
    path: Path, tag: int, channels: int, frame_bytes: int, format: str | None
) -> Datatype:
    if not channels:  # airspy_rx fills them in as it exits
        if datatype := Datatype.parse(format or ""):
            return datatype
        raise NeedsOptionsError(
            f"The header of {path} was never filled in.", "Add --format and --rate."
        )
    if channels != 2:
        raise RecordingError(
            f"{path} {'is mono' if channels == 1 else f'has {channels} channels'}, so it is not "
            "IQ. Record the baseband, with I and Q as two channels."
        )
    if (tag, frame_bytes) not in _DATATYPES:
        raise RecordingError(
            f"{path} uses WAV encoding {tag} with {frame_bytes} bytes a frame. "
            "Save it as 8, 16, 24 or 32-bit PCM, or as float."
        )
    return _DATATYPES[tag, frame_bytes]


def _leading_chunks(file: BinaryIO) -> tuple[dict[bytes, bytes], int, int]:
    """The start of each, and the stated sizes of the file and of the samples, which come next."""
    if not is_wav(head := file.read(12)):
        raise ValueError("not WAV")
    chunks: dict[bytes, bytes] = {}
    for _ in range(_MAX_CHUNKS):
        name, size = struct.unpack("<4sI", file.read(8))
        if name == b"data":
            return chunks, int.from_bytes(head[4:8], "little"), size
        offset = file.tell()
        chunks[name] = file.read(min(size, 40))
        file.seek(offset + size + size % 2)
    raise ValueError("no data chunk")
