"""The data sets released with the T-PRIME paper, read in place in their own folder layouts."""

import os
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.io import loadmat, whosmat
from scipy.io.matlab import MatReadError

from ..core.errors import RecordingError
from ..core.labels import NOISE, TPRIME_CLASSES
from .recording import file_size, is_file, reading

_LABELS = dict(zip(("ax", "b", "n", "g", "noise"), TPRIME_CLASSES, strict=True))
_PROTOCOL = re.compile(r"(?:802[._]11)?(ax|b|n|g|noise)(?:_upsampled)?(?:_(\d+))?", re.IGNORECASE)
_PAIR = re.compile(r"(ax|b|n|g)(ax|b|n|g)", re.IGNORECASE)
_OVERLAP = re.compile(r"OVERLAP(\d+)", re.IGNORECASE)

_VARIABLE = "waveform"
_STORED = np.dtype("<c16")
_RATES = {"O1": 20e6, "O2": 62.5e6}
_RECEIVER_BY_FOLDER = {"DATASET3_2": "O1", "DATASET3_1": "O2"}
_RECEIVER_BY_SAMPLES = {198_080: "O1", 309_500: "O2"}


def holds_bursts(folder: str | Path) -> bool:
    """Whether it is a synthetic set, and not one of captures."""
    return bool(_files(_folder(folder), "*/*.mat"))


def find_bursts(folder: str | Path) -> dict[str, list[Path]]:
    """Each protocol's clean bursts in DATASET1_1 or DATASET1_1_TEST, in name order."""
    found: dict[str, list[Path]] = {label: [] for label in TPRIME_CLASSES if label != NOISE}
    for inner in sorted(_folder(folder).glob("*")):
        if (match := _PROTOCOL.fullmatch(inner.name)) and match[1].lower() != NOISE:
            found[_LABELS[match[1].lower()]] += _files(inner, "*.mat")
    if missing := [label for label, paths in found.items() if not paths]:
        raise RecordingError(
            f"{folder} has no *.mat bursts of {', '.join(missing)}. Pass a whole DATASET1_1 or "
            "DATASET1_1_TEST, which holds 802_11ax, 802_11b_upsampled, 802_11n and 802_11g."
        )
    return found


def burst_samples(path: Path) -> int:
    """The length of a burst, from its file's header."""
    with _parsing(path):
        shapes = {name: shape for name, shape, _ in whosmat(str(path))}
    return _length(path, shapes.get(_VARIABLE, ()))


def read_burst(path: Path) -> NDArray[np.complex64]:
    with _parsing(path):
        stored = loadmat(str(path), variable_names=[_VARIABLE]).get(_VARIABLE, 0)
        iq = np.asarray(stored, np.complex64)
    if not np.isfinite(iq).all():
        raise RecordingError(f"{path} holds NaN or infinite samples. Download it again.")
    return iq.reshape(_length(path, iq.shape))


@dataclass(frozen=True)
class Capture:
    """One over-the-air file of headerless complex128.

    labels: the incumbent and then the interferer, where two overlap. group: a room and day
    ("RM_142_1"), an overlap setting ("O1-25"), a step of the power sweep in dBm
    ("RM_573C_power/10"), or the receiver alone ("O2") for noise that belongs to no setting.
    """

    path: Path
    labels: tuple[str, ...]
    group: str
    sample_rate: float

    @cached_property
    def samples(self) -> int:
        return _whole_samples(self.path)

    @property
    def in_power_sweep(self) -> bool:
        return "/" in self.group or self.group.endswith("_power")

    def read(self, start: int, count: int) -> NDArray[np.complex64]:
        with reading(self.path) as file:
            iq = np.fromfile(file, _STORED, count, offset=start * _STORED.itemsize)
        if len(iq) < count:
            raise RecordingError(
                f"{self.path} ends before sample {start + count}. "
                "Read less of it or, if it was cut short, download it again."
            )
        return iq.astype(np.complex64)


def find_captures(folder: str | Path) -> list[Capture]:
    """The captures, in path order, in the DATASET3 folders' parent, in one of them or in a room."""
    root = _folder(folder)
    paths = sorted(path for depth in range(4) for path in _files(root, "*/" * depth + "*.bin"))
    captures = [capture for path in paths if (capture := _recognise(path)) and capture.samples]
    if not captures:
        raise RecordingError(
            f"{folder} has no captures like RM_142_1/802_11g/*.bin or OVERLAP25/bg/*.bin. "
            "Pass DATASET3_0, DATASET3_1, DATASET3_2, the folder that holds them, or one room."
        )
    return captures


