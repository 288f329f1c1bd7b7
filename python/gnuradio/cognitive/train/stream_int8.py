"""The layers of `wifi-stream` in 8 bits, which a CPU runs about twice as fast."""

import copy
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import onnx
import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_linear_bn_eval

from ..core.tensors import FEATURES
from ..nets.preamble import TOKEN
from ..nets.wifi_stream import Pointwise, WifiStream
from . import export, feed, loop
from .curriculum import COARSE
from .examples import make_shard
from .loss import total_loss
from .quantize import LEVELS, in_8_bits, round_with_feedback

_STRAYING = 0.02


def _fold_norms(layers: Any) -> None:
    for module in list(layers.modules()):
        if isinstance(module, nn.Sequential) and isinstance(norm := module[1], nn.BatchNorm2d):
            linear: Any = module[0]
            module[0], module[1] = fuse_linear_bn_eval(linear, norm), nn.Identity()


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
    """Of each channel, between its RMS and its peak. None is so small as to cut off a rarity."""
    reach = values.pow(6).mean(1).pow(1 / 6)
    return reach.clamp(min=reach.median() / 4)


def _divide(makers: Sequence[nn.Module], sizes: Tensor) -> None:
    for parameter in (p for maker in makers for p in maker.parameters()):
        parameter.transpose(0, -1).div_(sizes)


def _balance(net: Any, features: Tensor) -> tuple[Tensor, Tensor]:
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


class Coarse(nn.Module):
    """A trained net's layers, made ready for 8 bits: features to state, still unrounded.

    typical: features (windows, FEATURES, tokens), which fix the scales.
    """

    before: Tensor
    after: Tensor

    @torch.no_grad()
    def __init__(self, net: WifiStream, typical: Tensor) -> None:
        super().__init__()
        self.net, self.typical = copy.deepcopy(net).eval(), typical
        self.net.head.requires_grad_(False)  # the float layers share it
        _fold_norms(self.net.layers)
        for name, sizes in zip(("before", "after"), _balance(self.net, typical), strict=True):
            self.register_buffer(name, sizes)
        for layer, given in _inputs(self.net.layers, typical / self.before).items():
            if isinstance(layer, Pointwise):
                rounded = round_with_feedback(layer.weight.T.numpy(), (given @ given.T).numpy())
                layer.weight.copy_(torch.from_numpy(rounded).T)
        stem = next(m for m in self.net.layers.modules() if isinstance(m, Pointwise))
        self._spare = -stem.in_features % 4  # the runtime's fastest kernel takes channels in fours
        stem.weight.data = nn.functional.pad(stem.weight, (0, self._spare))

    def forward(self, features: Tensor) -> Tensor:
        scaled = nn.functional.pad(features * (1 / self.before), (0, 0, 0, self._spare))
        return self.net.state(scaled) * self.after

    @torch.no_grad()
    def graph(self, output: str) -> onnx.GraphProto:
        """From FEATURES to `output`, in 8 bits."""
        graph = export.trace(self, {FEATURES: self.typical[:2]}, [output], self)
        made = {name for node in graph.node if node.op_type == "Conv" for name in node.output}
        nodes = [node for node in graph.node if node.op_type in ("Conv", "Relu", "Add")]
        nodes = [node for node in nodes if node.op_type == "Conv" or made.intersection(node.input)]
        # The last sum stays a float. A range is the mean of many batches', which clips rare peaks.
        options = {"CalibMovingAverage": True, "CalibMovingAverageConstant": 0.05}
        return in_8_bits(export.as_model(graph), self.typical.numpy(), nodes[:-1], **options).graph


def _rounded_weight(weight: Tensor) -> Tensor:
    step = weight.detach().abs().amax(tuple(range(1, weight.dim())), keepdim=True) / LEVELS + 1e-30
    return weight + ((weight / step).round() * step - weight).detach()


def _rounder() -> Callable[..., Tensor]:
    """A hook that keeps to the range of its first values, found as `Coarse.graph` finds it."""
    grid: list[Any] = []

    def rounded(module: nn.Module, given: tuple[Tensor], output: Tensor | None = None) -> Tensor:
        values = given[0] if output is None else output
        if not grid:
            low, high = (
                end.mean().item() for end in values.reshape(len(values) // 8, -1).aminmax(dim=1)
            )
            step = (high - min(low, 0)) / 255
            grid[:] = step, round(-min(low, 0) / step)
        return torch.fake_quantize_per_tensor_affine(values, grid[0], grid[1], 0, 255)

    return rounded


def _round_values(layers: nn.Sequential, hooks: ExitStack) -> None:
    """Wherever the exported graph does."""
    inner = (
        m for name, m in layers.named_modules() if name.endswith((".mix", ".mlp", ".qkv", ".out"))
    )
    hidden = (m for m in layers.modules() if isinstance(m, nn.ReLU))
    for module in (*list(layers)[:-1], *inner, *hidden):
        hooks.enter_context(module.register_forward_hook(_rounder()))
    hooks.enter_context(layers.register_forward_pre_hook(_rounder()))


def coarse_recipe(recipe: feed.Recipe) -> feed.Recipe:
    return replace(recipe, steps=recipe.steps // 9 + 1, learning_rate=2e-4, steps_a_round=16)


def fit_coarse(recipe: feed.Recipe, net: WifiStream, typical: Tensor, checkpoint: Path) -> Coarse:
    """Wins back what rounding costs. The later stages read its logits, so they keep near net's."""
    coarse = Coarse(net, typical).to(loop.device())
    teacher, window = copy.deepcopy(net).eval().to(loop.device()), typical.shape[2] * TOKEN

    def loss(features: Tensor, targets: Tensor) -> Tensor:
        features = features.float().transpose(1, 2)
        weights = {
            name: _rounded_weight(p)
            for name, p in coarse.named_parameters()
            if name.endswith("weight") and p.requires_grad
        }
        logits = coarse.net.logits(torch.func.functional_call(coarse, weights, features))
        with torch.no_grad():
            wanted = teacher(features)
        straying = nn.functional.mse_loss(logits, wanted)
        return total_loss(logits.transpose(1, 2), targets.float()) + _STRAYING * straying

    make = partial(
        make_shard, recipe.seed, count=recipe.shard_windows, window=window, stream=COARSE
    )
    with ExitStack() as hooks:
        _round_values(coarse.net.layers, hooks)
        with torch.no_grad():
            coarse(typical.to(loop.device()))
        optimizers = [loop.adam(coarse.net.layers.parameters())]
        batches = partial(feed.pooled, make, recipe)
        loop.follow(recipe, {"stage": "int8"}, coarse, optimizers, batches, loss, checkpoint)
    return coarse
