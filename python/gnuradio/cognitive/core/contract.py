"""What a model needs of its input and what its output means, kept in the ONNX file's metadata."""

from __future__ import annotations

import json
import math
import unicodedata
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from .labels import UNKNOWN

METADATA_KEY = "gr-cognitive"
FORMAT = 4

#: What a model's output describes: the bursts in a window, its one class, all its classes, the
#: window itself without its noise, or signals that are found anywhere in the band.
KINDS = ("bursts", "single-label", "multi-label", "denoiser", "signals")
BURSTS, SINGLE_LABEL, MULTI_LABEL, DENOISER, SIGNALS = KINDS

#: The networks in a staged model. A name also fixes how the network's inputs are computed.
DENOISER_STAGES = FLOOR, SYMBOLS, GAINS = "floor-1", "symbols-1", "gains-1"
NAMING = "naming-1"

_STAGES: dict[str, list[tuple[str, ...]]] = {DENOISER: [(), DENOISER_STAGES], SIGNALS: [(NAMING,)]}

MAX_WINDOW = 1 << 20
MAX_LABELS = 4096
MAX_TEXT = 1024  # characters in a label or a name
MAX_BATCH_SAMPLES = 1 << 24
MAX_RUN_VALUES = 1 << 26  # in the output of one run
MAX_JSON = 1 << 24  # characters
MAX_FILE_BYTES = 1 << 31  # where a protobuf ends

_RUN_SAMPLES = 1 << 17  # a run this long keeps its tensors in the processor's cache


def _require(condition: bool, problem: str) -> None:
    if not condition:
        raise ValueError(problem)


def _is_number(value: object, low: float, high: float) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and low <= value <= high


def _is_whole(value: object, low: int, high: int) -> bool:
    return isinstance(value, int) and _is_number(value, low, high)


def _is_line(text: object) -> bool:
    """In any script, so with its spaces and joiners, but with nothing that a terminal obeys."""
    if not isinstance(text, str) or len(text) > MAX_TEXT:
        return False
    return all(
        c.isprintable() or c in "\u200c\u200d" or unicodedata.category(c) == "Zs" for c in text
    )


@dataclass(frozen=True)
class Thresholds:
    """How a model's outputs become bursts. lib/dsp/burst_tracker.h applies the first five."""

    busy: float = 0.5
    start: float = 0.5
    gap_slots: float = 4.0
    mean_busy: float = 0.7
    shortest: int = 160  # samples
    preamble: float = 0.5  # above this, a burst takes its preamble's label
    named: float = 0.9  # without one, a brief burst is `unknown` unless this likely to be named
    neighbour_start: float = 0.5
    neighbour_mean_busy: float = 0.7

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            limit = MAX_WINDOW if name in ("gap_slots", "shortest") else 1
            _require(_is_number(value, 0, limit), f"threshold {name} is not from 0 to {limit}")
        _require(self.busy > 0, "threshold busy is 0")


@dataclass(frozen=True)
class Normalization:
    kind: str = "rms"  # each window is scaled to unit RMS, or with "none" left at its own level
    remove_dc: bool = True

    def __post_init__(self) -> None:
        _require(self.kind in ("rms", "none"), f"normalisation {self.kind!r} is not rms or none")
        _require(isinstance(self.remove_dc, bool), "remove_dc is not true or false")


_RMS_ONLY = Normalization("rms", remove_dc=False)


