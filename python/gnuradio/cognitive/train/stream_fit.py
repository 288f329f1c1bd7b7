"""The training loop. Other processes generate fresh scenes while this one learns from them."""

import logging
import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Generator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

from ..core.errors import ModelError
from ..data import replacing
from ..nets.wifi_stream import Shape, WifiStream
from .examples import Shard, make_shard
from .loss import total_loss

logger = logging.getLogger(__name__)

CHECKPOINT_FORMAT = 1
_CHECKPOINT_SECONDS = 30


@dataclass(frozen=True)
class Recipe:
    """Each round adds one shard of new windows to a pool, then takes a few steps on the pool."""

    seed: int
    steps: int
    batch: int = 64
    learning_rate: float = 4e-3
    shard_windows: int = 256
    steps_a_round: int = 16  # so each window is seen about four times
    pool_shards: int = 64


def _exit_with_parent() -> None:
    """A pool's workers would outlive a parent that is killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _start_worker() -> None:
    torch.set_num_threads(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _shards(recipe: Recipe, window: int, indexes: range) -> Generator[Shard, None, None]:
    """In order, made a few ahead by all cores but one."""
    workers = min(max(len(os.sched_getaffinity(0)) - 1, 1), 8)
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker)
    ahead: deque[Future[Shard]] = deque()
    try:
        for index in indexes:
            ahead.append(pool.submit(make_shard, recipe.seed, index, recipe.shard_windows, window))
            if len(ahead) > 2 * workers:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def _batches(
    recipe: Recipe, window: int, first_step: int
) -> Generator[list[torch.Tensor], None, None]:
    """A step's batch depends on the recipe and the step alone, so resuming changes nothing."""
    pool: deque[Shard] = deque(maxlen=recipe.pool_shards)
    held = max(first_step // recipe.steps_a_round + 1 - recipe.pool_shards, 0)
    rounds = -(-recipe.steps // recipe.steps_a_round)
    with closing(_shards(recipe, window, range(held, rounds))) as shards:
        for step in range(first_step, recipe.steps):
            while held <= step // recipe.steps_a_round:
                pool.append(next(shards))
                held += 1
            rng = np.random.default_rng([recipe.seed, 0, step])
            picks = rng.integers((len(pool), recipe.shard_windows), size=(recipe.batch, 2))
            yield [
                torch.from_numpy(np.stack([pool[shard][part][row] for shard, row in picks]))
                for part in range(2)
            ]


def _optimizers(net: WifiStream) -> list[torch.optim.Optimizer]:
    """Muon for the hidden matrices, AdamW for the rest."""
    matrices = [m.weight for m in net.layers.modules() if isinstance(m, torch.nn.Linear)]
    rest = [p for p in net.parameters() if not any(p is matrix for matrix in matrices)]
    return [
        torch.optim.Muon(matrices, weight_decay=0.03, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(rest, weight_decay=0, betas=(0.9, 0.98), fused=True),
    ]


def _rate(recipe: Recipe, step: int) -> float:
    """A short warm-up, a plateau, then a straight line to zero."""
    warm_up = (step + 1) / min(200, recipe.steps / 10)
    return recipe.learning_rate * min(warm_up, 1, (1 - step / recipe.steps) / 0.7)


def _resume(path: Path, identity: dict[str, Any], parts: list[Any]) -> int:
    cure = "Delete it to start afresh, or choose another --output."
    try:
        saved = torch.load(path, map_location="cpu", weights_only=True)
        found, states, step = saved["identity"], saved["states"], int(saved["step"])
        changed = [f"{key}={found[key]}" for key in identity if found[key] != identity[key]]
        if not changed:
            for part, state in zip(parts, states, strict=True):
                part.load_state_dict(state)
    except Exception as error:  # torch raises many kinds on a damaged file
        raise ModelError(f"{path} is not a checkpoint that can be resumed. {cure}") from error
    if changed:
        raise ModelError(
            f"{path} is from a run with {', '.join(changed)}. Repeat that run's options. {cure}"
        )
    logger.info("Resuming from step %d of %s.", step, path)
    return step


def _fast_bfloat16(device: torch.device) -> bool:
    flags = torch.cpu.get_capabilities() if device.type == "cpu" else {}
    return bool(flags.get("avx512_bf16"))


def fit(recipe: Recipe, shape: Shape, checkpoint: Path) -> WifiStream:
    """Train on a GPU if there is one, resuming from `checkpoint` if it exists."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    logger.info("Training on %s.", device)
    torch.set_num_threads(1)  # the other cores generate scenes
    torch.manual_seed(recipe.seed)
    net = WifiStream(shape).to(device)
    optimizers = _optimizers(net)
    parts: list[Any] = [net, *optimizers]
    identity = {"format": CHECKPOINT_FORMAT, **asdict(recipe), **asdict(shape)}
    done = _resume(checkpoint, identity, parts) if checkpoint.exists() else 0
    bfloat16 = _fast_bfloat16(device)

    saved_at, losses = time.monotonic(), deque[float](maxlen=200)
    with (
        tqdm(
            total=recipe.steps, initial=done, unit="step", mininterval=2, smoothing=0.02
        ) as progress,
        closing(_batches(recipe, shape.window, done)) as batches,
    ):
        for features, targets in batches:
            with torch.autocast("cpu", enabled=bfloat16):
                logits = net(features.to(device).float().transpose(1, 2))
            loss = total_loss(logits.float().transpose(1, 2), targets.to(device).float())
            net.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(net.parameters(), 1.0, error_if_nonfinite=True)
            for optimizer in optimizers:
                optimizer.param_groups[0]["lr"] = _rate(recipe, done)
                optimizer.step()
            done += 1
            losses.append(loss.item())
            progress.set_postfix_str(f"loss {sum(losses) / len(losses):.4f}", refresh=False)
            progress.update()
            if done == recipe.steps or time.monotonic() - saved_at > _CHECKPOINT_SECONDS:
                states = [part.state_dict() for part in parts]
                with replacing(checkpoint) as temporary:
                    torch.save({"identity": identity, "step": done, "states": states}, temporary)
                saved_at = time.monotonic()
    return net.cpu().eval()
