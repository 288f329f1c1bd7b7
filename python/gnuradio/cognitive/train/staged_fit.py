"""Training one of the small networks on examples that are generated as it goes."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from torch import Tensor, nn

from ..synth.units import Rng
from . import export, feed, loop
from .curriculum import STAGES

Maker = Callable[[int, Rng], feed.Shard]

#: How to make so many examples, and the loss of a network on a batch of them.
Lesson = tuple[Maker, Callable[..., Tensor]]


def _shard(make: Maker, recipe: feed.Recipe, number: int, index: int) -> feed.Shard:
    return make(recipe.shard_windows, np.random.default_rng([recipe.seed, STAGES, number, index]))


def fit(
    net: nn.Module,
    hidden: nn.Module | None,
    lesson: Lesson,
    recipe: feed.Recipe,
    number: int,
    checkpoint: Path,
) -> None:
    """hidden: the part that Muon trains. number: gives each network its own examples."""
    make, loss = lesson
    net.to(loop.device())
    optimizers = loop.muon_and_adam(net, hidden) if hidden else [loop.adam(net.parameters())]
    batches = partial(feed.pooled, partial(_shard, make, recipe, number), recipe)
    names = {"network": type(net).__name__}
    loop.follow(recipe, names, net, optimizers, batches, partial(loss, net), checkpoint)


def provenance(name: str, seed: int, steps: int, *nets: nn.Module) -> dict[str, Any]:
    return {
        "command": f"gr-cognitive train {name} --seed {seed} --steps {steps}",
        "data": "generated signals only",
        **export.VERSIONS,
        "parameters": sum(p.numel() for net in nets for p in net.parameters()),
    }
