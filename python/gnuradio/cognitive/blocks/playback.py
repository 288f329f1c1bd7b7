"""Run a recording or a radio through the blocks, as the commands do."""

import threading
import time
from collections.abc import Callable
from typing import Any

from ..core.model import Model
from ..data import Recording
from ..data.pipes import Pipe
from .burst_classifier import burst_classifier
from .native import gr
from .radios import RadioError
from .recording_source import recording_source
from .tprime_classifier import VerdictHandler

_TICK_S = 0.05
PATIENCE_S = 5.0


class Source:
    """A file, a pipe or a radio at the head of `graph`, which runs once.

    block: a `recording_source` or a `radio_source`. samples: in all; None if there is no end.
    patience_s: a radio that sends nothing for this long ends the run; None waits for ever.
    """

    def __init__(self, block: Any, sample_rate: float, samples: int | None) -> None:
        self.block, self.sample_rate, self.samples = block, sample_rate, samples
        self.is_radio = not isinstance(block, recording_source)
        self.is_file = not (self.is_radio or isinstance(block.recording, Pipe))
        self.when_behind = "skip" if self.is_radio else "wait"
        self.patience_s = PATIENCE_S if self.is_radio else None
        self.graph = gr.top_block()
        self._stalled = False
        block.log_errors = False

    @classmethod
    def of_recording(cls, recording: Recording, seconds: float = 0.0) -> "Source":
        block = recording_source(recording, seconds=seconds)
        is_endless = recording.is_endless(block.samples)
        return cls(block, recording.sample_rate, None if is_endless else block.samples)

    def retune(self, hz: float) -> float:
        """Returns the frequency that the radio took. Safe while running."""
        if not self.is_radio:
            raise RadioError("A recording cannot be retuned. Give a radio, with --uhd or --soapy.")
        self.block.tune(hz)
        return float(self.block.frequency_hz)

    def run(self, *chain: Any, on_tick: Callable[[int], bool | None] = lambda _: None) -> None:
        """Feed the chain, and any branches already in `graph`, until the samples end.

        on_tick: gets the samples so far, 20 times a second, and stops the run by returning True.
        Write the totals afterwards, and then call `raise_if_failed` here and on the blocks.
        """
        if chain:
            self.graph.connect(self.block, *chain)
        ended = threading.Event()

        def wait() -> None:  # on its own thread, since on the main one it would swallow Ctrl-C
            self.graph.wait()
            ended.set()

        self.graph.start()
        threading.Thread(target=wait).start()
        position, moved = 0, time.monotonic()
        try:
            while not (ended.wait(_TICK_S) or on_tick(reached := self.block.position)):
                if reached != position or reached == self.samples:  # all in is no stall
                    position, moved = reached, time.monotonic()
                elif self.patience_s and time.monotonic() - moved > self.patience_s:
                    self._stalled = True
                    break
        finally:
            self.graph.stop()
            ended.wait()

    def raise_if_failed(self) -> None:
        if not self.is_radio:
            self.block.raise_if_failed()
        if self._stalled:
            raise RadioError(
                f"The radio sent no samples for {self.patience_s:g} s. "
                "Check its cable and power, and the driver's messages above."
            )


def play(recording: Recording, model: Model, on_verdicts: VerdictHandler) -> None:
    """Returns at the recording's end. A block's error, or Ctrl-C, is raised here."""
    source = Source.of_recording(recording)
    chain = burst_classifier(recording.sample_rate, model, 1, on_verdicts)
    chain.log_errors = False
    source.run(chain)
    chain.raise_if_failed()
    source.raise_if_failed()
