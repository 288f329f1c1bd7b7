"""A spectrogram around the strongest burst of each class, with the verdicts in it."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ..core.burst_judge import PIECE_SECONDS
from ..core.frontend import IQ
from ..core.joining import key_of
from ..core.labels import NOISE
from ..core.verdicts import Verdict
from .tally import Place

_SHORTEST, _LONGEST = 1 << 13, 1 << 18  # samples
_COLUMNS = 480
_MOST, _MOST_MARKS = 256, 48
_BETTER_DB = 1.0  # so that an excerpt is seldom replaced


@dataclass
class Excerpt:
    """Samples count from the visit's start, which is `origin` in its tally.

    centre_hz, offset_hz: of the samples, if known, and of the classified channel from there.
    picture: rows from the highest frequency down; None until it is developed.
    """

    subject: Verdict
    start: int
    end: int
    origin: int
    centre_hz: float | None
    offset_hz: float
    marks: list[Verdict] = field(default_factory=list)
    picture: NDArray[np.uint8] | None = None

    def mark(self, verdicts: Sequence[Verdict]) -> None:
        for each in verdicts:
            within = self.start - each.sample_count < each.sample_start < self.end
            if within and each.label != NOISE and len(self.marks) < _MOST_MARKS:
                self.marks += [each] * (each is not self.subject)

    def develop(self, start: int, iq: IQ) -> None:
        """From as much of its span as could be had."""
        size = 128 if self.subject.bandwidth_hz is None else 256
        if len(iq) < 2 * size:
            return
        self.start, self.end = start, start + len(iq)
        frames = _COLUMNS * -(-len(iq) // (_COLUMNS * size))
        firsts = np.linspace(0, len(iq) - size, frames).astype(int)
        tapered = np.nan_to_num(iq[firsts[:, None] + np.arange(size)]) * np.hanning(size)
        power = (abs(np.fft.fft(tapered)) ** 2).reshape(_COLUMNS, -1, size).mean(1)
        db = 10 * np.log10(np.fft.fftshift(power, 1).T[::-1] + 1e-30)
        low, high = np.percentile(db, (15, 99.7))
        low = max(low, high - 60)
        self.picture = (((db - low) / max(high - low, 15)).clip(0, 1) * 255).astype(np.uint8)


class Album:
    """Chooses excerpts as verdicts come. All neighbours share one, under the label None."""

    def __init__(self, sample_rate: float) -> None:
        self._chosen: dict[tuple[Place, str | None], list[Excerpt]] = {}
        self._patience = 2 * PIECE_SECONDS * sample_rate  # verdicts are out of order by no more

    def begin_visit(
        self,
        place: Place,
        origin: int,
        centre_hz: float | None,
        offset_hz: float,
        fetch: Callable[[Excerpt], None],
    ) -> None:
        """fetch: has an excerpt developed, at once or later."""
        self._place, self._setting, self._fetch = place, (origin, centre_hz, offset_hz), fetch
        self._recent: deque[Verdict] = deque(maxlen=256)
        self._open: list[Excerpt] = []
        self._bars = {
            label: each.subject.power_dbfs + _BETTER_DB for label, each in self.of(place).items()
        }

    def add(self, verdicts: Sequence[Verdict]) -> None:
        better: dict[str | None, Verdict] = {}
        for each in verdicts:
            label = None if key_of(each)[1] else each.label
            if each.power_dbfs > self._bars.get(label, -np.inf) and each.label != NOISE:
                better[label], self._bars[label] = each, each.power_dbfs + _BETTER_DB
        for label, subject in better.items():
            if (self._place, label) in self._chosen or len(self._chosen) < _MOST:
                self._choose(label, subject)
        if self._open:
            for excerpt in self._open:
                excerpt.mark(verdicts)
            settled = verdicts[-1].sample_start - self._patience
            self._open = [each for each in self._open if each.end > settled]
        self._recent.extend(verdicts)

    def of(self, place: Place) -> dict[str | None, Excerpt]:
        """The latest choice that has been developed, for each label."""
        return {
            label: each
            for (where, label), choices in self._chosen.items()
            for each in choices
            if where == place and each.picture is not None
        }

    def _choose(self, label: str | None, subject: Verdict) -> None:
        least = _SHORTEST if subject.bandwidth_hz is None else 4 * _SHORTEST
        span = min(max(2 * subject.sample_count, least), _LONGEST)
        start = max(subject.sample_start - max((span - subject.sample_count) // 2, span // 16), 0)
        excerpt = Excerpt(subject, start, start + span, *self._setting)
        excerpt.mark(list(self._recent))
        earlier = self._chosen.get((self._place, label), [])
        ready = max((n for n, each in enumerate(earlier) if each.picture is not None), default=0)
        self._chosen[self._place, label] = [*earlier[ready:], excerpt]
        self._open.append(excerpt)
        self._fetch(excerpt)
