"""One recording's part in `annotate`, wherever it runs: here, in a child or on a Dask worker."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from ..core.errors import CognitiveError, ModelError
from ..core.model import Model
from ..core.shipped import find_model
from ..data.annotating import Annotated, Settings, annotate_recording, file_sha256
from .repeats import BadSamplesOnce

_loading = threading.Lock()


@dataclass(frozen=True)
class Outcome:
    """result: or why there is none. notes: the warnings."""

    result: Annotated | str
    notes: tuple[str, ...] = ()


@lru_cache(maxsize=1)
def load_model(name: str, sha256: str, threads: int, provider: str) -> Model:
    if file_sha256(path := find_model(name)) != sha256:
        raise ModelError(
            f"{path} is not the model that this run began with. "
            "Give every worker the same file, and run again."
        )
    return Model(path, threads, provider=provider)


@contextmanager
def _noting() -> Iterator[dict[str, None]]:
    """Takes this thread's warnings, each once, to be shown with the name of their file."""
    notes: dict[str, None] = {}
    thread, logger = threading.get_ident(), logging.getLogger("gnuradio.cognitive")

    class Notes(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if record.thread == thread:
                notes[record.getMessage()] = None

    logger.addHandler(handler := Notes(logging.WARNING))
    handler.addFilter(BadSamplesOnce())
    logger.propagate = False
    try:
        yield notes
    finally:
        logger.removeHandler(handler)
        logger.propagate = True


@dataclass(frozen=True)
class Task:
    """model: the arguments of `load_model`."""

    path: Path
    model: tuple[str, str, int, str]
    settings: Settings
    force: bool

    def __call__(self, on_progress: Callable[[float], None] = lambda share: None) -> Outcome:
        result: Annotated | str
        with _noting() as notes:
            try:
                with _loading:
                    model = load_model(*self.model)
                result = annotate_recording(
                    self.path, model, self.model[1], self.settings, self.force, on_progress
                )
            except CognitiveError as error:
                result = str(error)
            except Exception as error:  # whatever one file does, the rest go on
                result = f"{type(error).__name__}: {error}"
        return Outcome(result, tuple(notes))
