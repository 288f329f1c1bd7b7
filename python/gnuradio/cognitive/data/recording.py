"""An opened recording: what is known about it, and its samples on demand."""

import logging
import os
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import accumulate
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from ..core.errors import RecordingError
from ..core.native import dsp
from .datatypes import Datatype

logger = logging.getLogger(__name__)

BLOCK = 1 << 16  # samples in a chunk, so that it stays in cache


class NeedsOptionsError(RecordingError):
    """args: the cause, then a cure that names --rate or --format."""

    def __str__(self) -> str:
        return " ".join(self.args)


@dataclass(frozen=True, slots=True)
class Segment:
    """Samples with no gap or retune among them.

    time: of sample `start`, as (whole seconds since 1970 UTC, fraction), like `rx_time`.
    """

    start: int
    count: int
    frequency_hz: float | None = None
    time: tuple[int, float] | None = None


@dataclass(frozen=True, slots=True)
class Annotation:
    """A labelled span of samples."""

    start: int
    count: int
    label: str = ""
    comment: str = ""
    snr_db: float | None = None


@dataclass(frozen=True)
class Storage:
    """Where the samples lie. Run n begins with sample starts[n] at byte offsets[n] of `file`."""

    file: Path
    datatype: Datatype
    offsets: tuple[int, ...]
    starts: tuple[int, ...] = (0,)


@dataclass(frozen=True)
class Recording:
    """Made by `open_recording`. Every index counts from the file's first sample.

    It keeps no file open and no position, so it needs no closing and threads can share it.
    files: every file that it is read from. segments: in order, covering every sample.
    sigmf: its SigMF metadata as it was parsed, unchecked; empty for other formats.
    annotations: people's. guesses: a model's, less those on a channel away from the centre.
    first_index: what the metadata's annotations call the file's first sample.
    """

    path: Path
    sample_rate: float
    samples: int
    files: tuple[Path, ...]
    segments: tuple[Segment, ...]
    annotations: tuple[Annotation, ...] = field(repr=False)
    storage: Storage = field(repr=False)
    sigmf: dict[str, Any] = field(default_factory=dict, repr=False, compare=False)
    guesses: tuple[Annotation, ...] = field(default=(), repr=False)
    first_index: int = field(default=0, repr=False)
    _bad: list[int] = field(default_factory=list, repr=False, compare=False)

    def with_guesses(self, wanted: bool = True) -> "Recording":
        """With each guess among the annotations, unless a person has labelled its middle."""
        if not wanted:
            return self
        labelled = [each for each in self.annotations if each.label]
        starts = [each.start for each in labelled]
        reach = [0, *accumulate((each.start + each.count for each in labelled), max)]
        free = [
            guess
            for guess in self.guesses
            if (middle := guess.start + guess.count // 2) >= reach[bisect_right(starts, middle)]
        ]
        both = sorted([*self.annotations, *free], key=lambda each: each.start)
        return replace(self, annotations=tuple(both), guesses=())

    @property
    def length(self) -> int | None:
        """`samples`, or None for a pipe until it has ended."""
        return self.samples

    def is_endless(self, samples: int) -> bool:
        """Whether a job that is to read so many takes all of a pipe that is still open."""
        return self.length is None and samples == self.samples

    @property
    def datatype(self) -> str:
        """The SigMF name, such as "ci16_le"."""
        return self.storage.datatype.name

    def read(self, start: int = 0, count: int | None = None) -> NDArray[np.complex64]:
        """Up to `count` samples from `start`, or all that follow it, at full scale 1.0."""
        left = max(self.samples - start, 0)
        out = np.empty(left if count is None else min(count, left), np.complex64)
        self.read_into(out, start)
        return out

    def chunks(
        self, segment: Segment, on_progress: Callable[[int], None] | None = None
    ) -> Iterator[NDArray[np.complex64]]:
        """A segment's samples in flat memory. on_progress: is told where each chunk starts."""
        end = segment.start + segment.count
        for at in range(segment.start, end, BLOCK):
            if on_progress:
                on_progress(at)
            yield self.read(at, min(BLOCK, end - at))

    def read_into(self, out: NDArray[np.complex64], start: int) -> int:
        """Fill `out` from `start`; return the samples written, fewer only at the end.

        A pipe gives what has come within a moment, which may be nothing.
        """
        if out.dtype != np.complex64 or out.ndim != 1 or not out.flags.c_contiguous:
            raise ValueError("out must be a contiguous one-dimensional complex64 array")
        if start < 0:
            raise ValueError(f"start must not be negative, but is {start}")
        return self._fill(out[: max(self.samples - start, 0)], int(start))

    def _fill(self, out: NDArray[np.complex64], start: int) -> int:
        storage, position, end = self.storage, start, start + len(out)
        datatype, starts = storage.datatype, storage.starts
        while position < end:
            run = bisect_right(starts, position) - 1
            stop = min(end, starts[run + 1]) if run + 1 < len(starts) else end
            offset = storage.offsets[run] + (position - starts[run]) * datatype.sample_bytes
            part = out[position - start : stop - start]
            try:
                count, bad = dsp.read_samples(datatype, os.fsencode(storage.file), offset, part)
            except OSError as error:
                raise unreadable(storage.file, error) from error
            if count < len(part):
                raise RecordingError(
                    f"{self.path} became shorter while it was being read. "
                    "Let whatever writes it finish, then try again."
                )
            self._note(bad, position - starts[0])
            position = stop
        return len(out)

    def _note(self, bad: int | None, start: int) -> None:
        """bad: the first sample that is NaN or infinite, if any, counted from `start`."""
        if bad is not None and not self._bad:
            self._bad.append(at := start + bad)
            logger.warning(
                "%s has NaN or infinite samples, as at sample %d (%.6f s). "
                "Only the signal there is lost.",
                *(self.path, at, at / self.sample_rate),
                extra={"bad_sample": at},
            )


def unreadable(path: Path, error: OSError) -> RecordingError:
    return RecordingError(
        f"Cannot read {path}: {error.strerror or error}. Check the file and its permissions."
    )


@contextmanager
def reading(path: Path) -> Iterator[BinaryIO]:
    """Open a file for reading; whatever the system refuses becomes a RecordingError."""
    try:
        with path.open("rb", buffering=0) as file:
            yield file
    except OSError as error:
        raise unreadable(path, error) from error


def file_size(path: Path) -> int:
    """The bytes in a file that is known to be readable."""
    with reading(path) as file:
        return os.fstat(file.fileno()).st_size


def is_file(path: Path) -> bool:
    """Unlike Path.is_file, never raises on a name too long or a folder that may not be entered."""
    return os.path.isfile(path)  # noqa: PTH113


def whole_samples(path: Path, size: int, datatype: Datatype, before: int = 0) -> int:
    """`before` plus the samples in `size` bytes; a recording must have at least one."""
    count, spare = divmod(max(size, 0), datatype.sample_bytes)
    if before + count == 0:
        raise RecordingError(f"{path} holds no samples. Record or copy it again.")
    if spare:
        logger.warning("%s ends in an incomplete %s sample, which is dropped.", path, datatype.name)
    return before + count


def missing_rate(path: Path, cause: str = "does not state its sample rate") -> RecordingError:
    """The error for a recording whose rate has to come from the user."""
    return NeedsOptionsError(f"{path} {cause}.", "Give the rate with --rate, such as --rate 20e6.")
