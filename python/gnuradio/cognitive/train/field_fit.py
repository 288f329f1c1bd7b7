"""Train a window network under the field protocol, on examples that never run out."""

from functools import partial
from pathlib import Path

import torch
from torch import Tensor, nn

from ..core.labels import TPRIME_CLASSES
from ..nets.tprime import Pooled, TPrime, start_from_spectra
from . import feed, loop
from .field_windows import make_shard
from .loss import window_loss
from .networks import Network

_POOL_SAMPLES = 1 << 26


def field_recipe(network: Network, seed: int, steps: int) -> feed.Recipe:
    """The baselines keep the paper's batch and rate."""
    batch, rate = (64, 5e-4) if network.is_tprime else (network.batch, network.learning_rate)
    shards = min(_POOL_SAMPLES // (4 * batch * network.window), 24)
    return feed.Recipe(seed, steps, batch, rate, 4 * batch, steps_a_round=6, pool_shards=shards)


def _drop_dropout(net: nn.Module) -> None:
    """Fresh examples need none, and on a CPU it takes much of each step."""
    for module in net.modules():
        if isinstance(module, nn.Dropout | nn.AlphaDropout):
            module.p = 0.0
        if isinstance(module, nn.MultiheadAttention):
            module.dropout = 0.0


def fit_field(
    network: Network,
    recipe: feed.Recipe,
    checkpoint: Path,
    overlap: str | None = None,
    start: nn.Module | None = None,
) -> nn.Module:
    """overlap: the multi-label variant, on "field" or "paper" traffic.

    start: the network to train, in place of a new one.
    """
    torch.set_num_threads(1)  # the other cores generate scenes
    torch.manual_seed(recipe.seed)
    net = start or network.build(len(TPRIME_CLASSES))
    if isinstance(net, TPrime) and not start:
        start_from_spectra(net)
        net = Pooled(net)
    _drop_dropout(net.to(loop.device()).train())

    def loss(iq: Tensor, classes: Tensor) -> Tensor:
        turn = torch.exp(2j * torch.pi * torch.rand(len(iq), 1)).to(iq.device)
        return window_loss(net, iq * turn, classes, bool(overlap))

    make = partial(
        make_shard, recipe.seed, count=recipe.shard_windows, window=network.window, overlap=overlap
    )
    names = {"network": network.name, "protocol": overlap or "field", "overlap": bool(overlap)}
    names["transfer"], batches = bool(start), partial(feed.pooled, make, recipe)
    loop.follow(recipe, names, net, [loop.adam(net.parameters())], batches, loss, checkpoint)
    return net.unfold() if isinstance(net, Pooled) else net
