"""How fast PyTorch runs RadioLLM with each kind of prompt."""

import timeit
from dataclasses import replace
from functools import partial

import torch

from ...nets.radiollm.design import inner_length
from . import onnx_file, tasks
from .weights import Weights

TEXT, HYBRID, FIXED = "whole text prompt", "hybrid prompt", "fixed prefix"

_MODES = {TEXT: (True, False), HYBRID: (False, False), FIXED: (False, True)}


@torch.inference_mode()
def prompt_speeds(weights: Weights, frames: int = 16) -> dict[str, float]:
    """Samples a second, on one thread in float32; the best of three runs."""
    net, threads = weights.network(), torch.get_num_threads()
    length = inner_length(net.design.sources[0].length)
    iq, speeds = tasks.pairs(onnx_file.typical_frames(length)[:frames]), {}
    torch.set_num_threads(1)
    try:
        for name, (text, fixed) in _MODES.items():
            net.design = replace(net.design, text_prompt=text, export_mode=fixed)
            speeds[name] = (
                len(iq) * length / min(timeit.repeat(partial(net, iq), number=1, repeat=3))
            )
    finally:
        torch.set_num_threads(threads)
    return speeds
