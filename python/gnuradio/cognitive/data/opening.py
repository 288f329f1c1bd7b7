"""Tell from its name what kind of recording a path is, and open it."""

import os
from pathlib import Path
from typing import NoReturn

from ..core.errors import RecordingError
from . import sigmf_files
from .pipes import is_pipe, open_pipe
from .raw import open_raw
from .recording import NeedsOptionsError, Recording, is_file
from .units import FORMATS, format_name, is_rate
from .wav import open_wav

WAV = (".wav", ".wave", ".rf64")
_COMPRESSED = (".gz", ".tgz", ".xz", ".bz2", ".zst", ".zip", ".7z")


def open_recording(
    path: str | os.PathLike[str],
    rate: float | None = None,
    format: str | None = None,
    *,
    pipes: bool = False,
    annotations: bool = True,
) -> Recording:
    """Open SigMF, two-channel WAV or raw IQ without reading its samples.

    rate: in Hz; it wins over the file's own. format: one of FORMATS. It wins over a raw file's
    extension, but must agree with what SigMF metadata or a WAV header says.
    pipes: a named pipe, or "-" for standard input, then gives a `Pipe` and is not refused.
    annotations: False leaves SigMF's out, which saves their time and memory.
    """
    if rate is not None and not is_rate(rate):
        raise RecordingError(f"{rate} is not a sample rate. Give one like --rate 20e6.")
    if format is not None and (format := format_name(format)) not in FORMATS:
        raise RecordingError(f"{format!r} is not a format. --format takes {', '.join(FORMATS)}.")
    path, rate = os.fspath(path), None if rate is None else float(rate)
    if is_pipe(path) and not pipes:
        raise RecordingError(
            f"{path} is a pipe, and this job needs a file. Save the samples first, such as with "
            "`gr-cognitive record`, and pass that."
        )
    recording = (
        open_pipe(path, rate, format)
        if is_pipe(path)
        else _open(Path(path), rate, format, annotations)
    )
    if format not in (None, recording.storage.datatype.format):
        raise RecordingError(
            f"{recording.path} says that it holds {recording.datatype}, not {format}. "
            "Leave out --format."
        )
    return recording


def open_labelled(path: Path, guesses: bool) -> Recording:
    """For a job that takes no --rate or --format. guesses: those of `with_guesses`."""
    try:
        return open_recording(path).with_guesses(guesses)
    except NeedsOptionsError as error:
        raise RecordingError(
            f"{error.args[0]} This job needs SigMF with core:sample_rate and labels. "
            "Add them, or make a copy with `gr-cognitive record FILE --rate HZ --label NAME`."
        ) from error


def _open(path: Path, rate: float | None, format: str | None, annotations: bool) -> Recording:
    if not is_file(path):
        path = sigmf_files.from_stem(path) or _refuse(path)
    suffix = path.suffix.lower()
    if suffix in _COMPRESSED:
        raise RecordingError(
            f"{path} is compressed, so it cannot be read in place. "
            "Unpack it (tar -xf, unzip or gunzip) and pass the recording inside."
        )
    if recording := sigmf_files.open_sigmf(path, rate, format is not None, annotations):
        return recording
    if suffix in WAV:
        return open_wav(path, rate, format)
    return open_raw(path, rate, format)


def _refuse(path: Path) -> NoReturn:
    try:
        next(path.iterdir(), None) if path.is_dir() else path.stat()
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise RecordingError(f"Cannot open {path}: {cause}. Check the path.") from error
    if path.is_dir():
        raise RecordingError(f"{path} is a folder. Pass one recording inside it.")
    raise RecordingError(f"{path} is a device or a socket. Pass a file or a pipe.")
