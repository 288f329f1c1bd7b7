"""Train the network of `wifi-stream`."""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ..nets.wifi_stream import TRACK_SIZES, Shape, WifiStream
from . import feed, loop
from .curriculum import POLISH, TRAINING
from .examples import make_shard
from .loss import stream_loss


def _add_neighbour_tracks(states: list[Any]) -> None:
    """Format 1 had this channel's track alone. The others start out silent."""

    def grown(rows: Tensor, value: float = 0.0) -> Tensor:
        return torch.cat([rows, rows.new_full((sum(TRACK_SIZES[1:]), *rows.shape[1:]), value)])

    net, _, adam = states
    net["head.weight"], net["head.bias"] = grown(net["head.weight"]), grown(net["head.bias"], -4)
    for index in adam["param_groups"][0]["params"][-2:]:
        for moment in ("exp_avg", "exp_avg_sq"):
            adam["state"][index][moment] = grown(adam["state"][index][moment])


def fit_stream(
    recipe: feed.Recipe, shape: Shape, checkpoint: Path, start: WifiStream | None = None
) -> WifiStream:
    """start: a trained network to polish, in place of a new one."""
    torch.set_num_threads(1)  # the other cores generate scenes
    torch.manual_seed(recipe.seed)
    net = (start or WifiStream(shape)).to(loop.device()).train()

    make = partial(
        make_shard,
        recipe.seed,
        count=recipe.shard_windows,
        window=shape.window,
        stream=POLISH if start else TRAINING,
    )
    identity = asdict(recipe) | asdict(shape)
    del identity["steps_a_round"]  # no option sets it, so a change must not strand a checkpoint
    run = loop.Run(
        identity,
        recipe.steps,
        net,
        loop.muon_and_adam(net, net.layers),
        partial(feed.pooled, make, recipe),
        partial(stream_loss, net),
        recipe.rate,
        upgrade=_add_neighbour_tracks,
    )
    loop.learn(run, checkpoint)
    return net
