"""The totals of one channel, over all the visits to it."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..core.accounts import Accounts
from ..core.joining import Joiner, Key, key_of
from ..core.labels import NOISE
from ..core.verdicts import Verdict
from .measures import Cover, Row

_SUMMED = ("air", "classified", "idle", "skipped", "lost", "gaps", "clipped")


class Place(NamedTuple):
    """What is surveyed. Either may be unknown."""

    channel: int | None
    frequency_hz: float | None

    @property
    def name(self) -> str:
        if self.channel is not None:
            return f"channel {self.channel}"
        return f"{self.frequency_hz / 1e6:.10g} MHz" if self.frequency_hz else "unknown frequency"


def summed(accounts: Iterable[Accounts], sample_rate: float) -> Accounts:
    """`lost` is None if any of theirs is, and then `air` leaves all losses out."""
    totals: Counter[str] = Counter()
    measured = True
    for each in accounts:
        totals.update({key: getattr(each, key) or 0 for key in _SUMMED})
        measured &= each.lost is not None
    whole = Accounts(sample_rate=sample_rate)._replace(**{key: totals[key] for key in _SUMMED})
    return whole if measured else whole._replace(air=whole.air - totals["lost"], lost=None)


class Tally:
    """Its time is the samples received here, one visit after another. kind: as for `Joiner`."""

    def __init__(self, place: Place, sample_rate: float, kind: str) -> None:
        self.place, self.sample_rate = place, sample_rate
        self.rows: defaultdict[Key, Row] = defaultdict(Row)
        self.own, self.skipped = Cover(), Cover()  # own: any class but a neighbour's
        self.accounts = summed([], sample_rate)  # of the visits that have ended
        self.received = self.visits = 0
        self._joiner = Joiner(kind)

    def add(self, verdicts: Sequence[Verdict]) -> None:
        """Their starts count from this visit's."""
        for verdict in verdicts:
            if verdict.label == NOISE:
                continue
            start, key = self.received + verdict.sample_start, key_of(verdict)
            self.rows[key].cover.add(start, end := start + verdict.sample_count)
            if not key[1]:
                self.own.add(start, end)
        self._count(self._joiner.push(verdicts))

    def _count(self, bursts: Iterable[Verdict]) -> None:
        for burst in bursts:
            self.rows[key_of(burst)].count(burst.sample_count, burst.power_dbfs)

    def follow(self, visit: Accounts) -> None:
        """What was skipped since the last call is drawn as if it came last."""
        end = self.received + visit.seen + visit.skipped
        if (new := self.accounts.skipped + visit.skipped - self.skipped.samples) > 0:
            self.skipped.add(end - new, end)

    def end_visit(self, visit: Accounts) -> None:
        self._count(self._joiner.finish())
        self.follow(visit)
        if visit.air:
            self.accounts = summed([self.accounts, visit], self.sample_rate)
            self.received += visit.seen + visit.skipped
            self.visits += 1
