"""From a model's outputs to one verdict for each burst."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .contract import Contract
from .labels import UNKNOWN
from .native import dsp

#: A signal longer than this is reported in pieces, so that a jammer is seen at once.
PIECE_SECONDS = 0.010


class Verdict(NamedTuple):
    sample_start: int  # in the source's own samples
    sample_count: int
    label: str
    confidence: float  # the probability of that label
    power_dbfs: float  # mean |x|^2 in the model's band, without DC; 0 dBFS is an amplitude of 1
    continues: bool  # the signal goes on in the next verdict
    probabilities: tuple[float, ...]  # in the order of the model's labels


class Judge:
    """Takes the windows of a stream in order. Every interface gets its verdicts from here."""

    def __init__(self, contract: Contract) -> None:
        self._contract = contract
        self._unknown = contract.labels.index(UNKNOWN)
        limits = contract.thresholds
        self._tracker = dsp.BurstTracker(
            window=contract.window,
            context=contract.context,
            token=contract.token,
            slot=contract.slot,
            classes=len(contract.labels),
            unknown=self._unknown,
            busy=limits.busy,
            start=limits.start,
            gap=limits.gap_slots,
            mean_busy=limits.mean_busy,
            shortest=int(limits.shortest),
            longest=round(PIECE_SECONDS * contract.sample_rate),
        )
        self._names = list(dict.fromkeys([*contract.labels, *contract.alike.values()]))
        # Sums the classes' probabilities into those of the names; the second merges look-alikes.
        self._plain = np.eye(len(contract.labels), len(self._names))
        merged = [self._names.index(contract.alike.get(label, label)) for label in contract.labels]
        self._merged = np.eye(len(self._names))[merged]
        self.restart(0)

    def restart(self, offset: int, ratio: tuple[int, int] = (1, 1)) -> None:
        """Begin a stretch of unbroken samples, at `offset` in the stream at the model's rate.

        ratio: the (interpolation, decimation) that led from the source's rate to the model's.
        """
        self._tracker.restart(offset)
        self._ratio = ratio
        self.offset = offset  # of the next window

    def push(
        self,
        outputs: NDArray[np.float32],
        energies: NDArray[np.float64],
        valid: int | None,
    ) -> list[Verdict]:
        """The bursts that these windows finish.

        energies: from `dsp.slot_energies`. valid: the real samples in the last window if it ends
        the stretch, which also finishes any open burst.
        """
        bursts = self._tracker.push(outputs, energies, valid)
        self.offset += len(outputs) * self._contract.hop
        count = len(bursts["start"])
        if not count:
            return []
        head, body = bursts["head"].reshape(count, -1), bursts["body"].reshape(count, -1)
        seen = bursts["preamble"] > self._contract.thresholds.preamble
        probabilities = np.where(seen[:, None], self._carry(head, body), body)
        best, confidence = self._choose(probabilities, seen)
        up, down = self._ratio
        starts = bursts["start"] * down // up
        ends = (bursts["start"] + bursts["count"]) * down // up
        if valid is not None:  # the resampler's last sample may outlast the source's
            ends = ends.clip(max=(self.offset - self._contract.hop + valid - 1) * down // up + 1)
        columns = (
            starts.tolist(),
            (ends - starts).tolist(),
            map(self._names.__getitem__, best.tolist()),
            confidence.tolist(),
            (10 * np.log10(bursts["power"] + 1e-30)).tolist(),
            bursts["continues"].astype(bool).tolist(),
            map(tuple, probabilities.tolist()),
        )
        return list(map(Verdict._make, zip(*columns, strict=True)))

    def _carry(self, head: NDArray[np.float32], body: NDArray[np.float32]) -> NDArray[np.float32]:
        """The whole burst says whether it is in a named class, and its preamble says which."""
        unknown = body[:, self._unknown]
        carried = head.copy()
        carried[:, self._unknown] = 0
        carried *= ((1 - unknown) / (carried.sum(1) + 1e-30))[:, None]
        carried[:, self._unknown] = unknown
        return carried

    def _choose(
        self, probabilities: NDArray[np.float32], seen: NDArray[np.bool_]
    ) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        scores = np.where(seen[:, None], probabilities @ self._plain, probabilities @ self._merged)
        named = scores.copy()
        named[:, self._unknown] = -1
        needed = np.where(seen, 0.5, self._contract.thresholds.named)
        is_named = 1 - scores[:, self._unknown] >= needed
        best = np.where(is_named, named.argmax(1), self._unknown)
        return best, scores[np.arange(len(best)), best].clip(0, 1)
