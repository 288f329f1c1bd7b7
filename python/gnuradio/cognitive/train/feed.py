"""Batches from a rolling pool of examples, which other processes keep generating."""

import multiprocessing
import signal
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from ..core.children import end_with_parent
from . import ranks

#: Arrays with one row for each example.
Shard = tuple[NDArray[Any], ...]
Batches = Generator[Shard, None, None]


@dataclass(frozen=True)
class Recipe:
    """Each round adds one shard of new windows to a pool, then takes a few steps on the pool."""

    seed: int
    steps: int
    batch: int = 64
    learning_rate: float = 4e-3
    shard_windows: int = 256
    steps_a_round: int = 24  # so each window is seen about six times
    pool_shards: int = 64

    def rate(self, step: int) -> float:
        """A short warm-up, a plateau, then a straight line to zero."""
        warm_up = (step + 1) / min(200, self.steps / 10)
        return self.learning_rate * min(warm_up, 1, (1 - step / self.steps) / 0.7)


def _start_worker() -> None:
    torch.set_num_threads(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    end_with_parent()


def shards(make: Callable[[int], Shard], indexes: range) -> Batches:
    """make(index) for each, in order, made a few ahead by all cores but one."""
    workers = min(ranks.own_cores() - 1, 8)
    if not workers or len(indexes) <= 4:  # a process takes seconds to start
        yield from map(make, indexes)
        return
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker)
    ahead: deque[Future[Shard]] = deque()
    try:
        for index in indexes:
            ahead.append(pool.submit(make, index))
            if len(ahead) > 2 * workers:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def step_rng(seed: int, step: int) -> np.random.Generator:
    """A step's batch depends on the seed, the step and the rank, so resuming changes nothing."""
    return np.random.default_rng([seed, 0, step * ranks.count() + ranks.rank()])


def pooled(make: Callable[[int], Shard], recipe: Recipe, first_step: int) -> Batches:
    pool: deque[Shard] = deque(maxlen=recipe.pool_shards)
    held = max(first_step // recipe.steps_a_round + 1 - recipe.pool_shards, 0)
    rounds = -(-recipe.steps // recipe.steps_a_round)
    own = range(ranks.rank(), rounds * ranks.count(), ranks.count())
    with closing(shards(make, own[held:])) as fresh:
        for step in range(first_step, recipe.steps):
            while held <= step // recipe.steps_a_round:
                pool.append(next(fresh))
                held += 1
            rng = step_rng(recipe.seed, step)
            picks = rng.integers((len(pool), recipe.shard_windows), size=(recipe.batch, 2))
            yield tuple(
                np.stack([pool[shard][part][row] for shard, row in picks])
                for part in range(len(pool[0]))
            )
