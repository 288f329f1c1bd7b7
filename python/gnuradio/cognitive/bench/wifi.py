"""The burst classifier on one core, beside the T-PRIME paper's pipeline."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ..core import frontend
from ..core.model import Model
from ..core.shipped import DEFAULT_MODEL
from ..synth.field import PAIRS, SETTINGS, overlap_scene
from ..synth.units import IQ, SAMPLE_RATE
from . import air
from .interfaces import classifier_flowgraph, classify_command, in_python, python_job
from .papers import tprime_pipeline
from .setting import GNU_RADIO, Bench
from .timing import Job

LONG, SHORT = 200e6, 20_000  # samples

_AIRS = {"busy": air.busy_air, "10% busy": air.light_air, "idle": air.idle_air}


def varied(bench: Bench) -> int:
    return min(bench.size(LONG), air.VARIED)


def _modes(bench: Bench, iq: IQ, rate: float, model: Model) -> Iterator[Job]:
    """What else the model can do."""
    iq = iq[: bench.size(air.VARIED)]
    yield python_job(f"busy, {SHORT / rate * 1e3:g} ms", iq[:SHORT], rate, model)
    if model.contract.evidence:
        yield python_job("looks of 4 ms", iq, rate, model, window_ms=4)
    if model.contract.offsets_hz:
        rng = np.random.default_rng(bench.seed)
        both, _ = overlap_scene(len(iq), PAIRS[0], SETTINGS["O1-50"], 20, rng)
        yield python_job("two signals at once", both, rate, model)
    if model.contract.kernel:
        plain = Model(model.path, kernel=False, provider=bench.provider)
        yield python_job("ONNX graph alone", iq, rate, plain)


def groups(bench: Bench) -> Iterator[list[Job]]:
    model, paper = bench.model(DEFAULT_MODEL), tprime_pipeline(bench)
    rate = model.contract.rate_for(SAMPLE_RATE)  # the air is played at the model's own
    long, part = bench.length(LONG * min(rate / SAMPLE_RATE, 1)), bench.length(LONG / 12.5)
    airs = {name: make(bench.seed, varied(bench)) for name, make in _AIRS.items()}
    yield paper + [
        Job(f"Python, {name}", part, partial(in_python, iq, part, rate, model))
        for name, iq in airs.items()
    ]
    yield [*paper, *_modes(bench, airs["busy"], rate, model)]
    if not bench.has(GNU_RADIO, "the flowgraph and the command"):
        return

    def flowgraph(name: str, iq: IQ, rate: float, samples: int = 2 * part) -> Job:
        path = air.raw_file(bench.folder / name, iq)
        run = partial(classifier_flowgraph, path, samples, rate, model)
        return Job(f"flowgraph, {name}", samples, run)

    def command(name: str, iq: IQ, samples: int) -> Job:
        path = air.sigmf_file(bench.folder / name, iq, samples, rate)
        return Job(f"command, {name}", samples, classify_command(path, model))

    fast_rate = rate * air.AIRT_RATE / SAMPLE_RATE
    fast = frontend.resample(airs["busy"], SAMPLE_RATE, air.AIRT_RATE)
    short = f"busy, {SHORT / rate * 1e3:g} ms"
    yield [
        *paper,
        *(flowgraph(name, iq, rate) for name, iq in airs.items()),
        flowgraph(f"busy, from {fast_rate / 1e6:g} MSps", fast, fast_rate),
        flowgraph(short, airs["busy"][:SHORT], rate, SHORT),
    ]
    yield [
        *paper,
        *(command(name, iq, long) for name, iq in airs.items()),
        command(short, airs["busy"], SHORT),
    ]
