"""The T-PRIME networks as shipped, beside the paper's pipeline. Their cost is that of any air."""

from collections.abc import Iterator

from ..synth.units import SAMPLE_RATE
from . import air
from .interfaces import classifier_jobs
from .papers import tprime_pipeline
from .setting import Bench
from .timing import Job


def groups(bench: Bench) -> Iterator[list[Job]]:
    paper, iq = tprime_pipeline(bench), air.busy_air(bench.seed, bench.size(2e6))
    for name in ("tprime-lg",) if "tprime-lg" in bench.chosen else ("tprime-lg", "tprime-sm"):
        model = bench.model(name)
        rate = model.contract.rate_for(SAMPLE_RATE)
        yield [*paper, *classifier_jobs(bench, model, iq, rate, bench.length(6e6))]