@dataclass(frozen=True)
class Contract:
    """Lengths are in samples at `sample_rate`. docs/models.md describes the tensors."""

    name: str
    sample_rate: float | None  # None if it works at whatever rate it is given
    min_sample_rate: float  # a slower recording does not hold the whole signal
    window: int
    hop: int
    context: int  # at each end of a window; hop = window - 2 * context
    token: int  # one set of class probabilities for this many samples
    slot: int  # one "busy" and one "starts" probability for this many
    labels: tuple[str, ...]
    alike: dict[str, str] = field(default_factory=dict)  # label -> its name without a preamble
    normalization: Normalization = Normalization()
    thresholds: Thresholds = Thresholds()
    kernel: str | None = None  # compiled code that can stand in for the graph's first stage
    provenance: dict[str, Any] = field(default_factory=dict)
    kind: str = BURSTS
    offsets_hz: tuple[float, ...] = ()  # how far off it can place a neighbour, on either side
    evidence: int = 0  # values for each token that add up over a look; 0 if it judges no looks
    batch: int = 0  # the most windows in one run; 0 for a model fast enough to need no such limit
    stages: tuple[str, ...] = ()  # its networks, if it has several or they do not take raw IQ

    def __post_init__(self) -> None:
        rate = self.sample_rate
        _require(rate is None or _is_number(rate, 1, 1e11), "sample_rate is not a rate")
        _require(_is_number(self.min_sample_rate, 0, rate or 0), "min_sample_rate is wrong")
        for name in ("window", "hop", "context", "token", "slot"):
            size, low = getattr(self, name), int(name != "context")
            whole = _is_whole(size, low, MAX_WINDOW)
            _require(whole, f"{name} is not a whole number from {low} to {MAX_WINDOW}")
        _require(self.hop == self.window - 2 * self.context, "hop is not window - 2 * context")
        _require(
            not (self.window % self.token or self.context % self.token or self.token % self.slot),
            "slot does not divide token, or token does not divide window and context",
        )
        maps = isinstance(self.alike, dict) and isinstance(self.provenance, dict)
        _require(maps, "alike or provenance is not an object")
        most = max(len(self.labels), len(self.alike))
        _require(most <= MAX_LABELS, f"it has over {MAX_LABELS} labels")
        kernel = "" if self.kernel is None else self.kernel
        lines = all(map(_is_line, (self.name, kernel, *self.labels, *self.alike.values())))
        _require(lines, f"its name or a label is not one line of up to {MAX_TEXT} characters")
        _require(len(set(self.labels)) == len(self.labels), "a label is repeated")
        _require(len(self.labels) > 1 or self.kind == DENOISER, "it has fewer than two labels")
        _require(self.kind in KINDS, f"kind is not one of {', '.join(KINDS)}")
        offsets = all(_is_number(hz, 1, 1e11) for hz in self.offsets_hz)
        _require(offsets and len(self.offsets_hz) <= MAX_LABELS, "offsets_hz is not frequencies")
        whole = _is_whole(self.evidence, 0, MAX_LABELS)
        _require(whole, f"evidence is not a whole number up to {MAX_LABELS}")
        most = MAX_BATCH_SAMPLES // self.window
        _require(_is_whole(self.batch, 0, most), f"batch is not a whole number up to {most}")
        self._check_kind()
        values = max(math.prod(self.output_shape), self.evidence * self.window // self.token)
        small = values * self.run_windows <= MAX_RUN_VALUES
        _require(small, f"one batch would give over {MAX_RUN_VALUES} values")

    def _check_kind(self) -> None:
        known = self.stages in _STAGES.get(self.kind, [()])
        _require(known, f"this release has no {self.kind} model with the stages {self.stages}")
        if self.kind == SIGNALS:
            plain = (
                UNKNOWN in self.labels and not self.sample_rate and self.normalization == _RMS_ONLY
            )
            _require(
                plain, f"a signals model needs {UNKNOWN}, rms, no remove_dc and no sample_rate"
            )
        if self.kind == BURSTS:
            _require(self.sample_rate is not None, "a burst model needs a sample_rate")
            _require(UNKNOWN in self.labels, f"{UNKNOWN} is not among its labels")
            _require(self.normalization.kind == "rms", "a burst model needs rms normalisation")
        elif self.kind == DENOISER:
            plain = not (self.sample_rate or self.labels or self.offsets_hz or self.evidence)
            _require(plain, "a denoiser has no sample_rate, labels, offsets or evidence")
            _require(self.normalization == _RMS_ONLY, "a denoiser needs rms and no remove_dc")
            _require(4 * self.context <= self.window, "a denoiser's context is over window / 4")
        else:
            plain = self.slot == self.window and not (self.offsets_hz or self.evidence)
            _require(plain, "a window model has one token and slot, and no offsets or evidence")

    @property
    def stated_rate(self) -> float:
        """`sample_rate`, for code that serves only models which have one."""
        if self.sample_rate is None:
            raise ValueError(f"{self.name} has no sample rate of its own")
        return self.sample_rate

    def rate_for(self, source_rate: float) -> float:
        """The rate at which the model sees samples that were taken at source_rate."""
        return self.sample_rate or source_rate

    @property
    def run_windows(self) -> int:
        """The most windows that one thread gives the model at once."""
        return self.batch or max(_RUN_SAMPLES // self.window, 1)

    @property
    def _track_rows(self) -> int:
        return len(self.labels) + 1 + 2 * self.token // self.slot

    @property
    def tracks(self) -> dict[int, int]:
        """The first output row of this channel (0), and of the neighbours below (-1) and above."""
        own = self._track_rows
        return {0: 0, -1: own, 1: 2 * own + len(self.offsets_hz)} if self.offsets_hz else {0: 0}

    @property
    def busy_rows(self) -> list[range]:
        """For each track, the output rows that say whether a slot is busy."""
        slots, ends = self.token // self.slot, [*self.tracks.values(), self.output_shape[0]][1:]
        return [range(end - 2 * slots, end - slots) for end in ends]

    @property
    def output_shape(self) -> tuple[int, ...]:
        """For one window: (rows, tokens) of bursts, (window, 2) denoised, or else (labels,)."""
        if self.kind == DENOISER:
            return self.window, 2
        if self.kind != BURSTS:
            return (len(self.labels),)
        rows = len(self.tracks) * self._track_rows + 2 * len(self.offsets_hz)
        return rows, self.window // self.token

    @property
    def look_size(self) -> int:
        """The probabilities for one look: the labels, noise, then each offset from the lowest."""
        return len(self.labels) + 1 + 2 * len(self.offsets_hz) + 1

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, **asdict(self)})

    @staticmethod
    def from_json(text: str) -> Contract:
        """Raises ValueError, saying what is wrong."""
        _require(len(text) <= MAX_JSON, f"it is over {MAX_JSON} characters long")
        try:
            fields = json.loads(text)
            _require(isinstance(fields, dict), "it is not an object")
            version = fields.pop("format")
            known = _is_whole(version, 1, FORMAT)  # later formats only added fields
            _require(known, f"it has format {version!r}, and this release reads up to {FORMAT}")
            for name in fields.keys() & {"offsets_hz", "stages", "labels"}:
                _require(isinstance(fields[name], list), f"{name} is not a list")
                fields[name] = tuple(fields[name])
            fields["normalization"] = Normalization(**fields["normalization"])
            fields["thresholds"] = Thresholds(**fields["thresholds"])
            return Contract(**fields)
        except KeyError as error:
            raise ValueError(f"it lacks {error}") from error
        except (TypeError, AttributeError, OverflowError, RecursionError) as error:
            raise ValueError(str(error)) from error


def denoiser_contract(
    name: str, window: int, context: int, provenance: dict[str, Any], batch: int = 16
) -> Contract:
    """For a model that cleans windows at any rate. Neighbours overlap by 2 * context."""
    return Contract(
        name=name,
        sample_rate=None,
        min_sample_rate=0.0,
        window=window,
        hop=window - 2 * context,
        context=context,
        token=1,
        slot=1,
        labels=(),
        normalization=_RMS_ONLY,
        provenance=provenance,
        kind=DENOISER,
        batch=batch,
    )


def frame_contract(
    name: str,
    window: int,
    labels: Sequence[str],
    sample_rate: float | None,
    provenance: dict[str, Any],
    batch: int = 16,
) -> Contract:
    """For a model that gives each frame one label; with sample_rate None, at any rate."""
    return Contract(
        name=name,
        sample_rate=sample_rate,
        min_sample_rate=sample_rate or 0.0,
        window=window,
        hop=window,
        context=0,
        token=window,
        slot=window,
        labels=tuple(labels),
        normalization=_RMS_ONLY,
        provenance=provenance,
        kind=SINGLE_LABEL,
        batch=batch,
    )
