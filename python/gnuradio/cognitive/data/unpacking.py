"""How much a compressed file may unpack to. Samples and weights shrink by a few times at most."""

import zipfile
from typing import IO

MAX_GROWTH = 100
ALWAYS_ALLOWED = 1 << 28  # bytes


def check_growth(packed: int, unpacked: int) -> None:
    """Raises ValueError."""
    if unpacked > max(MAX_GROWTH * packed, ALWAYS_ALLOWED):
        raise ValueError(
            f"it unpacks to {unpacked >> 20} MiB, over the limit of {MAX_GROWTH} times its size"
        )


def checked_zip(file: IO[bytes]) -> IO[bytes]:
    """The file at its start, unless it is a zip, as .npz and checkpoints are, past the limit."""
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        check_growth(file.seek(0, 2), unpacked)
    file.seek(0)
    return file
