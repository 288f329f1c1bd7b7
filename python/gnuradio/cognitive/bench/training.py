"""One step of each network's training, on examples that are ready, beside one of T-PRIME LG."""

from collections.abc import Iterator

from .setting import BUILT, LANGUAGE, TRAIN, Bench
from .timing import Job


def groups(bench: Bench) -> Iterator[list[Job]]:
    if bench.has(TRAIN, "this section"):
        from .training_steps import radiollm_step, steps

        jobs = list(steps(bench))
        if all(bench.has(need, "RadioLLM") for need in (LANGUAGE, BUILT)):
            jobs.append(radiollm_step(bench))
        yield jobs
