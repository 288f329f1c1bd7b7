"""The block that raises an alert, with a clip, for whatever does not belong on the air."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.accounts import Accounts
from ..core.alert_rules import HealthRule, SignalRule, Trigger, allowed_names
from ..core.alert_settings import AlertSettings
from ..core.classify import make_judge
from ..core.errors import OutputError
from ..core.frontend import IQ
from ..core.labels import split_labels
from ..core.model import Model
from ..core.shipped import DEFAULT_MODEL
from ..core.verdicts import Verdict
from ..data.clips import CapError, ClipFolder, History, Piece
from ..data.sigmf_stretches import Mark
from .burst_classifier import SampleWorker
from .judging import ClassifierBlock, Settings
from .marking import Marker
from .native import pmt
from .relayed import ModelLike
from .worker import WAIT

ALERTS = pmt.intern("alerts")

Alert = dict[str, Any]


class _Watching(SampleWorker):
    """It keeps the samples that a verdict may yet need, so a late one still gets its clip."""

    def __init__(
        self,
        settings: Settings,
        when_behind: str,
        rate: float,
        rules: AlertSettings,
        folder: ClipFolder | None,
        on_alert: Callable[[Alert], None] | None,
    ) -> None:
        self._rules, self._folder, self._on_alert = rules, folder, on_alert
        super().__init__(settings, self._weigh, when_behind, False, rate, "burst_alert")
        self.message_port_register_out(ALERTS)

    def begin(self) -> None:
        super().begin()
        self._signals, self._faults = SignalRule(self._rules), HealthRule(self._rules.min_coverage)
        self._marker, self._history = Marker(self), History(0)
        self._stretch = 0, Mark()
        self._waiting: deque[tuple[int, int, Alert]] = deque()  # for the end of their clips
        self._trouble = ""

    def feed(self, items: IQ, gains: NDArray[np.float64]) -> None:
        if self._windower is None:
            self._stretch = self.position, self._marker.mark()
            if self.line.rate != self._history.rate:  # a clip has one rate
                self._release()
                self._history = History(self.line.rate)
        if self._folder:
            self._history.add(Piece(self.position, items.copy(), *self._stretch))
        super().feed(items, gains)
        self._release(self.position + len(items))
        needed = [self.ledger.seen - self._samples(self._rules.before_ms)]
        self._history.forget(min(needed + [first for first, _, _ in self._waiting]))

    def _follow(self, tags: list[Any]) -> None:
        """Even behind a resampler, spans count this block's own samples, as its clips do."""
        self.follow(tags, {})

    def review(self, totals: Accounts, final: bool) -> None:
        if final or totals.stalled_s:
            self._release()
        for kind, message in self._faults.check(totals, final, time.monotonic()):
            self._tell_fault(kind, message)
        if final:
            self.await_readers(ALERTS, 0)

    def _samples(self, ms: float) -> int:
        return round(ms / 1e3 * self._history.rate)

    def _weigh(self, verdicts: list[Verdict]) -> None:
        for trigger in self._signals.push(verdicts, self.judge, self._history.rate):
            start, count = trigger.verdict[:2]
            after = self._samples(self._rules.after_ms) if self._folder else 0
            first = start - self._samples(self._rules.before_ms)
            self._waiting.append((first, start + count + after, self._describe(trigger)))

    def _describe(self, trigger: Trigger) -> Alert:
        v, (origin, mark) = trigger.verdict, self._stretch
        fields = {
            "kind": "signal",
            "message": f"Unexpected signal: {v.label}, at {v.power_dbfs:.0f} dBFS.",
            "time": mark.after(v.sample_start - origin, self._history.rate).utc,
            **v._asdict(),
            "duration_ms": round(trigger.duration_s * 1e3, 4),
            "sample_rate": self._history.rate,
            **self.stamp(v.sample_start),
        }
        del fields["probabilities"], fields["continues"]
        return {key: value for key, value in fields.items() if value is not None}

    def _release(self, reached: float = float("inf")) -> None:
        while self._waiting and self._waiting[0][1] <= reached:
            first, end, alert = self._waiting.popleft()
            trouble = message = ""
            if self._folder:
                pieces = list(self._history.between(first, end))
                try:
                    alert["clip"] = str(self._folder.save(pieces, self._history.rate, alert))
                except OutputError as error:
                    trouble = "clip_cap" if isinstance(error, CapError) else "clip_failed"
                    message = str(error)
            self._tell(alert)
            if trouble and trouble != self._trouble:
                self._tell_fault(trouble, message)
            self._trouble = trouble

    def _tell_fault(self, kind: str, message: str) -> None:
        now = {"time": Mark(time_ns=time.time_ns()).utc} if self.skips else {}
        self._tell({"kind": kind, "message": message, **now, "sample_start": self.position})

    def _tell(self, alert: Alert) -> None:
        self.message_port_pub(ALERTS, pmt.to_pmt(alert))
        if self.log_errors:
            self.logger.warn(alert["message"])
        if self._on_alert:
            self._on_alert(alert)


class burst_alert(ClassifierBlock):
    """A `burst_classifier` that also sends a dict on `alerts`. See docs/how-to/watch.md.

    allowed: a list of classes, or one string with commas. clips: a folder, made if need be.
    on_alert: gets each alert on the block's thread, even one that comes during stop().
    rules: any other field of `AlertSettings`.
    """

    def __init__(
        self,
        samp_rate: float,
        allowed: str | Iterable[str],
        clips: str | os.PathLike[str] = "clips",
        *,
        model: ModelLike = DEFAULT_MODEL,
        threads: int = 1,
        provider: str = "auto",
        when_behind: str = WAIT,
        offset_hz: float = 0.0,
        on_alert: Callable[[Alert], None] | None = None,
        **rules: float,
    ) -> None:
        wanted = AlertSettings(split_labels(allowed), **rules)

        def check(model: Model) -> None:
            allowed_names(wanted.allowed, make_judge(model))
            if samp_rate:
                model.check_rate(samp_rate, offset_hz)

        settings = Settings(model, threads, provider, 0.0, None, check)
        folder = ClipFolder(clips, wanted.cap_mb * 1e6) if wanted.cap_mb else None
        self._watching = _Watching(settings, when_behind, samp_rate, wanted, folder, on_alert)
        self._watching.offset_hz = offset_hz
        super().__init__("burst_alert", self._watching, False, ALERTS)

    def set_center_freq(self, center_freq: float) -> None:
        """Call it after retuning a radio that does not tag retunes."""
        self._watching.set_center_freq(center_freq)