def time_split(captures: Sequence[Capture]) -> tuple[list[Capture], list[Capture]]:
    """(train, test): the first 80% of each folder by name train. The power sweep only tests."""
    train, test = [], []
    for _, members in groupby(sorted(captures, key=lambda c: c.path), lambda c: c.path.parent):
        folder = list(members)
        cut = 0 if folder[0].in_power_sweep else len(folder) * 4 // 5
        train += folder[:cut]
        test += folder[cut:]
    return train, test


def scenario_split(
    captures: Sequence[Capture], held_out: str
) -> tuple[list[Capture], list[Capture]]:
    """(train, test): one group tests, and so does the power sweep."""
    groups = sorted({capture.group for capture in captures})
    if held_out not in groups:
        raise RecordingError(
            f"No capture belongs to {held_out!r}. Hold out one of {', '.join(groups)}."
        )
    train = [c for c in captures if c.group != held_out and not c.in_power_sweep]
    return train, [c for c in captures if c.group == held_out or c.in_power_sweep]


def _folder(folder: str | Path) -> Path:
    """Absolute, since the names above a file describe it; links keep the names they were given."""
    if not os.path.isdir(folder):  # noqa: PTH112
        raise RecordingError(f"{folder} is not a folder. Pass the folder of the unpacked data set.")
    return Path(os.path.abspath(folder))  # noqa: PTH100


def _files(folder: Path, pattern: str) -> list[Path]:
    return sorted(p for p in folder.glob(pattern) if not p.name.startswith(".") and is_file(p))


@contextmanager
def _parsing(path: Path) -> Iterator[None]:
    if not file_size(path):
        raise RecordingError(f"{path} is empty. Download it again.")
    try:
        yield
    except NotImplementedError as error:
        raise RecordingError(f"{path} is a MATLAB 7.3 file. Save it again with -v7.") from error
    except (MatReadError, OSError, ValueError, TypeError, IndexError, zlib.error) as error:
        raise RecordingError(
            f"{path} is damaged, or is not a plain array of numbers. Download it again."
        ) from error


def _length(path: Path, shape: tuple[int, ...]) -> int:
    if not shape or not 0 < max(shape) == np.prod(shape):
        raise RecordingError(
            f"{path} holds no single column of samples called {_VARIABLE}. "
            "Move it out of the data set, or download it again."
        )
    return max(shape)


def _whole_samples(path: Path) -> int:
    size = file_size(path)
    if not size or size % _STORED.itemsize:
        raise RecordingError(
            f"{path} has {size} bytes, which is not one or more whole complex128 samples of "
            f"{_STORED.itemsize} bytes. Download it again, or move it out of the data set."
        )
    return size // _STORED.itemsize


def _recognise(path: Path) -> Capture | None:
    name, above = path.parent.name, path.parent.parent
    overlap = _OVERLAP.fullmatch(above.name)
    if overlap and (pair := _PAIR.fullmatch(name)):
        labels, dbm = tuple(_LABELS[part.lower()] for part in pair.groups()), None
    elif single := _PROTOCOL.fullmatch(name):
        labels, dbm = (_LABELS[single[1].lower()],), single[2]
    else:
        return None
    if overlap:
        receiver = _receiver(path, above.parent)
        return Capture(path, labels, f"{receiver}-{overlap[1]}", _RATES[receiver])
    if labels == (NOISE,) and (above.name in _RECEIVER_BY_FOLDER or any(above.glob("OVERLAP*"))):
        receiver = _receiver(path, above)
        return Capture(path, labels, receiver, _RATES[receiver])
    return Capture(path, labels, f"{above.name}/{dbm}" if dbm else above.name, _RATES["O1"])


def _receiver(path: Path, data_set: Path) -> str:
    by_name = _RECEIVER_BY_FOLDER.get(data_set.name)
    if receiver := by_name or _RECEIVER_BY_SAMPLES.get(_whole_samples(path)):
        return receiver
    raise RecordingError(
        f"Neither its length nor its folder tells the sample rate of {path}. "
        f"Rename {data_set} to DATASET3_2 for 20 MS/s, or to DATASET3_1 for 62.5 MS/s."
    )


def split(folder: str | Path, held_out: str | None) -> tuple[list[Capture], list[Capture]]:
    """The scenario split if a room-day is held out, and otherwise the time split."""
    captures = find_captures(folder)
    return scenario_split(captures, held_out) if held_out else time_split(captures)
