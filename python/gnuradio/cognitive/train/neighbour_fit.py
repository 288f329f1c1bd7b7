"""Train the stage that names neighbours, once the first stage is final."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from ..core.native import dsp
from ..nets.features import describe
from ..nets.neighbours import NAME_SIZES, Namer, describe_sides
from ..nets.wifi_stream import WifiStream
from ..synth.scene import make_scene
from . import feed, loop
from .curriculum import NEIGHBOURS, draw_neighbourly_air
from .examples import targets
from .loss import class_loss

_TOKENS = 6  # of each window, drawn from those in which its neighbour sends


@torch.no_grad()
def _make_shard(seed: int, index: int, count: int, net: WifiStream, window: int) -> feed.Shard:
    """Features of the window and of some tokens, and those tokens' classes and offsets."""
    rng = np.random.default_rng([seed, NEIGHBOURS, index])
    rows: list[feed.Shard] = []
    while len(rows) < count:
        scenes = [make_scene(window, draw_neighbourly_air(rng), rng) for _ in range(16)]
        iq = np.array([samples for samples, _ in scenes])
        dsp.Normalizer(True).apply(iq, window)
        measured = torch.from_numpy(dsp.measure_wifi(iq))
        pairs = torch.view_as_real(torch.from_numpy(iq))
        sides = describe_sides(pairs, measured, net(describe(measured)))
        for n, (_, bursts) in enumerate(scenes):
            wanted = targets(bursts, 0, window, window)
            for track, (whole, each) in enumerate(sides, 1):
                if len(sending := np.flatnonzero(wanted[:, track, 0] >= 0)):
                    some = rng.choice(sending, _TOKENS)
                    rows.append((whole[n].numpy(), each[n].numpy()[some], wanted[some, track, :2]))
    return tuple(np.array(part[:count], np.float16) for part in zip(*rows, strict=True))


def fit_namer(stream: feed.Recipe, net: WifiStream, window: int, checkpoint: Path) -> Namer:
    """stream: the first stage's recipe, to which this one is in proportion."""
    recipe = replace(stream, steps=stream.steps // 6 + 1, batch=256, learning_rate=2e-3)
    recipe = replace(recipe, shard_windows=128, steps_a_round=6, pool_shards=2048)
    torch.manual_seed(recipe.seed)
    whole, each, _ = _make_shard(recipe.seed, 0, 1, net, window)
    namer = Namer(whole.shape[-1], each.shape[-1]).to(loop.device())

    def loss(whole: Tensor, each: Tensor, wanted: Tensor) -> Tensor:
        classes, offsets = namer(whole.float(), each.float()).split(NAME_SIZES, -1)
        label, offset = wanted.float().split(1, -1)
        placed = cross_entropy(offsets.flatten(0, 1), offset.flatten().long())
        return class_loss(classes, label, torch.zeros_like(label)) + 0.15 * placed

    make = partial(_make_shard, recipe.seed, count=recipe.shard_windows, net=net, window=window)
    optimizers, batches = (
        loop.muon_and_adam(namer, namer.hidden),
        partial(feed.pooled, make, recipe),
    )
    loop.follow(recipe, {"network": "neighbours"}, namer, optimizers, batches, loss, checkpoint)
    return namer
