"""The layers of `wifi-stream` in 8 bits, which a CPU runs about twice as fast."""

import copy
from collections.abc import Sequence

import onnx
import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_linear_bn_eval

from ..core.tensors import FEATURES
from ..nets.wifi_stream import Pointwise, WifiStream
from . import export
from .quantize import in_8_bits, round_with_feedback


def _fold_norms(layers: nn.Module) -> None:
    for module in list(layers.modules()):
        if isinstance(module, nn.Sequential) and isinstance(norm := module[1], nn.BatchNorm2d):
            module[0], module[1] = fuse_linear_bn_eval(module[0], norm), nn.Identity()  # type: ignore[arg-type]


def _inputs(layers: nn.Module, features: Tensor) -> dict[nn.Module, Tensor]:
    """What each weighted layer is given, as (channels, values)."""
    seen: dict[nn.Module, Tensor] = {}
    hooks = [
        module.register_forward_pre_hook(
            lambda module, given: seen.update({module: given[0].transpose(0, 1).flatten(1)})
        )
        for module in layers.modules()
        if isinstance(module, Pointwise | nn.Conv2d)
    ]
    layers(features[:, :, None])
    for hook in hooks:
        hook.remove()
    return seen


def _reach(values: Tensor) -> Tensor:
    """Of each channel; none is so small that a rare input would be cut off."""
    largest = values.abs().amax(1)
    return largest.clamp(min=largest.median() / 4)


def _divide(makers: Sequence[nn.Module], sizes: Tensor) -> None:
    for parameter in (p for maker in makers for p in maker.parameters()):
        parameter.transpose(0, -1).div_(sizes)


def _balance(net: WifiStream, features: Tensor) -> tuple[Tensor, Tensor]:
    """Give each tensor's channels one range, as they will share one 8-bit scale.

    Returns what now divides the channels of the input, and of the output.
    """
    seen = _inputs(net.layers, features)
    stem, *blocks = net.layers
    mixing = [block for block in blocks if hasattr(block, "mix")]
    attending = [block for block in blocks if block not in mixing]
    mlps = [stem, *(block.mlp for block in mixing)]
    pairs = [(mlp[0], mlp[-1]) for mlp in mlps] + [(b.mix, b.mlp[0]) for b in mixing]
    for maker, reader in pairs:
        _divide([maker], sizes := _reach(seen[reader]))
        reader.weight *= sizes
    stem[0].weight *= (before := _reach(seen[stem[0]]))
    after = _reach(torch.cat([seen[block.mix] for block in mixing], 1))
    _divide([*(mlp[-1] for mlp in mlps), *(block.out for block in attending)], after)
    for block in mixing:
        block.mix.weight *= after[:, None, None, None]
    for block in attending:
        block.qkv[0].weight *= after
    return before[:, None], after[:, None]


@torch.no_grad()
def quantized_layers(net: WifiStream, features: Tensor, output: str) -> onnx.GraphProto:
    """A graph from FEATURES to the net's state. features: typical ones, which fix the scales."""
    net = copy.deepcopy(net).eval()
    _fold_norms(net.layers)
    before, after = _balance(net, features)
    for layer, given in _inputs(net.layers, features / before).items():
        if isinstance(layer, Pointwise):
            rounded = round_with_feedback(layer.weight.T.numpy(), (given @ given.T).numpy())
            layer.weight.copy_(torch.from_numpy(rounded).T)
    stem, spare = net.layers[0][0], -len(before) % 4  # the runtime's fastest kernel takes fours
    stem.weight.data = nn.functional.pad(stem.weight, (0, spare))

    def state(x: Tensor) -> Tensor:
        return net.state(nn.functional.pad(x * (1 / before), (0, 0, 0, spare))) * after

    graph = export.trace(state, {FEATURES: features[:2]}, [output], net)
    made = {name for node in graph.node if node.op_type == "Conv" for name in node.output}
    nodes = [node for node in graph.node if node.op_type in ("Conv", "Relu", "Add")]
    nodes = [node for node in nodes if node.op_type == "Conv" or made.intersection(node.input)]
    return in_8_bits(export.as_model(graph), features.numpy(), nodes).graph
