"""How fast PyTorch runs RadioLLM with each kind of prompt."""

import timeit
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import torch

from ...nets.radiollm.design import inner_length
from . import onnx_file, tasks
from .weights import Weights

TEXT, HYBRID, FIXED = "whole text prompt", "hybrid prompt", "fixed prefix"

_MODES = {TEXT: (True, False), HYBRID: (False, False), FIXED: (False, True)}


def prompt_jobs(weights: Weights, frames: int) -> tuple[int, dict[str, Callable[[], None]]]:
    """The samples in a batch, and for each kind of prompt a function that runs it in float32."""
    net = weights.network()
    length = inner_length(net.design.sources[0].length)
    iq = tasks.pairs(onnx_file.typical_frames(length)[:frames])

    @torch.inference_mode()
    def run(text: bool, fixed: bool) -> None:
        net.design = replace(net.design, text_prompt=text, export_mode=fixed)
        net(iq)

    return len(iq) * length, {name: partial(run, *mode) for name, mode in _MODES.items()}


def prompt_speeds(weights: Weights, frames: int = 16) -> dict[str, float]:
    """Samples a second, on one thread; the best of three runs."""
    (samples, jobs), threads = prompt_jobs(weights, frames), torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        return {
            name: samples / min(timeit.repeat(job, number=1, repeat=3))
            for name, job in jobs.items()
        }
    finally:
        torch.set_num_threads(threads)
