"""One verdict for each whole burst, however many pieces it was reported in."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator

from .contract import BURSTS, SIGNALS
from .labels import NOISE, UNKNOWN
from .verdicts import SIGNAL_SEAM, Verdict

#: A label, and a neighbour's offset in Hz or else 0.
Key = tuple[str, float]


def key_of(verdict: Verdict) -> Key:
    return verdict.label, verdict.offset_hz if verdict.bandwidth_hz is None else 0.0


class _Burst:
    def __init__(self, start: int) -> None:
        self.start = self.end = start
        self.samples: Counter[Key] = Counter()
        self.sure: defaultdict[Key, float] = defaultdict(float)
        self.energy, self.lower_hz, self.upper_hz = 0.0, math.inf, -math.inf

    def extend(self, piece: Verdict) -> _Burst:
        key, count = key_of(piece), piece.sample_count
        self.last, self.end = piece, max(self.end, piece.sample_start + count)
        self.samples[key] += count
        self.sure[key] += count * piece.confidence
        self.energy += count * 10 ** (piece.power_dbfs / 10)
        if piece.bandwidth_hz is not None:
            self.lower_hz = min(self.lower_hz, piece.offset_hz - piece.bandwidth_hz / 2)
            self.upper_hz = max(self.upper_hz, piece.offset_hz + piece.bandwidth_hz / 2)
        return self

    def apart(self, piece: Verdict) -> float:
        """Under 1 where their bands overlap."""
        widths_hz = (self.last.bandwidth_hz or math.inf) + (piece.bandwidth_hz or math.inf)
        return 2 * abs(self.last.offset_hz - piece.offset_hz) / widths_hz

    def whole(self) -> Verdict:
        key, samples = max(self.samples, key=self.samples.__getitem__), self.samples.total() or 1
        (label, offset_hz), width_hz = key, None
        if self.last.bandwidth_hz is not None:
            offset_hz, width_hz = (self.lower_hz + self.upper_hz) / 2, self.upper_hz - self.lower_hz
        power_dbfs = 10 * math.log10(self.energy / samples + 1e-30)
        head = self.start, self.end - self.start, label, self.sure[key] / samples, power_dbfs
        return Verdict(*head, False, (), offset_hz, self.last.channel, width_hz)


class Joiner:
    """A burst has the label that it had longest, less sure by the time that it had others.

    Its band holds those of all its pieces. Its probabilities are not kept, and `noise` is left out.
    kind: the model's, or any other for looks. Without bursts, a run of one label counts as one.
    """

    def __init__(self, kind: str) -> None:
        self._runs, self._bursts = kind not in (BURSTS, SIGNALS), kind == BURSTS
        self._seam = SIGNAL_SEAM if kind == SIGNALS else 1
        self._open: dict[Hashable, list[_Burst]] = {}  # on each track, verdicts come by start

    def push(self, pieces: Iterable[Verdict]) -> Iterator[Verdict]:
        """The bursts that these complete, in no promised order."""
        for piece in pieces:
            if piece.label == NOISE:
                continue
            # With no preamble to start it, an unknown signal that touches the last is more of it.
            goes_on = self._runs or piece.continues or (self._bursts and piece.label == UNKNOWN)
            if goes_on or self._open:
                yield from self._add(piece, goes_on)
            else:
                yield piece

    def finish(self) -> Iterator[Verdict]:
        """The rest. Later pieces belong to another stretch."""
        while self._open:
            yield from map(_Burst.whole, self._open.popitem()[1])

    def _add(self, piece: Verdict, goes_on: bool) -> Iterator[Verdict]:
        key, start = key_of(piece), piece.sample_start
        track = piece.channel, key if self._runs else (key[1] > 0, key[1] < 0)
        held, meeting = [], []
        for each in self._open.pop(track, ()):
            if each.end + self._seam < start:
                yield each.whole()
                continue
            held.append(each)
            is_awaited = each.last.continues or each.last.label == piece.label
            if is_awaited and each.end - self._seam <= start and each.apart(piece) < 1:
                meeting.append(each)
        if meeting:
            held.remove(burst := min(meeting, key=lambda each: each.apart(piece)))
        elif goes_on:
            burst = _Burst(start)
        if goes_on:
            held.append(burst.extend(piece))
        else:
            yield burst.extend(piece).whole() if meeting else piece
        if held:
            self._open[track] = held
