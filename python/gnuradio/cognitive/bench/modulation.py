"""The modulation model. It has no paper, so its baseline is its own speed on busy air."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ..synth.units import noise
from .air import modulated
from .interfaces import classifier_jobs, python_job
from .setting import Bench
from .timing import Job

_RATE = 2.4e6


def groups(bench: Bench) -> Iterator[list[Job]]:
    model, samples = bench.model("modulation"), bench.size(4e6)
    make = partial(modulated, bench.seed, samples)
    yield (jobs := list(classifier_jobs(bench, model, make(), _RATE, bench.length(16e6))))
    airs = {f"{sps} samples a symbol": make(sps) for sps in (2, 4, 64)}
    airs["10% busy"] = make(on=0.1)
    airs["idle"] = noise(samples, np.random.default_rng(bench.seed))
    yield [jobs[0], *(python_job(name, iq, _RATE, model) for name, iq in airs.items())]
