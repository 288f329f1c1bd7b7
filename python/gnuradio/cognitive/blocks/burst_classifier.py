"""The whole chain from samples to verdicts, as one block."""

import math
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core import frontend
from ..core.errors import RecordingError
from ..core.frontend import IQ, Batch
from ..core.model import Model
from ..core.shipped import DEFAULT_MODEL
from ..core.verdicts import Judge
from ..core.windower import Windower
from .judging import ClassifierBlock, Judging, Settings, VerdictHandler
from .native import compiled, pmt
from .relayed import ModelLike
from .worker import WAIT, number_tag

_RATE_TOLERANCE = 1e-5  # radios report the rate they really run at; a resampler is 8 ppm off
_NOTHING: IQ = np.empty(0, np.complex64)
_ratio = lru_cache(16)(frontend.ratio)


def _frequency(hz: float) -> float:
    if not 0 <= hz < math.inf:
        raise ValueError(f"center_freq is {hz}. Give it in Hz, or 0 to follow the rx_freq tags.")
    return float(hz)


class SampleWorker(Judging):
    """It skips before it resamples, so a skipped sample costs one copy and no more."""

    def __init__(
        self,
        settings: Settings,
        on_verdicts: VerdictHandler | None,
        when_behind: str,
        pass_through: bool,
        rate: float,
        name: str = "burst_classifier",
    ) -> None:
        super().__init__(name, settings, on_verdicts, when_behind, pass_through, rate=rate)
        self.center_freq = 0.0
        self.begin()

    def set_center_freq(self, hz: float) -> None:
        self.center_freq = _frequency(hz)
        self.relay.mark(pmt.intern(compiled.TUNED_FREQ), pmt.from_double(self.center_freq))

    def obey(self, command: dict[str, Any]) -> None:
        hz = _frequency(command.pop("freq")) if "freq" in command else None
        if command:
            super().obey(command)
        if hz is not None:
            self.set_center_freq(hz)

    def begin(self) -> None:
        super().begin()
        self._windower: Windower | None = None
        self.line.follow(0, [number_tag(compiled.TUNED_FREQ, self.center_freq)])
        self.note_place(0)
        self._size_for(self.settings.judge)

    def prepare(self) -> int:
        if self.judge is not self.settings.judge:
            self._end_stretch()
        return self._windower.wanted if self._windower else 1

    def follow(self, tags: list[Any], values: dict[str, Any]) -> None:
        line = self.line
        if line.follow(self.position, tags):
            self._end_stretch()
        self.note_place(self.position)
        if line.tagged_rate and not math.isclose(
            line.tagged_rate, line.rate, rel_tol=_RATE_TOLERANCE
        ):
            self.health.warn(
                f"The stream's rx_rate tag says {line.tagged_rate:.10g} S/s but samp_rate is "
                f"{line.rate:.10g}; using samp_rate. If the tag is right, set samp_rate to 0."
            )

    def feed(self, items: IQ, gains: NDArray[np.float64]) -> None:
        self.prepare()  # the model may have changed while these were awaited
        self._windower = windower = self._windower or self._begin_stretch()
        step = max(min(self._batch, self.judge.model.share(len(items))), self._hop)
        self._judge(windower.push(items[at : at + step]) for at in range(0, len(items), step))

    def skip(self, end: int) -> None:
        self._windower = None
        self.cut()
        self.ledger.skip(self.in_source(end))
        self.relay.pass_on(end)

    def finish(self) -> None:
        self._end_stretch()
        super().finish()

    def _size_for(self, judge: Judge) -> tuple[int, int]:
        """Returns the ratio from the input's rate to the model's."""
        rate, model, contract = self.line.rate, judge.model, judge.contract
        up, down = _ratio(rate, contract.rate_for(rate)) if rate else (1, 1)
        self._hop = max(contract.hop * down // up, 1)
        self._batch = judge.batch * self._hop
        self.size_queue(min(self.piece_windows(model) * self._hop, 1 << 23))
        return up, down

    def _begin_stretch(self) -> Windower:
        if not (rate := self.line.rate):
            raise RecordingError(
                "samp_rate is 0, but the stream's first sample has no rx_rate tag. Set samp_rate."
            )
        judge = self.settings.judge
        judge.model.check_rate(rate, self.offset_hz)
        ratio = self._size_for(judge)
        self.open(judge, 0, self.position, ratio)
        return Windower(judge.contract, rate, ratio, self.offset_hz)

    def _end_stretch(self) -> None:
        if windower := self._windower:
            self._windower = None
            self._judge([windower.push(_NOTHING, last=True)], last=True)
            self.seen(self.position)

    def _judge(self, batches: Iterable[Batch | None], last: bool = False) -> None:
        def checked() -> Iterator[Batch]:
            for batch in filter(None, batches):
                if batch.bad_samples:
                    self.warn_of_bad_samples()
                yield batch

        for verdicts in self.judge.stream(checked(), self.skips):
            self.deliver(verdicts, last)


class burst_classifier(ClassifierBlock):
    """A complex stream in; one PDU for each verdict out on `pdus`. See docs/blocks.md.

    It does the work of `resampler`, `iq_slicer`, `rms_normalize` and `tprime_classifier`, as the
    model's contract says, so `set_model` takes any classifier.

    samp_rate, center_freq: in Hz; 0 follows the stream's rx_rate or rx_freq tags.
    offset_hz: where the channel is, from the stream's centre.
    pass_through: also send the stream on, with `verdict` and `skipped` tags.
    The other arguments are those of `tprime_classifier`.
    """

    def __init__(
        self,
        samp_rate: float,
        model: ModelLike = DEFAULT_MODEL,
        threads: int = 1,
        on_verdicts: VerdictHandler | None = None,
        window_ms: float = 0.0,
        offset_hz: float = 0.0,
        *,
        when_behind: str = WAIT,
        provider: str = "auto",
        pass_through: bool = False,
        center_freq: float = 0.0,
        thresholds: Mapping[str, float] | None = None,
    ) -> None:
        workers: list[SampleWorker] = []

        def check(model: Model) -> None:
            if rate := samp_rate or (workers and workers[0].line.rate):
                model.check_rate(rate, offset_hz)

        center_freq = _frequency(center_freq)
        settings = Settings(model, threads, provider, window_ms, thresholds, check)
        self._samples = SampleWorker(settings, on_verdicts, when_behind, pass_through, samp_rate)
        self._samples.offset_hz, self._samples.center_freq = offset_hz, center_freq
        workers.append(self._samples)
        super().__init__("burst_classifier", self._samples, pass_through)

    def set_center_freq(self, center_freq: float) -> None:
        """Call it after retuning a radio that does not tag retunes. No verdict spans the call."""
        self._samples.set_center_freq(center_freq)
