"""Time jobs in turn with their baseline, so that the machine's drift falls on all alike."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from .child import Command, Usage
from .setting import Bench
from .stages import profile

SAMPLES = "samples"

_TURN_S = 0.05  # a short job is repeated for this long in each turn
_PROFILE_S = 0.25


@dataclass(frozen=True)
class Job:
    """run: does `amount` of `unit`. The first job of a group is the others' baseline."""

    name: str
    amount: float
    run: Callable[[], object]
    unit: str = SAMPLES
    cores: int = 1
    note: str = ""


@dataclass
class Row:
    """ratio: of speeds, to the baseline's. stages: shares of processor time."""

    name: str
    unit: str
    amount: float
    seconds: float
    per_second: float
    baseline: str
    ratio: float
    cores: int
    note: str
    stages: dict[str, float] = field(default_factory=dict)
    peak_memory_mb: float | None = None
    memory_ratio: float | None = None


def _repeat(run: Callable[[], object], seconds: float) -> list[Usage]:
    until, uses = time.perf_counter() + seconds, list[Usage]()
    while (started := time.perf_counter()) < until or not uses:
        result = run()
        uses.append(result if isinstance(result, Usage) else Usage(time.perf_counter() - started))
    return uses


def _stages(job: Job, seconds: float) -> dict[str, float]:
    if isinstance(job.run, Command):
        return job.run(stages=True).stages
    return profile(partial(_repeat, job.run, seconds))


def compare(bench: Bench, jobs: list[Job], runs: int, stages: bool) -> list[Row]:
    """The best of `runs` turns for each job. Stages come from one more, which is not timed."""
    uses: dict[str, list[Usage]] = {job.name: [] for job in jobs}
    scale = min(bench.size(1000, 1) / 1000, 1)
    for job in jobs * runs:
        with bench.pinned(job.cores):
            uses[job.name] += _repeat(job.run, _TURN_S * scale)
    best = {name: min(some, key=lambda use: use.seconds) for name, some in uses.items()}
    speeds = {job.name: job.amount / best[job.name].seconds for job in jobs}
    rows = []
    for job in jobs:
        name, baseline = job.name, jobs[0].name
        figures = best[name].seconds, speeds[name], baseline, speeds[name] / speeds[baseline]
        rows.append(row := Row(name, job.unit, job.amount, *figures, job.cores, job.note))
        row.peak_memory_mb = best[name].peak_mb
        if row.peak_memory_mb and (least := best[baseline].peak_mb):
            row.memory_ratio = row.peak_memory_mb / least
        if stages:
            with bench.pinned(job.cores):
                row.stages = _stages(job, _PROFILE_S * scale)
    return rows
