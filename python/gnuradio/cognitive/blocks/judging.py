"""What both classifiers do with their windows: judge, publish and book them."""

import math
import threading
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.classify import make_judge
from ..core.contract import BURSTS
from ..core.frontend import IQ
from ..core.labels import NOISE
from ..core.model import Model
from ..core.verdicts import Judge, Verdict
from .native import compiled, pmt
from .relayed import ModelLike, RelayedBlock, load
from .worker import Worker

PDUS = pmt.intern("pdus")

VerdictHandler = Callable[[list[Verdict]], None]

RATE_TOLERANCE = 1e-4
_QUEUE_LIMIT = 4096  # PDUs


class Settings:
    """The model and thresholds. Any thread may change them, which makes a new `judge`.

    check: raises if a model does not suit the block.
    """

    def __init__(
        self,
        model: ModelLike,
        threads: int,
        provider: str,
        window_ms: float,
        thresholds: Mapping[str, float] | None,
        check: Callable[[Model], object],
    ) -> None:
        self._loading, self._window_ms, self._check = (threads, provider), window_ms, check
        self._lock = threading.RLock()
        self.change(model, thresholds or {})

    def change(
        self,
        model: ModelLike | None = None,
        thresholds: Mapping[str, float] | None = None,
        /,
        **more: float,
    ) -> None:
        """All of it or, with an error, nothing. `thresholds` replaces earlier ones; `more` adds."""
        with self._lock:
            loaded = self.judge.model if model is None else load(model, *self._loading)
            wanted = {**(self._thresholds if thresholds is None else thresholds), **more}
            rest = loaded.contract.kind != BURSTS and not (thresholds or more)
            judge = make_judge(loaded, self._window_ms, None if rest else wanted)
            self._check(loaded)
            self.judge: Judge = judge
            self._thresholds: dict[str, float] = wanted


class Judging(Worker):
    """A stretch of unbroken samples is `open`ed and `push`ed, and ends with `valid` or a `cut`."""

    offset_hz = 0.0

    def __init__(
        self,
        name: str,
        settings: Settings,
        on_verdicts: VerdictHandler | None,
        when_behind: str,
        pass_through: bool = False,
        **stream: Any,
    ) -> None:
        outlet = compiled.Outlet.DROPS if pass_through else compiled.Outlet.NONE
        super().__init__(name, when_behind, outlet, **stream)
        self.message_port_register_out(PDUS)
        self.settings, self.judge, self._on_verdicts = settings, settings.judge, on_verdicts
        self._tagged = self.relay if pass_through else None

    @property
    def model(self) -> Model:
        return self.settings.judge.model

    def obey(self, command: dict[str, Any]) -> None:
        self.settings.change(command.pop("model", None), None, **command)

    def begin(self) -> None:
        super().begin()
        self.judging = False  # whether the open stretch has had a window
        self._origin, self._ratio = 0, (1, 1)

    def piece_windows(self, model: Model) -> int:
        """Several batches spread Python's cost, but lengthen the wait for a slow model."""
        return model.batch * (1 if model.contract.batch else 3 if self.skips else 6)

    def note_place(self, offset: int) -> None:
        """Later verdicts take the time and frequency that the tags up to `offset` give."""
        frequency = self.line.frequency
        self._place = (
            self.source_rate,
            pmt.PMT_NIL if frequency is None else pmt.from_double(frequency + self.offset_hz),
            self.line.time_at(offset),
            offset * self.upstream[1] / self.upstream[0],
        )

    def stamp(self, sample: int) -> dict[str, Any]:
        """The rx_time and rx_freq, where known, of a source sample of the latest verdicts."""
        rate, frequency, time, timed = self._place
        fields: dict[str, Any] = {}
        if not pmt.is_null(time):
            seconds, fraction = pmt.to_python(time)
            whole, fraction = divmod(fraction + (sample - timed) / rate, 1)
            fields[compiled.RX_TIME] = seconds + int(whole), fraction
        if not pmt.is_null(frequency):
            fields[compiled.RX_FREQ] = pmt.to_double(frequency)
        return fields

    def open(
        self, judge: Judge, offset: int, origin: int = 0, ratio: tuple[int, int] = (1, 1)
    ) -> None:
        """offset: of the first window, counted from `origin` at `ratio` times the input's rate."""
        self.judge = judge
        self.announce(judge.model)
        if 0 < self.source_rate < judge.contract.min_sample_rate * (1 - RATE_TOLERANCE):
            judge.model.check_rate(float(f"{self.source_rate:.5g}"))  # the ratio is not exact
        self._origin, self._ratio = origin, ratio
        up, down = ratio[0] * self.upstream[0], ratio[1] * self.upstream[1]
        judge.restart(offset, (up // math.gcd(up, down), down // math.gcd(up, down)))
        judge.origin = self.in_source(origin)
        judge.rate = judge.contract.rate_for(self.line.rate) or 1.0

    def push(self, windows: IQ, gains: NDArray[np.float64], valid: int | None) -> None:
        """After a push with `valid`, the caller says how far it has `seen`."""
        self.deliver(self.judge.push(windows, gains, valid), valid is not None)

    def deliver(self, verdicts: list[Verdict], last: bool) -> None:
        """What the judge has just said. last: that ended the stretch."""
        self._publish(verdicts)
        self.judging = not last
        if self.judging:
            self.seen(self._in_input(max(self.judge.settled, 0)))

    def cut(self) -> None:
        if self.judging:
            self.judging = False
            end = self._in_input(self.judge.offset + self.judge.contract.context)
            self._publish(self.judge.cut())
            self.seen(end)

    def seen(self, end: int) -> None:
        self.ledger.see(self.in_source(end))
        if self._tagged:
            self.relay.settle(end)

    def warn_of_bad_samples(self) -> None:
        self.health.warn("Some samples are NaN or infinite, and are read as silence.")

    def finish(self) -> None:
        self.cut()
        self.await_readers(PDUS, 0)

    def _in_input(self, offset: int) -> int:
        return self._origin + offset * self._ratio[1] // self._ratio[0]

    def _publish(self, verdicts: list[Verdict]) -> None:
        if not verdicts:
            return
        self.ledger.cover([(v[0], v[0] + v[1]) for v in verdicts if v.label != NOISE])
        if self._tagged or not pmt.is_null(self.message_subscribers(PDUS)):
            compiled.publish_verdicts(
                self.to_basic_block(), PDUS, verdicts, *self._place, self._tagged, self.upstream
            )
            self.await_readers(PDUS, _QUEUE_LIMIT)
        if self._on_verdicts:
            self._on_verdicts(verdicts)


class ClassifierBlock(RelayedBlock):
    def __init__(
        self, name: str, classifier: Judging, pass_through: bool = False, *ports: Any
    ) -> None:
        super().__init__(name, classifier, pass_through, PDUS, *ports)
        self.classifier = classifier

    @property
    def model(self) -> Model:
        return self.classifier.model

    def set_model(self, model: ModelLike) -> None:
        """Safe while running. It loads on the caller's thread; after an error the old one stays."""
        self.classifier.settings.change(model)

    def set_thresholds(self, thresholds: Mapping[str, float] | None = None, **more: float) -> None:
        """Safe while running. A dict replaces all earlier changes, and keywords add to them."""
        self.classifier.settings.change(None, thresholds, **more)
