"""Several networks in one ONNX file, each run by its name. See `Model.stage`."""

from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

from ..core.bands import Floats
from ..core.contract import Contract
from ..core.model import Model, stage_tensor
from ..core.stage_kernels import parameters_tensor
from . import export
from .branches import branch, empty_tensor, if_given, private, tensor_info


class Network(NamedTuple):
    net: nn.Module
    inputs: Sequence[Floats]  # a few typical ones
    free_axes: tuple[int, ...] = ()  # of the inputs, that may have any size as the first does


@torch.inference_mode()
def run_torch(net: nn.Module, *inputs: Floats) -> list[Floats]:
    outputs = net(*(torch.from_numpy(each).float() for each in inputs))
    return [each.numpy() for each in ([outputs] if isinstance(outputs, Tensor) else outputs)]


def _alone(name: str, network: Network) -> onnx.GraphProto:
    """A graph that runs the network if its inputs are given, and else gives empty tensors."""
    net, examples, free = network
    inputs = {stage_tensor(name, "in", n): each for n, each in enumerate(examples)}
    outputs = {
        stage_tensor(name, "out", n): each for n, each in enumerate(run_torch(net, *examples))
    }
    shapes = {key: [None] * (each.ndim - 1) for key, each in outputs.items()} | {
        key: [None if axis in free else size for axis, size in enumerate(each.shape)][1:]
        for key, each in inputs.items()
    }
    tensors = {key: torch.from_numpy(each).float() for key, each in inputs.items()}
    results = {key: f"{key}_found" for key in outputs}
    traced = private(export.trace(net, tensors, list(results.values()), net, free), f"{name}_")
    given = branch("given_", [traced], results, shapes)
    absent = branch("absent_", [], dict.fromkeys(outputs), shapes)
    flat = nn.utils.parameters_to_vector(net.parameters()).detach().cpu().numpy()
    kept = numpy_helper.from_array(flat, parameters_tensor(name))
    kept_info = helper.make_tensor_value_info(kept.name, kept.data_type, kept.dims)
    return helper.make_graph(
        if_given(next(iter(inputs)), list(outputs), given, absent).node,
        name,
        [tensor_info(key, shapes[key]) for key in inputs],
        [*(tensor_info(key, shapes[key]) for key in outputs), kept_info],
        [*(empty_tensor(key, shapes[key]) for key in inputs), kept],
    )


def save(networks: Mapping[str, Network], contract: Contract, path: Path) -> None:
    """The graph and its compiled twins are checked against torch."""
    graph = helper.make_graph([], contract.name, [], [])
    for name, network in networks.items():
        graph.MergeFrom(_alone(name, network))
    export.save(export.as_model(graph), contract, path)
    models = [Model(path, kernel=kernel, provider="cpu") for kernel in (False, True)]
    for model, (name, (net, inputs, _)) in product(models, networks.items()):
        pairs = zip(model.stage(name, *inputs), run_torch(net, *inputs), strict=True)
        export.check_difference(max(float(np.abs(a - b).max()) for a, b in pairs))
