"""Training in two stages: a narrow network learns first, then the full one with its backbone."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import torch
from torch import Tensor, nn

from ...nets.radiollm.growth import grow, narrowed
from ...nets.radiollm.model import RadioLLM
from ...synth.units import Rng
from .. import feed, loop

PAPER_RATE, PAPER_EPOCHS = 5e-5, 50

_HALVE_AFTER, _STOP_AFTER = 5, 20  # epochs without a better validation loss
_SHORTEST_EPOCH = 100  # steps; validating more often would cost more than training
_WARM_BATCH, _WARM_RATE = 64, 4e-3
_ALIGNMENT_WEIGHT = 0.5
_ADAPTER_BOOST = 100  # in a grown network, whose loud tokens would drown the adapters


@dataclass(frozen=True)
class Budget:
    seed: int
    warm_steps: int  # of 64 frames, by the narrow network
    steps: int
    batch: int
    rate: float = PAPER_RATE

    @property
    def frames(self) -> dict[str, int]:
        return {"narrow": self.warm_steps * _WARM_BATCH, "full": self.steps * self.batch}


class Checkpoints(NamedTuple):
    warm: Path
    full: Path


class Lesson(Protocol):
    """What is learnt, whichever network learns it."""

    identity: dict[str, Any]

    def draw(self, count: int, rng: Rng) -> feed.Shard: ...
    def loss(self, net: nn.Module, *batch: Tensor) -> Tensor: ...


def batches(lesson: Lesson, seed: int, steps: range, count: int) -> Callable[[int], feed.Batches]:
    return lambda done: (lesson.draw(count, feed.step_rng(seed, step)) for step in steps[done:])


@contextmanager
def _misalignment(net: RadioLLM) -> Iterator[list[Tensor]]:
    """Collects how far fusion is from giving each token the HFE features of its own patch.

    Those features carry no position, so untaught the attention stays flat and passes on their mean.
    """
    found: list[Tensor] = []

    def measure(fusion: Any, inputs: tuple[Tensor, ...]) -> None:
        found.append(-fusion.scores(*inputs).float().log_softmax(3).diagonal(0, 2, 3).mean())

    if net.design.faf and not net.design.labels:  # a classifier takes the mean anyway
        with net.fusion.register_forward_pre_hook(measure):
            yield found
    else:
        yield found


def _warm_up(net: RadioLLM, lesson: Lesson, budget: Budget, checkpoint: Path) -> None:
    torch.manual_seed(budget.seed)
    narrow, steps = narrowed(net).train(), budget.warm_steps
    recipe = feed.Recipe(budget.seed, steps, learning_rate=_WARM_RATE)
    identity = {
        **lesson.identity,
        **asdict(narrow.design),
        "seed": budget.seed,
        "warm_steps": steps,
    }

    with _misalignment(narrow) as found:

        def loss(*batch: Tensor) -> Tensor:
            found.clear()
            return lesson.loss(narrow, *batch) + _ALIGNMENT_WEIGHT * sum(found)

        draw = batches(lesson, budget.seed, range(steps), _WARM_BATCH)
        optimizers = loop.muon_and_adam(narrow, narrow)
        run = loop.Run(identity, steps, narrow, optimizers, draw, loss, recipe.rate)
        loop.learn(run, checkpoint)
    sample = loop.tensors(lesson.draw(8, feed.step_rng(budget.seed, 0)))
    grow(net, narrow.to(loop.device()), lambda: lesson.loss(net, *sample))


def learn(
    net: RadioLLM,
    lesson: Lesson,
    budget: Budget,
    checkpoints: Checkpoints,
    adam: dict[str, Any],
    schedule: Callable[[float], float],
    validate: Callable[[], float] | None = None,
) -> None:
    """adam: AdamW's options. schedule: the share of the rate, from the share of steps done.

    validate: with it, the rate halves and the run stops as the paper's do, and the best is kept.
    """
    net.to(loop.device()).train()
    if budget.warm_steps:
        _warm_up(net, lesson, budget, checkpoints.warm)
    trained = {name: p for name, p in net.named_parameters() if p.requires_grad}
    groups = [
        {"params": [p for name, p in trained.items() if (".lora_" in name) == adapter]}
        for adapter in (False, True)
    ]
    optimizer = torch.optim.AdamW(groups, fused=True, **adam)
    boosts = 1, _ADAPTER_BOOST if net.design.grown else 1
    best, epoch = loop.Best(), max(budget.steps // PAPER_EPOCHS, _SHORTEST_EPOCH)

    def set_rate(done: int) -> None:
        rate = budget.rate * schedule((done + 0.5) / budget.steps) / 2 ** best.state.get("cuts", 0)
        for group, boost in zip(optimizer.param_groups, boosts, strict=True):
            group["lr"] = rate * boost

    def after_step(done: int) -> bool:
        flat = 0
        if validate and (done % epoch == 0 or done == budget.steps):
            with torch.no_grad():
                net.eval()
                best.offer(validate(), net)
                net.train()
            flat = best.state["checks_since"]
            best.state["cuts"] = best.state.get("cuts", 0) + (flat > 0 and flat % _HALVE_AFTER == 0)
            if flat >= _STOP_AFTER or done == budget.steps:
                net.load_state_dict(best.state["weights"])
        set_rate(done)
        return flat >= _STOP_AFTER

    set_rate(0)
    steps = range(budget.warm_steps, budget.warm_steps + budget.steps)
    identity = lesson.identity | asdict(net.design) | asdict(budget)
    draw, loss = batches(lesson, budget.seed, steps, budget.batch), partial(lesson.loss, net)
    run = loop.Run(identity, budget.steps, net, [optimizer], draw, loss, None, others=[best])
    run.after_step = after_step
    loop.learn(run, checkpoints.full)


def learn_plainly(
    net: nn.Module, lesson: Lesson, recipe: feed.Recipe, checkpoint: Path
) -> nn.Module:
    """For a baseline: Adam, on the narrow stage's schedule."""
    names = lesson.identity | {"network": type(net).__name__}
    adam = torch.optim.Adam(net.to(loop.device()).parameters(), fused=True)
    draw = batches(lesson, recipe.seed, range(recipe.steps), recipe.batch)
    loop.follow(recipe, names, net, [adam], draw, partial(lesson.loss, net), checkpoint)
    return net
