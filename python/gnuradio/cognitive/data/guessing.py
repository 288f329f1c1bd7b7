"""Verdicts to one guess for each burst, with its frequency edges."""

from array import array
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from math import ceil, floor

import numpy as np

from ..core.classify import UNNUMBERED
from ..core.contract import Contract
from ..core.joining import Joiner
from ..core.verdicts import Verdict
from .recording import Segment
from .sigmf_guesses import Guess

_COLUMNS, _START, _CONFIDENCE = (
    len(Guess._fields),
    *map(Guess._fields.index, ("start", "confidence")),
)
_BATCH = 4096


class Guesses:
    """It keeps 56 bytes for each."""

    def __init__(self, contract: Contract, sample_rate: float, looks: bool = False) -> None:
        self._rate, self._width_hz = sample_rate, contract.rate_for(sample_rate)
        self._joiner = Joiner("looks" if looks else contract.kind)
        self._table = array("d")
        self._names: dict[str, int] = {}

    def __len__(self) -> int:
        return len(self._table) // _COLUMNS

    def add(
        self, verdicts: Iterable[Verdict], segment: Segment, offsets_hz: Mapping[int, float]
    ) -> None:
        """All of one segment's. offsets_hz: from its centre, by channel, as in a `Plan`."""
        for burst in chain(self._joiner.push(verdicts), self._joiner.finish()):
            channel_hz = offsets_hz[burst.channel or UNNUMBERED]
            width_hz = burst.bandwidth_hz or self._width_hz
            edges = self._edges(segment.frequency_hz or 0.0, channel_hz + burst.offset_hz, width_hz)
            name = self._names.setdefault(burst.label, len(self._names))
            place_hz = round(channel_hz + burst.offset_hz) if burst.bandwidth_hz is None else 0
            span = burst.sample_start, burst.sample_count
            self._table.extend((name, *span, *edges, burst.confidence, place_hz))

    def _edges(self, centre_hz: float, offset_hz: float, width_hz: float) -> tuple[int, int]:
        """Cut to the recorded band, if any of it lies there."""
        lower, upper, half = offset_hz - width_hz / 2, offset_hz + width_hz / 2, self._rate / 2
        if lower < half and upper > -half:
            lower, upper = max(lower, -half), min(upper, half)
        return floor(centre_hz + lower), ceil(centre_hz + upper)

    def in_order(self, first_index: int = 0) -> Iterator[Guess]:
        """By start, with the file's first sample counted as `first_index`."""
        table, names = np.frombuffer(self._table).reshape(-1, _COLUMNS), list(self._names)
        order = np.argsort(table[:, _START], kind="stable")
        for at in range(0, len(order), _BATCH):
            rows = np.nan_to_num(table[order[at : at + _BATCH]])
            for (name, start, count, lower, upper, _, offset), confidence in zip(
                rows.astype(np.int64).tolist(), rows[:, _CONFIDENCE].tolist(), strict=True
            ):
                yield Guess(
                    names[name], first_index + start, count, lower, upper, confidence, offset
                )
