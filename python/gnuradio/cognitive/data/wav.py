"""Two-channel WAV as IQ: left is I, right is Q.

The header is read here because `wave` knows neither floats nor RF64, and `scipy.io.wavfile`
loads 24-bit files whole.
"""

import logging
import struct
from pathlib import Path
from typing import BinaryIO

from ..core.errors import RecordingError
from .datatypes import Datatype
from .recording import Recording, Segment, Storage, file_size, missing_rate, reading, whole_samples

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


def open_wav(path: Path, rate: float | None) -> Recording:
    """Open a RIFF, RF64 or BW64 file."""
    try:
        with reading(path) as file:
            chunks, riff_end, offset, size = _read_header(file)
        tag, channels, own_rate, _, frame_bytes = struct.unpack_from("<HHIIH", chunks[b"fmt "])
        if tag == _EXTENSIBLE:
            (tag,) = struct.unpack_from("<H", chunks[b"fmt "], 24)
        available = file_size(path) - offset
        if b"ds64" in chunks and size == _UNKNOWN_SIZE:
            (size,) = struct.unpack_from("<Q", chunks[b"ds64"], 8)
        elif size == _UNKNOWN_SIZE or available > _UNKNOWN_SIZE:
            size = available  # streamed, or too long for the 32-bit field
    except (struct.error, KeyError, ValueError) as error:
        raise RecordingError(
            f"{path} has no complete WAV header. Copy it again; if it is raw IQ, "
            "rename it to end in .iq and add --format and --rate."
        ) from error
    if channels != 2:
        raise RecordingError(
            f"{path} {'is mono' if channels == 1 else f'has {channels} channels'}, so it is not "
            "IQ. Record the baseband, with I and Q as two channels."
        )
    datatype = _DATATYPES.get((tag, frame_bytes))
    if datatype is None:
        raise RecordingError(
            f"{path} uses WAV encoding {tag} with {frame_bytes} bytes a frame. "
            "Save it as 8, 16, 24 or 32-bit PCM, or as float."
        )
    if not (rate := rate or float(own_rate)):
        raise missing_rate(path)
    # A recorder that is killed leaves both sizes as they were before the first sample.
    finished = size <= available and (size > 0 or riff_end == offset + available)
    samples = whole_samples(path, size if finished else available, datatype)
    if not finished:
        logger.warning("%s was cut short; reading the %d samples that it has.", path, samples)
    storage = Storage(path.absolute(), datatype, (offset,))
    return Recording(path, rate, samples, (path,), (Segment(0, samples),), (), storage)


def _read_header(file: BinaryIO) -> tuple[dict[bytes, bytes], int, int, int]:
    """The start of each leading chunk, the stated end of the file, the samples' offset and size."""
    magic, riff_size, form = struct.unpack("<4sI4s", file.read(12))
    if magic not in (b"RIFF", b"RF64", b"BW64") or form != b"WAVE":
        raise ValueError("not WAV")
    chunks: dict[bytes, bytes] = {}
    for _ in range(_MAX_CHUNKS):
        name, size = struct.unpack("<4sI", file.read(8))
        offset = file.tell()
        if name == b"data":
            return chunks, riff_size + 8, offset, size
        chunks[name] = file.read(min(size, 40))
        file.seek(offset + size + size % 2)
    raise ValueError("no data chunk")
