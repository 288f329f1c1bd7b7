"""The block that runs a model on windows and publishes one PDU for each verdict."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.contract import Contract
from ..core.errors import ModelError
from ..core.frontend import IQ
from ..core.model import Model
from ..core.shipped import DEFAULT_MODEL
from .judging import RATE_TOLERANCE, ClassifierBlock, Judging, Settings, VerdictHandler
from .native import compiled, pmt
from .relayed import ModelLike, load
from .worker import WAIT, number_tag

__all__ = ["VerdictHandler", "tprime_classifier"]

_FOLLOWED = (
    *(compiled.WINDOW_START, compiled.WINDOW_HOP, compiled.WINDOW_VALID),
    *(compiled.RMS_GAIN, compiled.BAD_SAMPLES),
)


def _wiring(contract: Contract) -> str:
    rate = contract.sample_rate
    return (
        f"{f'resampler(samp_rate, {rate:.0f}), ' if rate else ''}"
        f"iq_slicer({contract.window}, {contract.hop}) and rms_normalize({contract.window}, "
        f"vector=True, remove_dc={contract.normalization.remove_dc})"
    )


def _miswired(contract: Contract, problem: str) -> ModelError:
    return ModelError(
        f"tprime_classifier cannot run {contract.name}: {problem}. Use burst_classifier, or "
        f"feed it from {_wiring(contract)}."
    )


class _WindowWorker(Judging):
    """Its items are windows; other offsets count the samples that `iq_slicer` got."""

    def __init__(
        self, settings: Settings, on_verdicts: VerdictHandler | None, when_behind: str
    ) -> None:
        width, name = settings.judge.contract.window, "tprime_classifier"
        super().__init__(name, settings, on_verdicts, when_behind, followed=_FOLLOWED, width=width)
        self.begin()

    def begin(self) -> None:
        super().begin()
        if rate := self.judge.contract.sample_rate:  # until a tag says otherwise
            self.line.follow(0, [number_tag(compiled.RX_RATE, rate)])
        self._first: tuple[int, int] | None = None  # item and offset of the stretch's first window
        self._valid: int | None = None  # of its last, once that is next
        self.note_place(0)
        self.prepare()

    def prepare(self) -> int:
        self.size_queue(self.piece_windows(self.model), self.judge.contract.hop)
        return 1

    def follow(self, tags: list[Any], values: dict[str, Any]) -> None:
        contract = self.judge.contract
        if compiled.WINDOW_START in values:
            if (hop := pmt.to_uint64(values[compiled.WINDOW_HOP])) != contract.hop:
                raise _miswired(contract, f"its windows come {hop} samples apart")
            self._first = self.position, pmt.to_uint64(values[compiled.WINDOW_START])
            self._valid = None
        if compiled.WINDOW_VALID in values:
            self._valid = pmt.to_uint64(values[compiled.WINDOW_VALID])
        if compiled.BAD_SAMPLES in values:
            self.warn_of_bad_samples()
        self.line.follow(offset := self._offset(self.position), tags)
        rate = self.line.rate
        if rate and not math.isclose(rate, contract.rate_for(rate), rel_tol=RATE_TOLERANCE):
            raise _miswired(contract, f"its samples come at {rate / 1e6:g} MS/s")
        self.judge.rate = contract.rate_for(rate) or 1.0
        self.note_place(offset)

    def feed(self, items: IQ, gains: NDArray[np.float64]) -> None:
        if np.isnan(gains).any():
            raise _miswired(self.judge.contract, "its windows are not normalised")
        first = 0
        if self.judging and self.judge is not self.settings.judge and self._valid is None:
            first = 1  # the old judge ends where the next window starts
            self.push(items[:1], gains[:1], self.judge.contract.hop)
            self.seen(self._offset(self.position + 1))
        if first < len(items):
            if not self.judging:
                self.open(self.settings.judge, self._offset(self.position + first))
            self.push(items[first:], gains[first:], self._valid)
            if self._valid is not None:
                self.seen(self._end(self.position + len(items)))

    def skip(self, end: int) -> None:
        self.cut()
        if end:
            self.ledger.skip(self.in_source(self._end(end)))

    def _offset(self, item: int) -> int:
        if not self._first:
            raise _miswired(self.judge.contract, "its windows do not come from iq_slicer")
        return self._first[1] + (item - self._first[0]) * self.judge.contract.hop

    def _end(self, item: int) -> int:
        """Of the samples that the windows before `item` stand for."""
        return self._offset(item - 1) + (self._valid or self.judge.contract.hop)


class tprime_classifier(ClassifierBlock):
    """Windows from `iq_slicer` and `rms_normalize` in; PDUs out on `pdus`. See docs/blocks.md.

    model: a bundled model's name, a path or a `Model`. A later one must need the same wiring.
    on_verdicts: called from the block's thread with each batch of `Verdict`s.
    window_ms: one verdict for each look of this length; 0 for the model's own kind of verdict.
    when_behind: "wait" holds up the source; "skip" drops windows and counts them (docs/live.md).
    thresholds: those of `core.contract.Thresholds` that are to differ from the model's.
    """

    def __init__(
        self,
        model: ModelLike = DEFAULT_MODEL,
        threads: int = 1,
        on_verdicts: VerdictHandler | None = None,
        window_ms: float = 0.0,
        *,
        when_behind: str = WAIT,
        provider: str = "auto",
        thresholds: Mapping[str, float] | None = None,
    ) -> None:
        first = load(model, threads, provider)
        wiring = _wiring(first.contract)

        def check(later: Model) -> None:
            if _wiring(later.contract) != wiring:
                raise _miswired(later.contract, "it is wired for another model")

        settings = Settings(first, threads, provider, window_ms, thresholds, check)
        super().__init__("tprime_classifier", _WindowWorker(settings, on_verdicts, when_behind))
