"""The training loop of every network, and the checkpoints from which it resumes."""

import io
import logging
import time
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import closing
from copy import deepcopy
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from tqdm import tqdm

from ..core.errors import ModelError
from ..data import replacing
from . import ranks
from .feed import Batches, Recipe, Shard

logger = logging.getLogger(__name__)

CHECKPOINT_FORMAT = 2
_CHECKPOINT_SECONDS = 30


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def mixed_precision() -> torch.autocast:
    """bfloat16, on a processor that is faster in it."""
    flags = torch.cpu.get_capabilities() if device().type == "cpu" else {}
    return torch.autocast("cpu", enabled=bool(flags.get("avx512_bf16")))


def tensors(shard: Shard) -> list[Tensor]:
    return [torch.from_numpy(part).to(device()) for part in shard]


def adam(parameters: Iterable[Tensor]) -> torch.optim.Optimizer:
    return torch.optim.AdamW(parameters, weight_decay=0, betas=(0.9, 0.98), fused=True)


def muon_and_adam(
    net: nn.Module, hidden: nn.Module, decay: float = 0.03
) -> list[torch.optim.Optimizer]:
    """Muon for the matrices of `hidden`, AdamW for the rest of `net`."""
    matrices = [m.weight for m in hidden.modules() if isinstance(m, nn.Linear)]
    rest = [p for p in net.parameters() if not any(p is matrix for matrix in matrices)]
    return [
        torch.optim.Muon(matrices, weight_decay=decay, adjust_lr_fn="match_rms_adamw"),
        adam(rest),
    ]


class Best:
    """The weights with the lowest validation loss so far."""

    def __init__(self) -> None:
        self.state: dict[str, Any] = {"loss": float("inf"), "weights": None, "checks_since": 0}

    def offer(self, loss: float, net: nn.Module) -> None:
        self.state["checks_since"] += 1
        if loss < self.state["loss"]:
            self.state |= {"loss": loss, "weights": deepcopy(net.state_dict()), "checks_since": 0}

    def state_dict(self) -> dict[str, Any]:
        return self.state

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.state = state


@dataclass
class Run:
    """Everything that a checkpoint holds, and how to take a step."""

    identity: dict[str, Any]  # a checkpoint from any other run is refused
    steps: int
    net: nn.Module
    optimizers: list[torch.optim.Optimizer]
    batches: Callable[[int], Batches]  # from this step on
    loss: Callable[..., Tensor]  # of a batch's tensors
    rate: Callable[[int], float] | None  # at each step, unless `after_step` sets it
    clip: float = 1.0
    after_step: Callable[[int], bool] = lambda done: False  # True ends the run early
    others: list[Any] = field(default_factory=list)  # more that has a state_dict
    upgrade: Callable[[list[Any]], None] = lambda states: None  # from format 1, in place

    @property
    def parts(self) -> list[Any]:
        return [self.net, *self.optimizers, *self.others]


def _resume(run: Run, path: Path) -> int:
    """The steps done. Only the first process needs to have the file."""
    stored = ranks.from_first(path.read_bytes() if path.exists() else None)
    if stored is None:
        return 0
    cure = "Delete it to start afresh, or choose another --output."
    try:
        saved = torch.load(io.BytesIO(stored), map_location="cpu", weights_only=True)
        found, states, step = saved["identity"], saved["states"], int(saved["step"])
        if found["format"] > CHECKPOINT_FORMAT:
            raise ValueError("it is from a later release")
        changed = [
            f"{key}={found.get(key)}" for key in run.identity if found.get(key) != run.identity[key]
        ]
        if not changed:
            if found["format"] == 1:
                run.upgrade(states)
            for part, state in zip(run.parts, states, strict=True):
                part.load_state_dict(state)
    except Exception as error:  # torch raises many kinds on a damaged file
        raise ModelError(f"{path} is not a checkpoint that can be resumed. {cure}") from error
    if changed:
        raise ModelError(
            f"{path} is from a run with {', '.join(changed)}. Repeat that run's options. {cure}"
        )
    logger.info("Resuming from step %d of %s.", step, path)
    return step


def _save(run: Run, done: int, path: Path) -> None:
    identity = {"format": CHECKPOINT_FORMAT, **run.identity}
    states = [part.state_dict() for part in run.parts]
    with replacing(path) as temporary:
        torch.save({"identity": identity, "step": done, "states": states}, temporary)


def learn(run: Run, checkpoint: Path) -> None:
    """Resumes from `checkpoint` if it exists. The network ends on the CPU, set to evaluate."""
    done = _resume(run, checkpoint)
    ranks.copy_first([*run.net.parameters(), *run.net.buffers()])
    saved_at, losses = time.monotonic(), deque[float](maxlen=200)
    with (
        tqdm(total=run.steps, initial=done, unit="step", mininterval=2, smoothing=0.02) as progress,
        closing(run.batches(done)) as batches,
        torch.random.fork_rng([]),
    ):
        while done < run.steps:
            # For dropout, which a resumed run must repeat.
            torch.manual_seed(done * ranks.count() + ranks.rank())
            run.net.zero_grad()
            loss = run.loss(*tensors(next(batches)))
            loss.backward()
            ranks.average_gradients(run.net.parameters())
            ranks.copy_first(run.net.buffers())
            nn.utils.clip_grad_norm_(run.net.parameters(), run.clip, error_if_nonfinite=True)
            for optimizer in run.optimizers:
                if run.rate:
                    optimizer.param_groups[0]["lr"] = run.rate(done)
                optimizer.step()
            done = run.steps if ranks.anyone(run.after_step(done + 1)) else done + 1
            losses.append(loss.item())
            progress.set_postfix_str(f"loss {sum(losses) / len(losses):.4f}", refresh=False)
            progress.update()
            due = done == run.steps or time.monotonic() - saved_at > _CHECKPOINT_SECONDS
            if due and not ranks.rank():
                _save(run, done, checkpoint)
                saved_at = time.monotonic()
    run.net.cpu().eval()


def follow(
    recipe: Recipe,
    names: dict[str, Any],
    net: nn.Module,
    optimizers: list[torch.optim.Optimizer],
    batches: Callable[[int], Batches],
    loss: Callable[..., Tensor],
    checkpoint: Path,
) -> None:
    """`learn`, for a recipe's steps and at its rates. names: the rest of the run's identity."""
    identity = names | asdict(recipe)
    learn(Run(identity, recipe.steps, net, optimizers, batches, loss, recipe.rate), checkpoint)
