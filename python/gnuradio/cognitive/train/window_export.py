"""A network that names or cleans whole windows, as an ONNX file."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from onnx import ModelProto
from torch import Tensor, nn

from ..core.contract import (
    DENOISER,
    MULTI_LABEL,
    SINGLE_LABEL,
    Contract,
    Normalization,
    frame_contract,
)
from ..core.model import Model
from ..core.tensors import DENOISED, INPUT, OUTPUT
from ..synth.units import IQ, SAMPLE_RATE
from . import export


def window_contract(
    name: str,
    window: int,
    labels: Sequence[str],
    multi_label: bool,
    normalization: Normalization,
    provenance: dict[str, Any],
) -> Contract:
    plain = frame_contract(name, window, labels, SAMPLE_RATE, provenance | export.VERSIONS, batch=0)
    kind = MULTI_LABEL if multi_label else SINGLE_LABEL
    return replace(plain, min_sample_rate=18e6, normalization=normalization, kind=kind)


def pairs(windows: IQ) -> Tensor:
    return torch.view_as_real(torch.from_numpy(np.ascontiguousarray(windows)))


def _answer(net: nn.Module, kind: str, iq: Tensor) -> Tensor:
    out: Tensor = net(iq)
    return out if kind == DENOISER else out.sigmoid() if kind == MULTI_LABEL else out.softmax(1)


@torch.no_grad()
def answers(net: nn.Module, windows: IQ, kind: str = SINGLE_LABEL) -> NDArray[np.float32]:
    """What a model of this kind gives, by torch, from a network that is set to evaluate."""
    return torch.cat([_answer(net, kind, some) for some in pairs(windows).split(16)]).numpy()


def traced(net: nn.Module, kind: str, windows: IQ) -> ModelProto:
    output, example = DENOISED if kind == DENOISER else OUTPUT, {INPUT: pairs(windows[:2])}
    return export.as_model(export.trace(partial(_answer, net, kind), example, [output], net))


def save_compared(
    model: ModelProto, contract: Contract, path: Path, windows: IQ, expected: NDArray[np.float32]
) -> NDArray[np.float32]:
    """Returns the file's differences from these `answers`."""
    export.save(model, contract, path)
    found = Model(path, provider="cpu").run(windows).view(np.float32)
    return np.asarray(found.reshape(expected.shape) - expected)


def save_float(net: nn.Module, contract: Contract, windows: IQ, path: Path) -> None:
    """windows: a few like those that it will see, on which the file is checked against torch."""
    expected = answers(net.eval(), windows, contract.kind)
    errors = save_compared(traced(net, contract.kind, windows), contract, path, windows, expected)
    export.check_difference(float(np.abs(errors).max()))
