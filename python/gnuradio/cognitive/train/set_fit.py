"""Train a window network on a fixed set of windows, by the T-PRIME paper's recipe."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

import torch
from torch import Tensor, nn

from ..synth.units import Rng
from . import feed, loop
from .field_windows import Examples
from .loss import window_loss
from .networks import Network

_VALIDATION_SAMPLES = 1 << 23
_RECORDED_RATE, _RECORDED_PATIENCE = 2e-5, 13


class WindowSet(Protocol):
    @property
    def labels(self) -> Sequence[str]: ...
    @property
    def size(self) -> int: ...
    def draw(self, count: int, rng: Rng) -> Examples: ...
    def validation(self, count: int) -> Examples: ...


def epoch_steps(network: Network, examples: WindowSet) -> int:
    return -(-examples.size // network.batch)


def fit_set(
    network: Network,
    examples: WindowSet,
    seed: int,
    steps: int,
    checkpoint: Path,
    identity: dict[str, Any],
    recorded: bool = False,
    multi_label: bool = False,
    start: nn.Module | None = None,
) -> nn.Module:
    """recorded: the recipe for captures, which has a lower rate and stops early.

    start: the network to train, in place of a new one.
    """
    torch.manual_seed(seed)
    net = (start or network.build(len(examples.labels))).to(loop.device()).train()
    rate = _RECORDED_RATE if recorded and network.is_tprime else network.learning_rate
    adam = torch.optim.Adam(net.parameters(), rate, fused=True)
    plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(adam, factor=0.1, patience=10, min_lr=1e-5)
    count = min(_VALIDATION_SAMPLES // network.window, 2048, steps * network.batch // 8 + 1)
    held_out, best = loop.tensors(examples.validation(count)), loop.Best()
    period = max(min(epoch_steps(network, examples), steps // 5), 1)

    def loss(iq: Tensor, classes: Tensor) -> Tensor:
        return window_loss(net, iq, classes, multi_label)

    def after_step(done: int) -> bool:
        if (done % period and done < steps) or not len(held_out[0]):
            return False
        with torch.no_grad():
            net.eval()
            score = loss(*held_out).item()
            net.train()
        plateau.step(score)
        best.offer(score, net)
        stale = recorded and best.state["checks_since"] >= _RECORDED_PATIENCE
        if stale or done == steps:
            net.load_state_dict(best.state["weights"])
        return bool(stale)

    def batches(first: int) -> feed.Batches:
        for step in range(first, steps):
            yield examples.draw(network.batch, feed.step_rng(seed, step))

    identity = {"network": network.name, "seed": seed, "steps": steps, **identity}
    run = loop.Run(identity, steps, net, [adam], batches, loss, None, float("inf"), after_step)
    run.others += [plateau, best]
    loop.learn(run, checkpoint)
    return net
