"""What SigMF metadata says about its samples.

Only the fields in use are checked. The full schema would refuse readable recordings for faults
that do not matter here, such as an unsorted annotation or a missing version.
"""

import logging
import reprlib
from bisect import bisect_right
from operator import attrgetter
from pathlib import Path
from typing import IO, Any

from sigmf import keys

from ..core.errors import RecordingError
from .captures import Capture, parse_time, to_segments
from .datatypes import Datatype
from .recording import Annotation, Recording, Storage, missing_rate, whole_samples
from .sigmf_guesses import EXTENSION, OFFSET_HZ_KEY, is_guess
from .sigmf_limits import parse_metadata
from .units import is_rate

logger = logging.getLogger(__name__)

SNR_KEY = f"{EXTENSION}:snr_db"
GAP_KEY = f"{EXTENSION}:gap"
DENOISER_KEY = f"{EXTENSION}:denoiser"


def _is_number(value: Any) -> bool:
    """JSON's true is no number; nor are NaN, infinity and what SigMF's 64 bits cannot hold."""
    return type(value) in (int, float) and abs(value) < 2**63


def is_index(value: Any) -> bool:
    return _is_number(value) and value >= 0 and value == int(value)


def listed(value: Any) -> list[Any]:
    """Some writers leave a list out, or the brackets around its only item."""
    return value if isinstance(value, list) else [value] if value else []


def _text(value: Any) -> str:
    return "" if value is None else str(value)


