"""A torch network as a function of frames, like a loaded model's `run`."""

from collections.abc import Callable
from typing import Any

import torch
from numpy.typing import NDArray
from torch import nn

from ...synth.units import IQ
from .. import loop
from . import tasks

_SAMPLES_AT_ONCE = 1 << 12


def runner(net: nn.Module) -> Callable[[IQ], NDArray[Any]]:
    """Gives a classifier's logits, or a denoiser's complex frames."""

    @torch.no_grad()
    def run(iq: IQ) -> NDArray[Any]:
        net.to(loop.device()).eval()
        parts = tasks.pairs(iq).split(max(_SAMPLES_AT_ONCE // iq.shape[1], 1))
        with loop.mixed_precision():
            out = torch.cat([net(part.to(loop.device())).float().cpu() for part in parts])
        return (torch.view_as_complex(out.contiguous()) if out.ndim == 3 else out).numpy()

    return run
