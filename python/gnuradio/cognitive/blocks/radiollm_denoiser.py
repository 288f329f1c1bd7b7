"""The block that runs a denoiser on a stream."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.denoise import Denoiser
from ..core.frontend import IQ
from ..core.model import Model
from ..core.repairs_marks import DROPOUT
from ..core.shipped import DEFAULT_DENOISER
from .native import compiled, pmt
from .relayed import ModelLike, RelayedBlock, load
from .worker import WAIT, Worker

_SWITCHES = ("fill_zeros", "remove_impulses", "remove_tones")
_HOLD = 1 << 23  # with skipping, the samples that may arrive while the output awaits one run


class _Cleaner(Worker):
    """Puts denoised samples in place of those that the relay holds."""

    queue_s = 0.05  # skipped samples leave all at once, and must fit a classifier's queue
    grace_s = 0.0  # the output has stopped

    def __init__(self, model: ModelLike, threads: int, provider: str, when_behind: str) -> None:
        self._loading = threads, provider
        self.set_model(model)  # before there is a block to keep alive
        super().__init__("radiollm_denoiser", when_behind, compiled.Outlet.WAITS, [DROPOUT])
        self.switches = dict.fromkeys(_SWITCHES, False)
        self.begin()

    def set_model(self, model: ModelLike) -> None:
        loaded = load(model, *self._loading)
        loaded.require_denoiser()
        self.model: Model = loaded

    def obey(self, command: dict[str, Any]) -> None:
        model = command.pop("model", self.model)
        if not all(key in _SWITCHES and isinstance(on, bool) for key, on in command.items()):
            raise ValueError(f"Send model, or true or false for {', '.join(_SWITCHES)}.")
        self.set_model(model)
        self.switches.update(command)

    def name_totals(self, covered: int, idle: int) -> dict[str, Any]:
        return {"classified": None, "idle": None, "denoised": idle}

    def begin(self) -> None:
        super().begin()
        self._done = self._marked = 0  # the ends of the output and of the dropouts
        self._denoiser = Denoiser(self.model, self.health.warn)
        self.prepare()

    def prepare(self) -> int:
        if self._denoiser.model is not self.model:
            self.finish()
            self._denoiser = Denoiser(self.model, self.health.warn)
            self._restart(self.position)
        self.size_queue(self._denoiser.step, hold=_HOLD)
        return self._denoiser.model.contract.hop

    def follow(self, tags: list[Any], values: dict[str, Any]) -> None:
        if self.line.follow(self.position, tags):
            self.finish()
        for tag in tags:
            if str(tag.key) == DROPOUT:
                self._note_dropout(tag.value)

    def feed(self, items: IQ, gains: NDArray[np.float64]) -> None:
        self.announce(self._denoiser.model)
        self._set_switches()
        self._put(self._denoiser.push(items))

    def skip(self, end: int) -> None:
        self.relay.pass_on(end)
        self.ledger.skip(self.in_source(end))
        self._restart(end)

    def finish(self) -> None:
        self._set_switches()
        self._put(self._denoiser.finish())

    def _set_switches(self) -> None:
        for name in _SWITCHES:
            setattr(self._denoiser, name, self.switches[name])

    def _restart(self, offset: int) -> None:
        self._done = offset
        self._denoiser.reset()
        if self._marked > offset:
            self._denoiser.mark_dropouts([(0, self._marked - offset)])

    def _put(self, denoised: IQ) -> None:
        if len(denoised):
            start, self._done = self._done, self._done + len(denoised)
            late = self.relay.replace(self._done, denoised)
            self.ledger.skip(self.in_source(start + late))
            self.ledger.see(self.in_source(self._done))

    def _note_dropout(self, value: Any) -> None:
        if pmt.is_uint64(value) or (pmt.is_integer(value) and pmt.to_long(value) >= 0):
            self._denoiser.mark_dropouts([(0, pmt.to_uint64(value))])
            self._marked = max(self._marked, self.position + pmt.to_uint64(value))
        else:
            self.health.warn(
                f"A {DROPOUT} tag is ignored, like any other whose value is not a count of "
                "samples. Give an integer, 0 or more, such as pmt.from_long(20)."
            )


class radiollm_denoiser(RelayedBlock):
    """A complex stream in and out, with the same length, alignment, scale and tags.

    model: the name of a shipped denoiser, a path or a `Model`. A `dropout` tag marks as many
    samples as its value says, to be filled. The switches are those of `denoise`. when_behind:
    "wait" holds up the source; "skip" passes samples as they came, under a `skipped` tag.
    The setters are safe while the block runs. See docs/blocks.md.
    """

    def __init__(
        self,
        model: ModelLike = DEFAULT_DENOISER,
        threads: int = 1,
        *,
        fill_zeros: bool = False,
        remove_impulses: bool = False,
        remove_tones: bool = False,
        when_behind: str = WAIT,
        provider: str = "auto",
    ) -> None:
        cleaner = _Cleaner(model, threads, provider, when_behind)
        super().__init__("radiollm_denoiser", cleaner, True)
        self._cleaner = cleaner
        self.set_fill_zeros(fill_zeros)
        self.set_remove_impulses(remove_impulses)
        self.set_remove_tones(remove_tones)

    @property
    def model(self) -> Model:
        return self._cleaner.model

    def set_model(self, model: ModelLike) -> None:
        """It loads on the caller's thread; after an error the old one stays."""
        self._cleaner.set_model(model)

    def set_fill_zeros(self, fill_zeros: bool) -> None:
        self._cleaner.switches["fill_zeros"] = bool(fill_zeros)

    def set_remove_impulses(self, remove_impulses: bool) -> None:
        self._cleaner.switches["remove_impulses"] = bool(remove_impulses)

    def set_remove_tones(self, remove_tones: bool) -> None:
        self._cleaner.switches["remove_tones"] = bool(remove_tones)
