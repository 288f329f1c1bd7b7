"""What a classifier says, and the part that every way of judging a stream shares."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .contract import Contract
from .frontend import IQ, Batch
from .model import Model

#: Samples by which a signal's next piece may miss the last one's end.
SIGNAL_SEAM = 512


class Verdict(NamedTuple):
    sample_start: int  # in the source's own samples
    sample_count: int
    label: str
    confidence: float  # the probability of that label
    power_dbfs: float  # mean |x|^2 in the model's band, without DC; 0 dBFS is an amplitude of 1
    continues: bool  # the signal goes on in the next verdict with this offset
    probabilities: tuple[float, ...]  # in the order of the model's labels
    offset_hz: float = (
        0.0  # from the centre: of a neighbour's channel, or of a signal that was found
    )
    channel: int | None = None  # the one that is classified, where it was chosen by number
    bandwidth_hz: float | None = None  # of a signal that was found; it holds 99% of the power


class Findings(NamedTuple):
    """Verdicts as columns, with spans at the model's rate and linear powers."""

    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    names: NDArray[np.intp]  # places in `Judge.names`
    confidence: NDArray[Any]
    power: NDArray[np.float64]
    continues: NDArray[np.bool_]
    probabilities: NDArray[Any]
    offsets_hz: NDArray[np.float64]
    bandwidths_hz: NDArray[np.float64] | None = None


def renaming(labels: Sequence[str], alike: dict[str, str], names: list[str]) -> NDArray[np.float64]:
    """A matrix that sums the probabilities of labels into those of their names."""
    return np.eye(len(names))[[names.index(alike.get(label, label)) for label in labels]]


class Judge(ABC):
    """Takes the windows of a stream in order. Every interface gets its verdicts from one."""

    def __init__(self, model: Model, labels: Sequence[str]) -> None:
        self.model = model
        self.contract: Contract = model.contract
        self.names = list(dict.fromkeys([*labels, *model.contract.alike.values()]))
        #: Of the windows, in Hz. While it is unknown, frequencies are shares of the rate.
        self.rate = model.contract.sample_rate or 1.0
        #: The source sample at which the windows' offsets are 0.
        self.origin = 0
        self.restart(0)

    def restart(self, offset: int, ratio: tuple[int, int] = (1, 1)) -> None:
        """Begin a stretch of unbroken samples, at `offset` in the stream at the model's rate.

        ratio: the (interpolation, decimation) that led from the source's rate to the model's.
        """
        self._ratio = ratio
        self.offset = offset  # of the next window

    @abstractmethod
    def push(self, windows: IQ, gains: NDArray[np.float64], valid: int | None) -> list[Verdict]:
        """The verdicts that these normalised windows complete.

        valid: the real samples in the last window if it ends the stretch, which completes all.
        """

    @property
    def batch(self) -> int:
        """The windows in each batch of a `stream`, for the most speed."""
        return self.model.batch

    def stream(self, batches: Iterable[Batch], is_live: bool = False) -> Iterator[list[Verdict]]:
        """As a `push` of each, but it may read ahead. is_live: it then keeps that short."""
        return (self.push(batch.iq, batch.gains, batch.valid) for batch in batches)

    def cut(self) -> list[Verdict]:
        """End the stretch without a last window, at `offset + contract.context`."""
        return []

    @property
    def settled(self) -> int:
        """The offset before which no later verdict of this stretch starts."""
        return self.offset

    def _advance(self, windows: int, valid: int | None, found: Findings | None) -> list[Verdict]:
        self.offset += windows * self.contract.hop
        if found is None:
            return []
        (up, down), widths = self._ratio, found.bandwidths_hz
        starts, ends = found.starts * down // up, found.ends * down // up
        if valid is not None:  # the resampler's last sample may outlast the source's
            ends = ends.clip(max=(self.offset - self.contract.hop + valid - 1) * down // up + 1)
        columns = (
            (starts + self.origin).tolist(),
            (ends - starts).tolist(),
            map(self.names.__getitem__, found.names.tolist()),
            found.confidence.clip(0, 1).tolist(),
            (10 * np.log10(found.power + 1e-30)).tolist(),
            found.continues.tolist(),
            map(tuple, found.probabilities.tolist()),
            found.offsets_hz.tolist(),
            repeat(None, len(starts)),
            repeat(None, len(starts)) if widths is None else widths.tolist(),
        )
        return list(map(Verdict._make, zip(*columns, strict=True)))
