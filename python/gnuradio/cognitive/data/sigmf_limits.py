"""Parse SigMF metadata, within limits on what it may ask for."""

import json
from pathlib import Path
from typing import IO, Any

from ..core.errors import RecordingError
from .json_text import Members, decoded

MAX_METADATA_BYTES = 1 << 30
MAX_VALUES = 1 << 26  # commas and opening brackets; 1 GiB of guesses has fewer
MAX_CAPTURES = 1 << 20
MAX_DEPTH = 100

_PIECE = 1 << 22


def parse_metadata(path: Path, file: IO[bytes], size: int, annotations: bool = True) -> Any:
    """The JSON in the next `size` bytes of `file`; messages call it `path`."""
    if not 0 <= size <= MAX_METADATA_BYTES:
        raise _past(path, f"{MAX_METADATA_BYTES >> 20} MiB of metadata")
    if size > MAX_VALUES and _has_too_many_values(file, size):
        raise _past(path, f"{MAX_VALUES:,} values")
    try:
        root = json.loads(file.read(size) if annotations else _without_annotations(file.read(size)))
    except RecursionError as error:
        raise _too_deep(path) from error
    except ValueError as error:
        raise RecordingError(
            f"{path}: the metadata is not valid JSON ({error}). Correct it and save as UTF-8."
        ) from error
    captures = root.get("captures") if isinstance(root, dict) else None
    if isinstance(captures, list) and len(captures) > MAX_CAPTURES:
        raise _past(path, f"{MAX_CAPTURES:,} captures")
    level = [[root]]
    for _ in range(MAX_DEPTH + 1):
        inner = (each.values() if isinstance(each, dict) else each for each in level)
        level = [value for values in inner for value in values if type(value) in (dict, list)]
    if level:
        raise _too_deep(path)
    return root


def _without_annotations(stored: bytes) -> str:
    return "".join(Members(decoded(stored)).changed({"annotations": ["[]"]}))


def _has_too_many_values(file: IO[bytes], size: int) -> bool:
    start, values = file.tell(), 0
    for at in range(0, size, _PIECE):
        piece = file.read(min(_PIECE, size - at))
        if (values := values + sum(map(piece.count, b",[{"))) > MAX_VALUES:
            return True
    file.seek(start)
    return False


def _past(path: Path, limit: str) -> RecordingError:
    return RecordingError(
        f"{path} is past the limit of {limit}. Remove annotations, or split the recording."
    )


def _too_deep(path: Path) -> RecordingError:
    return RecordingError(
        f"{path} is past the limit of {MAX_DEPTH} levels of nested JSON. Remove that field."
    )
