"""`gr-cognitive bench` for a denoiser. Speeds are samples a second, by the clock."""

import os
import subprocess
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from ..blocks.native import gr
from ..blocks.radiollm_denoiser import radiollm_denoiser
from ..core.denoise import denoise
from ..core.model import DEFAULT_DENOISER, Model
from ..synth import link
from .timings import own_command, speed

_PIECE = 1 << 13


def paper_pipelines() -> dict[str, float]:
    """The shipped RadioLLM in PyTorch. The first is the model as published."""
    if not all(map(find_spec, ("torch", "transformers", "peft"))):
        return {}
    from ..train.radiollm import timing, weights

    speeds = timing.prompt_speeds(weights.load(DEFAULT_DENOISER))
    return {f"PyTorch, {name}": speeds[name] for name in (timing.HYBRID, timing.TEXT, timing.FIXED)}


def _flowgraph(path: Path, model: Model) -> None:
    from gnuradio import blocks  # type: ignore[attr-defined]

    graph, block = gr.top_block(), radiollm_denoiser(model)
    source = blocks.file_source(gr.sizeof_gr_complex, os.fspath(path), False)
    graph.connect(source, block, blocks.null_sink(gr.sizeof_gr_complex))
    graph.run()
    block.raise_if_failed()


def measure_all(folder: Path, model: Model, seconds: float, seed: int) -> dict[str, float]:
    """seconds: about how long the model takes over the long input."""
    piece, _ = link.receive("QPSK", _PIECE, link.Link(), np.random.default_rng(seed))
    short = speed(_PIECE, partial(denoise, piece, model))
    iq, path = (
        np.resize(piece, min(max(round(short * seconds), _PIECE), 1 << 25)),
        folder / "in.cf32",
    )
    iq.tofile(path)
    argv, env = own_command(
        "denoise", path, folder / "out", "--rate=1e6", "--force", f"--model={model.path}"
    )
    command = partial(subprocess.run, argv, env=env, check=True, capture_output=True)
    return {
        "flowgraph": speed(len(iq), partial(_flowgraph, path, model), runs=1),
        "command, start-up included": speed(len(iq), command, runs=1),
        "Python": speed(len(iq), partial(denoise, iq, model), runs=1),
        f"Python, {_PIECE} samples": short,
    }
