"""Run a recording through the blocks, as the commands do."""

import threading
from collections.abc import Callable

from ..core.model import Model
from ..data import Recording
from .burst_classifier import burst_classifier
from .native import gr
from .recording_source import recording_source
from .tprime_classifier import VerdictHandler


def play(
    recording: Recording,
    model: Model,
    on_verdicts: VerdictHandler,
    on_progress: Callable[[int], None] = lambda samples: None,
    window_ms: float = 0.0,
    offset_hz: float = 0.0,
) -> None:
    """Returns at the recording's end. A block's error, or Ctrl-C, is raised here."""
    source = recording_source(recording)
    chain = burst_classifier(recording.sample_rate, model, 1, on_verdicts, window_ms, offset_hz)
    source.log_errors = chain.classifier.log_errors = False
    graph = gr.top_block()
    graph.connect(source, chain)
    ended = threading.Event()

    def wait() -> None:  # on its own thread, since on the main one it would swallow Ctrl-C
        graph.wait()
        ended.set()

    graph.start()
    threading.Thread(target=wait).start()
    try:
        while not ended.wait(0.5):
            on_progress(source.position)
    finally:
        graph.stop()
        ended.wait()
    chain.raise_if_failed()
    source.raise_if_failed()
