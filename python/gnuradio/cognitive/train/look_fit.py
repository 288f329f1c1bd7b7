"""Train the network that weighs a look's evidence, once the rest of `wifi-stream` is final."""

from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from ..core.labels import CLASSES
from ..core.model import Model
from ..nets.looks import LOOK_SIZES, Weigher
from ..synth.units import noise
from . import feed, loop
from .look_examples import evidence_of, make_shard

_FALSE_ALARMS = 0.01  # of idle looks, from impaired receivers too


def look_recipe(stream: feed.Recipe) -> feed.Recipe:
    """In proportion to the main network's."""
    steps = stream.steps // 6 + 1
    return feed.Recipe(stream.seed, steps, 512, 2e-3, 512, steps_a_round=5, pool_shards=2048)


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
    idle = evidence_of(noise(1 << 21, np.random.default_rng(recipe.seed)), Model(model_path))
    net = Weigher(torch.from_numpy(idle)).to(loop.device())

    def loss(sums: Tensor, label: Tensor, offset: Tensor) -> Tensor:
        classes, offsets = net(sums).split(LOOK_SIZES, 1)
        return cross_entropy(classes, label) + 0.3 * cross_entropy(offsets, offset)

    make = partial(make_shard, recipe.seed, count=recipe.shard_windows, model_path=model_path)
    run = loop.Run(
        {"network": "looks", **asdict(recipe)},
        recipe.steps,
        net,
        loop.muon_and_adam(net, net.hidden),
        partial(feed.pooled, make, recipe),
        loss,
        recipe.rate,
    )
    loop.learn(run, checkpoint)
    _hold_false_alarms(
        net, make_shard(recipe.seed, recipe.steps, min(2 * recipe.steps + 100, 16_000), model_path)
    )
    return net
