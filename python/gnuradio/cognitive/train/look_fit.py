"""Train the network that weighs a look's evidence, once the rest of `wifi-stream` is final."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from ..core.labels import CLASSES
from ..core.model import Model
from ..nets.looks import LOOK_SIZES, Weigher
from ..nets.wifi_stream import OFFSETS_HZ
from ..synth.units import noise
from . import feed, loop
from .look_examples import evidence_of, make_shard, mirror

_LONG = 150  # tokens
_FALSE_ALARMS = 0.01  # of idle looks, from impaired receivers too


def look_recipe(stream: feed.Recipe) -> feed.Recipe:
    """In proportion to the main network's."""
    shards = stream.steps // 30 + 1
    return feed.Recipe(stream.seed, 4 * shards, 512, 2e-3, 512, steps_a_round=4, pool_shards=shards)


def _batches(make: Callable[[int], feed.Shard], recipe: feed.Recipe, first: int) -> feed.Batches:
    """From all the looks at once. Long ones are few, so each is drawn three times as often."""
    shards = list(feed.shards(make, range(recipe.pool_shards)))
    sums, labels, offsets = map(np.concatenate, zip(*shards, strict=True))
    del shards
    rows = np.repeat(np.arange(len(sums)), np.where(sums[:, 0] > _LONG, 3, 1))
    for step in range(first, recipe.steps):
        rng = feed.step_rng(recipe.seed, step)
        picks = rng.choice(rows, recipe.batch)
        some = sums[picks]
        mirror(some, (offsets[picks] == len(OFFSETS_HZ)) & (rng.random(recipe.batch) < 0.5))
        yield some, labels[picks], offsets[picks]


@torch.no_grad()
def _hold_false_alarms(net: Weigher, unseen: feed.Shard) -> None:
    """Favour noise until few idle looks are called anything else."""
    sums, labels, _ = map(torch.from_numpy, unseen)
    idle = len(CLASSES)
    logits = net(sums[labels == idle])
    if len(logits):
        margins = logits[:, :idle].logsumexp(1) - logits[:, idle]
        net.head.bias[idle] += margins.quantile(1 - _FALSE_ALARMS).clamp(min=0)


def fit_looks(recipe: feed.Recipe, model_path: Path, checkpoint: Path) -> Weigher:
    """model_path: a model that gathers evidence."""
    torch.set_num_threads(1)
    torch.manual_seed(recipe.seed)
    idle = evidence_of(
        noise(1 << 21, np.random.default_rng(recipe.seed)), Model(model_path, provider="cpu")
    )
    net = Weigher(torch.from_numpy(idle)).to(loop.device())

    def loss(sums: Tensor, label: Tensor, offset: Tensor) -> Tensor:
        with loop.mixed_precision():
            classes, offsets = net(sums).float().split(LOOK_SIZES, 1)
        return cross_entropy(classes, label) + 0.3 * cross_entropy(offsets, offset)

    make = partial(make_shard, recipe.seed, count=recipe.shard_windows, model_path=model_path)
    optimizers, batches = loop.muon_and_adam(net, net.hidden, 0.3), partial(_batches, make, recipe)
    loop.follow(recipe, {"network": "looks"}, net, optimizers, batches, loss, checkpoint)
    _hold_false_alarms(
        net, make_shard(recipe.seed, recipe.steps, min(2 * recipe.steps + 100, 16_000), model_path)
    )
    return net
