"""The burst classifier on two cores, beside itself on one."""

from collections.abc import Iterator
from functools import partial

from ..core import frontend
from ..core.shipped import DEFAULT_MODEL
from ..synth.units import SAMPLE_RATE
from . import air
from .interfaces import classifier_flowgraph, classify_command, in_python
from .setting import GNU_RADIO, TWO_CORES, Bench
from .timing import Job
from .wifi import LONG, varied

_X310_RATE = 100e6


def groups(bench: Bench) -> Iterator[list[Job]]:
    if not bench.has(TWO_CORES, "this section"):
        return
    one = bench.model(DEFAULT_MODEL)
    with bench.pinned(2):  # for the threads that it starts
        two = bench.model(DEFAULT_MODEL, threads=2)
    iq, long = air.busy_air(bench.seed, varied(bench)), bench.length(LONG)
    part = bench.length(LONG / 10)

    def pair(name: str, run: partial[None]) -> list[Job]:
        return [
            Job(f"{name}, one core", part, partial(run, one)),
            Job(f"{name}, two cores, threads=2", part, partial(run, two), cores=2),
        ]

    yield pair("Python", partial(in_python, iq, part, SAMPLE_RATE))
    if not bench.has(GNU_RADIO, "the flowgraph and the command"):
        return
    wide = frontend.resample(iq[: len(iq) // 5], SAMPLE_RATE, _X310_RATE)
    for name, samples, rate in ("flowgraph", iq, SAMPLE_RATE), ("from 100 MSps", wide, _X310_RATE):
        path = air.raw_file(bench.folder / name, samples)
        yield pair(name, partial(classifier_flowgraph, path, part, rate))
    command = partial(classify_command, air.sigmf_file(bench.folder / "long", iq, long), one)
    yield [
        Job("command, one core", long, command()),
        Job("command, two cores", long, command(), cores=2),
        Job("command, two cores, --threads 2", long, command("--threads=2"), cores=2),
    ]
