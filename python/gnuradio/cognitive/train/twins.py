"""The shipped networks in eager PyTorch, to time a provider against.

All but RadioLLM have random weights, which cost the same.
"""

from collections.abc import Callable
from dataclasses import replace
from importlib.util import find_spec

import torch
from torch import Tensor, nn
from torch.export.passes import move_to_device_pass

from ..core.contract import FLOOR, GAINS, NAMING, SYMBOLS, Contract
from ..core.session import Floats
from ..core.shipped import RADIOLLM
from ..nets.denoise_stream import FloorFinder, Remodulator, Shrinker
from ..nets.features import describe, measure
from ..nets.modulation import ModulationNamer
from ..nets.wifi_stream import Shape, WifiStream
from .networks import NETWORKS

#: Takes a stage's name, or "" for a model with none, and its inputs.
Twin = Callable[..., list[Floats]]


class _FromSamples(nn.Module):
    """`wifi-stream` with its features. It names no neighbours, which spares PyTorch some work."""

    def __init__(self) -> None:
        super().__init__()
        self.net = WifiStream(Shape())

    def forward(self, iq: Tensor) -> Tensor:
        logits: Tensor = self.net(describe(measure(iq)))
        return logits.sigmoid()


def networks(contract: Contract, batch: int, device: str) -> dict[str, nn.Module]:
    """By stage, on the device. None if the design is not known."""
    nets: dict[str, nn.Module] = {}
    if contract.stages:
        nets = {FLOOR: FloorFinder(), SYMBOLS: Remodulator(), GAINS: Shrinker()}
        nets[NAMING] = ModulationNamer(len(contract.labels) + 1)
    elif contract.kernel and contract.window == Shape().window:
        # The features keep their constants outside any module, where `to` does not reach.
        example = torch.zeros(batch, contract.window, 2)
        program = torch.export.export(_FromSamples().eval(), (example,))
        return {"": move_to_device_pass(program, device).module()}
    elif contract.name in NETWORKS and NETWORKS[contract.name].window == contract.window:
        nets[""] = NETWORKS[contract.name].build(len(contract.labels))
    elif contract.name == RADIOLLM and not contract.labels and find_spec("peft"):
        from .radiollm import weights

        shipped = weights.load(RADIOLLM)
        nets[""] = shipped.network(replace(shipped.design, export_mode=True))
    return {stage: net.eval().to(device) for stage, net in nets.items()}


def twin(contract: Contract, batch: int, on_gpu: bool) -> Twin | None:
    """From arrays on the host to arrays on the host, in float32; None if it cannot be had."""
    device = "cuda" if on_gpu else "cpu"
    if (on_gpu and not torch.cuda.is_available()) or not (
        nets := networks(contract, batch, device)
    ):
        return None
    torch.set_num_threads(1)

    @torch.inference_mode()
    def run(stage: str, *inputs: Floats) -> list[Floats]:
        outputs = nets[stage](*(torch.from_numpy(each).to(device) for each in inputs))
        return [x.cpu().numpy() for x in ([outputs] if isinstance(outputs, Tensor) else outputs)]

    return run
