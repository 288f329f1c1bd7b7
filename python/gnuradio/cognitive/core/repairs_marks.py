"""Keep track of which samples of a stream are marked as dropouts."""

from __future__ import annotations

import heapq
import operator
import reprlib
from collections.abc import Iterable

import numpy as np

from .errors import RecordingError
from .masks import Mask

#: The key of a stream tag, and the label of a SigMF annotation.
DROPOUT = "dropout"

Span = tuple[int, int]


def checked_spans(dropouts: Iterable[Span]) -> list[Span]:
    """A user's (start, count) pairs as Python integers."""
    spans: list[Span] = []
    entry: object = dropouts
    try:
        for entry in dropouts:
            start, count = map(operator.index, entry)
            if min(start, count) < 0:
                raise ValueError
            spans.append((start, count))
    except (TypeError, ValueError):
        raise ValueError(
            f"dropouts has {reprlib.repr(entry)}, which is not a start and a count. Give pairs of "
            "whole numbers of samples, 0 or more, such as dropouts=[(1000, 20)]."
        ) from None
    return spans


def spans_within(dropouts: Iterable[Span], samples: int) -> list[Span]:
    """Like `checked_spans`. A span may run past the last sample, but not start there."""
    spans = checked_spans(dropouts)
    for start, count in spans:
        if count and start >= samples:
            raise RecordingError(
                f"A dropout starts at sample {start}, but there are only {samples} samples. "
                "Count complex samples, from 0 at the first."
            )
    return spans


class Marks:
    """Spans in any order, which may overlap. Those that the stream has passed are forgotten."""

    def __init__(self) -> None:
        self._ahead: list[Span] = []  # a heap of (start, end)
        self._reached: list[Span] = []  # merged, and in order

    def add(self, start: int, count: int) -> None:
        if count:
            heapq.heappush(self._ahead, (start, start + count))

    def mask(self, start: int, count: int, keep: int) -> Mask | None:
        """For those samples, or None if no mark is near. No later call may go back over `keep`."""
        reached = self._reached = [span for span in self._reached if span[1] > start - keep]
        while self._ahead and self._ahead[0][0] < start + count:
            first, end = heapq.heappop(self._ahead)
            if reached and reached[-1][0] <= first <= reached[-1][1]:
                reached[-1] = reached[-1][0], max(reached[-1][1], end)
            else:
                reached.append((first, end))
        if not reached:
            return None
        mask = np.zeros(count, np.bool_)
        for first, end in reached:
            mask[max(first - start, 0) : min(max(end - start, 0), count)] = True
        return mask
