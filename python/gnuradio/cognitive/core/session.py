"""ONNX Runtime's sessions, opened the same way for every provider."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import InstallError, ModelError
from .providers import CPU, RUNTIME_NAMES

Floats = NDArray[np.float32]
Feed = Mapping[str, Floats]

QUIET = 4  # the runtime's log level at which only fatal errors show; others arrive as exceptions


class ProviderError(ModelError):
    """A GPU cannot be had, or cannot run this model."""


def one_line(error: object) -> str:
    return " ".join(str(error).split()).rstrip(".")


def cache_folder() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME", ""))
    if not cache.is_absolute():  # the XDG specification has an empty or relative one ignored
        cache = Path.home() / ".cache"
    return cache / "gr-cognitive"


def import_runtime() -> Any:
    """ONNX Runtime, which a Jetson brings itself and may not have yet."""
    try:
        import onnxruntime
    except ImportError as error:
        raise InstallError(
            f"ONNX Runtime cannot be imported ({error}). "
            "Install it with `pip install onnxruntime`, or on a Jetson use NVIDIA's wheel."
        ) from error
    if os.environ.get("ORT_DISABLE_TELEMETRY") == "1":  # the program may have loaded it before us
        onnxruntime.disable_telemetry_events()
    return onnxruntime


def _require_one_file(graph: bytes) -> None:
    """ONNX Runtime 1.22 reads weights from any absolute path that a graph names.

    The key for such a path follows its length, 8, whose last byte is 8 or 0. A tensor may have
    that name too, so the graph is tried with the word spoilt, which only the key cannot bear.
    """
    spoilt = graph.replace(b"\x08location", b"\x08LOCATION").replace(b"\0location", b"\0LOCATION")
    if spoilt != graph:
        try:
            open_session(spoilt)
        except Exception as error:  # the runtime's errors share no narrower base
            raise ValueError("it keeps weights in another file, which is never read") from error


def open_session(graph: bytes, gpus: Sequence[tuple[str, dict[str, object]]] = ()) -> Any:
    """gpus: providers with their options, in order of choice. The CPU comes after them."""
    onnxruntime = import_runtime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # whole batches run in parallel instead
    options.log_severity_level = QUIET
    _require_one_file(graph)
    if gpus:
        options.add_session_config_entry("session.record_ep_graph_assignment_info", "1")
    providers = [(RUNTIME_NAMES[name], settings) for name, settings in (*gpus, (CPU, {}))]
    session = onnxruntime.InferenceSession(graph, options, providers, enable_fallback=0)
    session.disable_fallback()  # older runtimes ignore that keyword, and go to the CPU in mid-run
    return session
