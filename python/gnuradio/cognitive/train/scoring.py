"""Compare verdicts with labelled bursts. docs/commands.md states the rules."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from ..core.labels import NOISE, UNKNOWN, merged
from ..core.verdicts import Verdict

#: Stands in the confusion matrix for a burst that was missed, merged or shattered.
MISSED = "missed"

_SKIPPED = ("unlabelled", "")
_SAME_CHANNEL_HZ = 2.6e6  # a verdict's offset may be one step out


class Truth(Protocol):
    @property
    def start(self) -> int: ...
    @property
    def count(self) -> int: ...
    @property
    def label(self) -> str: ...
    @property
    def snr_db(self) -> float | None: ...


class Outcome(NamedTuple):
    label: str
    said: str
    snr_db: int | None


@dataclass
class Score:
    """Counts that add up over recordings."""

    outcomes: Counter[Outcome] = field(default_factory=Counter)
    false_bursts: int = 0
    named_verdicts: int = 0
    other_samples: int = 0  # of signals in none of the model's named classes
    other_samples_named: int = 0  # those of them that a named verdict covers

    def __iadd__(self, other: Score) -> Score:
        self.outcomes.update(other.outcomes)
        self.false_bursts += other.false_bursts
        self.named_verdicts += other.named_verdicts
        self.other_samples += other.other_samples
        self.other_samples_named += other.other_samples_named
        return self

    def right(self, labels: Iterable[str], snr_db: int | None = None) -> tuple[int, int]:
        """(right, all) bursts with these labels, at one SNR if it is given."""
        wanted = set(labels)
        counts = [
            (outcome.said == outcome.label, count)
            for outcome, count in self.outcomes.items()
            if outcome.label in wanted and snr_db in (None, outcome.snr_db)
        ]
        return sum(count for right, count in counts if right), sum(count for _, count in counts)

    def mean_accuracy(self, labels: Iterable[str], snr_db: int | None = None) -> float:
        """The mean over those of the classes that occur; NaN if none does."""
        shares = [a / b for a, b in (self.right([label], snr_db) for label in labels) if b]
        return sum(shares) / len(shares) if shares else float("nan")


def _joined(verdicts: Iterable[Verdict]) -> Iterator[Verdict]:
    """The pieces of a long signal as one verdict, as far as their label stays the same."""
    whole = None
    for verdict in sorted(verdicts, key=lambda v: (np.sign(v.offset_hz), v.sample_start)):
        if whole and whole.continues and whole.label == verdict.label:
            count = verdict.sample_start + verdict.sample_count - whole.sample_start
            whole = whole._replace(sample_count=count, continues=verdict.continues)
            continue
        if whole:
            yield whole
        whole = verdict
    if whole:
        yield whole


def _whole_db(truth: Truth) -> int | None:
    return None if truth.snr_db is None else round(truth.snr_db)


def _placed(verdict: Verdict, offset_hz: float | None) -> bool:
    if offset_hz is None:
        return True
    if not offset_hz:
        return not verdict.offset_hz
    return abs(verdict.offset_hz - max(-20e6, min(offset_hz, 20e6))) < _SAME_CHANNEL_HZ


def score(truths: Iterable[Truth], verdicts: Iterable[Verdict], labels: Sequence[str]) -> Score:
    """labels: the model's; a truth with any other label counts as `unknown`.

    Where a truth states its offset, a verdict must agree with it. A neighbour's preamble cannot be
    read, so 802.11n and ac are then one class.
    """
    said = sorted(_joined(verdicts), key=lambda verdict: verdict.sample_start)
    starts = np.array([verdict.sample_start for verdict in said], np.int64)
    counts = np.array([verdict.sample_count for verdict in said], np.int64)
    ends = starts + counts
    reach = np.maximum.accumulate(ends)  # verdicts on different channels overlap
    named = np.array([verdict.label != UNKNOWN for verdict in said], bool)
    matched, skipped = np.zeros(len(said), bool), np.zeros(len(said), np.int64)

    result = Score()
    for truth in truths:
        end = truth.start + truth.count
        near = slice(np.searchsorted(reach, truth.start, "right"), np.searchsorted(starts, end))
        shared = (np.minimum(ends[near], end) - np.maximum(starts[near], truth.start)).clip(0)
        if truth.label in _SKIPPED:
            skipped[near] += shared
        if truth.label in (*_SKIPPED, NOISE):
            continue
        label = truth.label if truth.label in labels else UNKNOWN
        offset_hz = getattr(truth, "offset_hz", None)
        if label == UNKNOWN:
            shared *= [_placed(verdict, offset_hz) for verdict in said[near]] or 1
            result.other_samples += truth.count
            result.other_samples_named += int(shared[named[near]].sum())
        answer = MISSED
        for index in near.start + np.flatnonzero(2 * shared > counts[near] + truth.count - shared):
            verdict = said[index]
            if answer != label and _placed(verdict, offset_hz):
                alike = verdict.offset_hz and verdict.label == merged(label)
                answer = label if alike else verdict.label
                matched[index] |= answer == label
        result.outcomes[Outcome(label, answer, _whole_db(truth))] += 1

    counted = named & (matched | (2 * skipped <= counts))
    result.named_verdicts, result.false_bursts = int(counted.sum()), int((counted & ~matched).sum())
    return result


def score_time(
    truths: Iterable[Truth], verdicts: Iterable[Verdict], labels: Sequence[str]
) -> Score:
    """As `score`, but counting labelled samples, with 802.11n and ac as one class.

    This is the rule for verdicts on windows and looks. labels: the names that they can have.
    """
    said = sorted(verdicts, key=lambda verdict: verdict.sample_start)
    starts = np.array([verdict.sample_start for verdict in said], np.int64)
    reach = np.maximum.accumulate(starts + [verdict.sample_count for verdict in said])
    result = Score()
    for truth in truths:
        if truth.label in _SKIPPED:
            continue
        label = merged(truth.label) if merged(truth.label) in labels else UNKNOWN
        end, snr_db = truth.start + truth.count, _whole_db(truth)
        spans: dict[tuple[int, int], str] = {}  # a multi-label window is right if any label is
        for v in said[np.searchsorted(reach, truth.start, "right") : np.searchsorted(starts, end)]:
            span = max(v.sample_start, truth.start), min(v.sample_start + v.sample_count, end)
            if spans.get(span) != label:
                spans[span] = merged(v.label)
        for (first, last), answer in spans.items():
            result.outcomes[Outcome(label, answer, snr_db)] += last - first
            if label in (UNKNOWN, NOISE):
                result.other_samples += last - first
                result.other_samples_named += (last - first) * (answer not in (UNKNOWN, NOISE))
    return result