class Metadata:
    """The next `size` bytes of `file`, parsed; messages call it `path`. Null means absent."""

    def __init__(self, path: Path, file: IO[bytes], size: int, annotations: bool = True) -> None:
        self.path = path
        self._bad_time = False
        self._root = parse_metadata(path, file, size, annotations)
        fields = self._root.get("global") if isinstance(self._root, dict) else None
        if not isinstance(fields, dict):
            raise self._wrong("global", fields, "a JSON object with core:datatype in it")
        self._global: dict[str, Any] = fields
        name = self._global.get(keys.DATASET_KEY)
        if name is not None and (not isinstance(name, str) or set(name) & set("/\\\0")):
            raise self._wrong(keys.DATASET_KEY, name, "the name of a file in the same folder")
        self.dataset: str | None = name or None

    def missing_samples(self, name: str) -> RecordingError:
        """The error for a dataset that is not there."""
        if self._global.get(keys.METADATA_ONLY_KEY):
            return RecordingError(
                f"{self.path} is marked {keys.METADATA_ONLY_KEY}, so it comes without samples. "
                f"Get {name!r} and put it beside the metadata."
            )
        return RecordingError(
            f"{self.path}: the samples, {name!r}, are missing. Put them beside the metadata."
        )

    def recording(
        self, path: Path, files: tuple[Path, ...], offset: int, size: int, rate: float | None
    ) -> Recording:
        """The recording whose dataset is the `size` bytes at `offset` in the last of `files`."""
        datatype = self._datatype()
        rate = rate or self._rate()
        self._warn_of_extensions()
        first = self._index(self._global, keys.OFFSET_KEY)
        entries = self._capture_entries()
        # Indexes should include core:offset, but some writers count from the file's start.
        absolute = all(start >= first for start, _ in entries)
        captures = [self._capture(s - (first if absolute else 0), s, e) for s, e in entries]
        end = offset + size - self._index(self._global, keys.TRAILING_BYTES_KEY)
        starts, offsets = [0], [offset]
        for capture in captures:
            at = offsets[-1] + (capture.start - starts[-1]) * datatype.sample_bytes
            if capture.header_bytes and at < end:
                starts.append(capture.start)
                offsets.append(at + capture.header_bytes)
        samples = whole_samples(files[-1], end - offsets[-1], datatype, before=starts[-1])
        captures = [capture for capture in captures if capture.start < samples]
        ends = [capture.start for capture in captures] + [samples]
        annotations, guesses, first = self._annotations(first, absolute and bool(entries), ends)
        return Recording(
            path,
            rate,
            samples,
            files,
            to_segments(captures, samples, rate),
            annotations,
            Storage(files[-1].absolute(), datatype, tuple(offsets), tuple(starts)),
            self._root,
            guesses,
            first,
        )

    def _wrong(self, key: str, value: Any, wanted: str) -> RecordingError:
        found = "missing" if value is None else reprlib.repr(value)
        return RecordingError(f"{self.path}: {key} is {found}. Make it {wanted}.")

    def _index(self, fields: dict[str, Any], key: str, default: int = 0) -> int:
        if (value := fields.get(key)) is None:
            return default
        if not is_index(value):
            raise self._wrong(key, value, "a whole number, 0 or more, without quotes")
        return int(value)

    def _datatype(self) -> Datatype:
        name = self._global.get(keys.DATATYPE_KEY)
        if isinstance(name, str) and name[:1] == "r" and Datatype.parse(f"c{name[1:]}"):
            raise RecordingError(
                f"{self.path}: {keys.DATATYPE_KEY} is {name}, which is real samples, not IQ. "
                f"Record complex samples; if these are interleaved I and Q, write c{name[1:]}."
            )
        if not isinstance(name, str) or not (datatype := Datatype.parse(name)):
            raise self._wrong(keys.DATATYPE_KEY, name, "a complex SigMF datatype, such as cf32_le")
        if (channels := self._index(self._global, keys.NUM_CHANNELS_KEY, 1)) != 1:
            raise RecordingError(
                f"{self.path}: {keys.NUM_CHANNELS_KEY} is {channels}, but only one channel can "
                "be read. Save each channel as its own recording."
            )
        return datatype

    def _rate(self) -> float:
        if (rate := self._global.get(keys.SAMPLE_RATE_KEY)) is None:
            raise missing_rate(self.path)
        if not (_is_number(rate) and is_rate(rate)):
            cause = f"has {keys.SAMPLE_RATE_KEY} {reprlib.repr(rate)}, not a plain number above 0"
            raise missing_rate(self.path, cause)
        return float(rate)

    def _warn_of_extensions(self) -> None:
        extensions = self._global.get(keys.EXTENSIONS_KEY)
        required = [
            extension.get("name")
            for extension in (extensions if isinstance(extensions, list) else ())
            if isinstance(extension, dict) and extension.get("optional") is False
        ]
        if required:
            names = reprlib.repr(required)
            logger.warning("%s requires the extensions %s, which are ignored.", self.path, names)

    def _capture_entries(self) -> list[tuple[int, dict[str, Any]]]:
        entries = self._root.get("captures") or []
        if not isinstance(entries, list) or not all(isinstance(e, dict) for e in entries):
            raise self._wrong("captures", entries, "a list of JSON objects")
        pairs = [(self._index(entry, keys.SAMPLE_START_KEY), entry) for entry in entries]
        return sorted(pairs, key=lambda pair: pair[0])

    def _capture(self, start: int, written_start: int, entry: dict[str, Any]) -> Capture:
        frequency = entry.get(keys.FREQUENCY_KEY)
        if frequency is not None and not _is_number(frequency):
            raise self._wrong(keys.FREQUENCY_KEY, frequency, "a number in Hz, without quotes")
        stamp, time = entry.get(keys.DATETIME_KEY), None
        if stamp is not None and (time := parse_time(str(stamp))) is None and not self._bad_time:
            self._bad_time = True
            logger.warning(
                "%s: %s %s is not like 2024-01-31T12:00:00.5Z, so it is ignored.",
                self.path,
                keys.DATETIME_KEY,
                reprlib.repr(stamp),
            )
        lost = None
        if entry.get(keys.GLOBAL_INDEX_KEY) is not None:
            lost = self._index(entry, keys.GLOBAL_INDEX_KEY) - written_start
        header_bytes = self._index(entry, keys.HEADER_BYTES_KEY)
        hz = None if frequency is None else float(frequency)
        return Capture(start, hz, time, lost, header_bytes, entry.get(GAP_KEY) is True)

    def _annotations(
        self, first: int, absolute: bool, ends: list[int]
    ) -> tuple[tuple[Annotation, ...], tuple[Annotation, ...], int]:
        """People's and models' that make sense, cut to the file, and the index they count from.

        ends: where captures end, the file's end last.
        """
        entries = listed(self._root.get("annotations"))
        usable: list[Any] = [
            entry
            for entry in entries
            if isinstance(entry, dict)
            and is_index(entry.get(keys.SAMPLE_START_KEY))
            and is_index(entry.get(keys.SAMPLE_COUNT_KEY) or 0)
        ]
        if not absolute and any(entry[keys.SAMPLE_START_KEY] < first for entry in usable):
            first = 0
        annotations: list[Annotation] = []
        guesses: list[Annotation] = []
        elsewhere: list[Annotation] = []
        for entry in usable:
            start = int(entry[keys.SAMPLE_START_KEY]) - first
            count = entry.get(keys.SAMPLE_COUNT_KEY)
            if start >= ends[-1]:
                continue
            end = start + int(count) if is_index(count) else ends[bisect_right(ends, start)]
            if start < 0 and end <= 0:
                continue
            start, snr_db = max(start, 0), entry.get(SNR_KEY)
            guessed = elsewhere if entry.get(OFFSET_HZ_KEY) else guesses
            (guessed if is_guess(entry) else annotations).append(
                Annotation(
                    start,
                    min(end, ends[-1]) - start,
                    _text(entry.get(keys.LABEL_KEY)).strip(),
                    _text(entry.get(keys.COMMENT_KEY)),
                    float(snr_db) if _is_number(snr_db) else None,
                )
            )
        if skipped := len(entries) - len(annotations) - len(guesses) - len(elsewhere):
            logger.warning(
                "%s: ignoring %d annotation(s) with no valid span in the file.", self.path, skipped
            )
        by_start = attrgetter("start")
        return tuple(sorted(annotations, key=by_start)), tuple(sorted(guesses, key=by_start)), first
