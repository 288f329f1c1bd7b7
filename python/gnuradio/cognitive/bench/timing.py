"""Time jobs in turn with their baseline, so that the machine's drift falls on all alike."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from .child import Command, Usage
from .setting import FULL_SECONDS, Bench
from .stages import profile

SAMPLES = "samples"

_TURN_S = 0.05  # a short job is repeated for this long in each turn
_PROFILE_S = 0.25


@dataclass(frozen=True)
class Job:
    """run: does `amount` of `unit`, and may return its own `Usage`.

    once: too slow to repeat, so one run gives both its time and its stages.
    """

    name: str
    amount: float
    run: Callable[[], object]
    unit: str = SAMPLES
    cores: int = 1
    note: str = ""
    once: bool = False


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


def _profiled(job: Job, seconds: float) -> Usage:
    if isinstance(job.run, Command):
        return job.run(stages=True)
    uses: list[Usage] = []
    stages = profile(lambda: uses.extend(_repeat(job.run, seconds)))
    return replace(uses[0], stages=stages)


def compare(bench: Bench, jobs: list[Job], runs: int, stages: bool) -> list[Row]:
    """Each job's best of `runs` turns, against the first's. Its stages come from one more."""
    uses: list[list[Usage]] = [[] for _ in jobs]
    scale = min(bench.seconds / FULL_SECONDS, 1)
    for job, some in list(zip(jobs, uses, strict=True)) * runs:
        with bench.pinned(job.cores):
            if not job.once:
                some.extend(_repeat(job.run, _TURN_S * scale))
            elif not some:
                some.extend([_profiled(job, 0)] if stages else _repeat(job.run, 0))
    rows: list[Row] = []
    for job, some in zip(jobs, uses, strict=True):
        best = min(some, key=lambda use: use.seconds)
        speed = job.amount / best.seconds
        figures = job.amount, best.seconds, speed, jobs[0].name
        ratio = speed / rows[0].per_second if rows else 1.0
        rows.append(row := Row(job.name, job.unit, *figures, ratio, job.cores, job.note))
        row.peak_memory_mb = best.peak_mb
        if best.peak_mb and rows[0].peak_memory_mb:
            row.memory_ratio = best.peak_mb / rows[0].peak_memory_mb
        if stages:
            with bench.pinned(job.cores):
                row.stages = best.stages or _profiled(job, _PROFILE_S * scale).stages
    return rows
