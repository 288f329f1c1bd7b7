"""denoise-stream, beside RadioLLM as published. Its speed depends on the signal."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ..core.denoise import denoise
from ..core.shipped import DEFAULT_DENOISER
from ..synth.units import noise
from .air import digital
from .interfaces import denoiser_jobs
from .papers import radiollm_pipelines
from .setting import Bench
from .timing import Job


def groups(bench: Bench) -> Iterator[list[Job]]:
    model, samples = bench.model(DEFAULT_DENOISER), bench.size(1 << 20)
    paper, iq = radiollm_pipelines(bench)[:1], digital(bench.seed, samples)
    jobs = list(denoiser_jobs(bench, model, iq, 1 << 14, bench.length(12e6)))
    yield paper + jobs
    airs = {f"{sps} samples a symbol": digital(bench.seed, samples, sps) for sps in (2, 4, 32)}
    airs["idle"] = noise(samples, np.random.default_rng(bench.seed))
    yield (paper or jobs[:1]) + [
        Job(f"Python, {name}", len(iq), partial(denoise, iq, model)) for name, iq in airs.items()
    ]
