"""One verdict for each burst, on this channel and on its neighbours."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .contract import Thresholds
from .frontend import IQ, Batch
from .labels import UNKNOWN
from .listener import Heard, Listener, Windows
from .model import Model
from .native import dsp
from .verdicts import Findings, Judge, Verdict, renaming

#: A signal longer than this is reported in pieces, so that a jammer is seen at once.
PIECE_SECONDS = 0.010

# A longer burst's mean is surer, so the doubt allowed in it grows, up to this many times.
_BRIEF_SECONDS, _MOST_DOUBT = 0.0002, 4

_RUNS_A_BATCH = 2  # fills a run even when half the windows are idle, and stays in cache
_BATCHES_A_JOIN = 4  # spreads the cost of naming


class BurstJudge(Judge):
    """Verdicts come in the order in which their bursts end."""

    def __init__(self, model: Model, thresholds: Thresholds | None = None) -> None:
        contract = model.contract
        self._limits = limits = thresholds or contract.thresholds
        self._unknown = contract.labels.index(UNKNOWN)
        self._trackers = {
            side: dsp.BurstTracker(
                window=contract.window,
                context=contract.context,
                token=contract.token,
                slot=contract.slot,
                first_row=first_row,
                classes=len(contract.labels) + len(contract.offsets_hz) * abs(side),
                unknown=-1 if side else self._unknown,
                busy=limits.busy,
                start=limits.neighbour_start if side else limits.start,
                gap=limits.gap_slots,
                mean_busy=limits.neighbour_mean_busy if side else limits.mean_busy,
                shortest=int(limits.shortest),
                longest=round(PIECE_SECONDS * contract.stated_rate),
            )
            for side, first_row in contract.tracks.items()
        }
        super().__init__(model, contract.labels)
        self._plain = renaming(contract.labels, {}, self.names)
        self._merged = renaming(contract.labels, contract.alike, self.names)

    def restart(self, offset: int, ratio: tuple[int, int] = (1, 1)) -> None:
        super().restart(offset, ratio)
        is_stock = self._limits == self.contract.thresholds  # others may ask for fainter bursts
        self._listener = Listener(self.model, self.model.passes_over_idle and is_stock)
        for tracker in self._trackers.values():
            tracker.restart(offset)

    def push(self, windows: IQ, gains: NDArray[np.float64], valid: int | None) -> list[Verdict]:
        step = self.model.share(len(windows))
        parts: list[Windows] = [
            (windows[at : at + step], gains[at : at + step], None)
            for at in range(0, len(windows), step)
        ]
        parts[-1] = (*parts[-1][:2], valid)
        return self._join(self._listener.hear(parts))

    @property
    def batch(self) -> int:
        runs = _RUNS_A_BATCH * min(threads := self.model.threads, 2)  # handing over costs too
        return self.model.share(runs * self.contract.run_windows * threads)

    def stream(self, batches: Iterable[Batch], is_live: bool = False) -> Iterator[list[Verdict]]:
        heard = self._listener.hear((batch.iq, batch.gains, batch.valid) for batch in batches)
        more = 0 if is_live else _BATCHES_A_JOIN - 1
        return (self._join(chain([first], islice(heard, more))) for first in heard)

    def cut(self) -> list[Verdict]:
        contract = self.contract  # of a last window that ends with its context, nothing is read
        outputs = np.zeros((1, *contract.output_shape), np.float32)
        return self.join(outputs, np.zeros((1, contract.window // contract.slot)), contract.context)

    @property
    def settled(self) -> int:
        contract = self.contract  # an open burst is a piece at most, and then doubtful slots
        doubt = contract.window + 4 * round(self._limits.gap_slots) * contract.slot
        return self.offset - round(PIECE_SECONDS * contract.stated_rate) - doubt

    def join(
        self, outputs: NDArray[np.float32], energies: NDArray[np.float64], valid: int | None
    ) -> list[Verdict]:
        """As `push`, from the model's outputs and `dsp.slot_energies`."""
        return self._join([Heard(outputs, energies, valid)])

    def _join(self, heard: Iterable[Heard]) -> list[Verdict]:
        windows, valid = 0, None
        for outputs, energies, valid in heard:
            windows += len(outputs)
            for tracker in self._trackers.values():
                tracker.push(outputs, energies, valid)
        tracks: list[tuple[Any, ...]] = [
            (bursts["decided"], *self._name(bursts, side)[:-1])  # no bandwidths
            for side, tracker in self._trackers.items()
            if (bursts := tracker.take())
        ]
        if len(tracks) > 1:
            columns = [np.concatenate(column) for column in zip(*tracks, strict=True)]
            order = np.argsort(columns[0], kind="stable")
            tracks = [tuple(column[order] for column in columns)]
        return self._advance(windows, valid, Findings(*tracks[0][1:]) if tracks else None)

    def _name(self, bursts: dict[str, NDArray[Any]], side: int) -> Findings:
        count, labels = len(bursts["start"]), len(self.contract.labels)
        head, body = bursts["head"].reshape(count, -1), bursts["body"].reshape(count, -1)
        if side:
            offsets_hz = side * np.array(self.contract.offsets_hz)[body[:, labels:].argmax(1)]
            seen, total = np.zeros(count, bool), body[:, :labels].sum(1, keepdims=True)
            # The model leaves these rows at zero where the neighbour is faint.
            probabilities = body[:, :labels] / np.maximum(total, 1e-30)
        else:
            offsets_hz, seen = np.zeros(count), bursts["preamble"] > self._limits.preamble
            probabilities = np.where(seen[:, None], self._carry(head, body), body)
        return Findings(
            bursts["start"],
            bursts["start"] + bursts["count"],
            *self._choose(probabilities, seen, bursts["count"]),
            bursts["power"],
            bursts["continues"].astype(bool),
            probabilities,
            offsets_hz,
        )

    def _carry(self, head: NDArray[np.float32], body: NDArray[np.float32]) -> NDArray[np.float32]:
        """The whole burst says whether it is in a named class, and its preamble says which."""
        unknown = body[:, self._unknown]
        carried = head.copy()
        carried[:, self._unknown] = 0
        carried *= ((1 - unknown) / (carried.sum(1) + 1e-30))[:, None]
        carried[:, self._unknown] = unknown
        return carried

    def _choose(
        self,
        probabilities: NDArray[np.float32],
        seen: NDArray[np.bool_],
        samples: NDArray[np.int64],
    ) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        scores = np.where(seen[:, None], probabilities @ self._plain, probabilities @ self._merged)
        named = scores.copy()
        named[:, self._unknown] = -1
        longer = np.clip(samples / (_BRIEF_SECONDS * self.contract.stated_rate), 1, _MOST_DOUBT)
        bar = self._limits.named
        needed = np.where(seen, 0.5, np.maximum(1 - (1 - bar) * longer, min(bar, 0.5)))
        is_named = 1 - scores[:, self._unknown] >= needed
        best = np.where(is_named, named.argmax(1), self._unknown)
        return best, scores[np.arange(len(best)), best]
