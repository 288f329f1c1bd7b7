"""`gr-cognitive models check`: verdicts beside the CPU's, and speed beside PyTorch's."""

import timeit
from collections.abc import Callable
from copy import copy
from functools import partial
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np

from ..core.classify import classify
from ..core.contract import DENOISER, Contract
from ..core.denoise import denoise
from ..core.model import Model
from ..core.probes import difference, probe_windows
from ..core.providers import CPU, RUNTIME_NAMES
from ..core.session import Floats
from ..core.verdicts import Verdict
from ..synth import link
from ..synth.modulations import CONSTELLATIONS
from ..synth.scene import Air, make_scene
from ..synth.units import IQ, SAMPLE_RATE

#: To pass: the share of verdicts that match, or one less a denoiser's `difference`. Both leave
#: room for the rounding that only the CPU gives an 8-bit model.
LEAST_AGREEMENT, LEAST_DENOISED = 0.97, 0.9

_SLOW_BATCHES = 16  # all that is read by a model so slow that its contract limits its batch
_LOOK_MS = 1.0

Call = tuple[str, list[Floats]]


class Result(NamedTuple):
    runs_on: str
    agreement: float
    passed: bool
    #: Samples a second: through `classify` or `denoise`, then through the networks alone.
    whole: float
    networks: float
    pytorch: float | None


def agreement(found: list[Verdict], expected: list[Verdict]) -> float:
    """The share that have a partner with their label, over more than half of the two's union."""
    if not (found and expected):
        return float(found == expected)
    labels = np.array([v.label for v in found])
    starts, counts = np.array([(v.sample_start, v.sample_count) for v in found]).T
    paired = 0
    for v in expected:
        ends = np.minimum(starts + counts, v.sample_start + v.sample_count)
        shared = ends - np.maximum(starts, v.sample_start)
        paired += v.label in labels[2 * shared > counts + v.sample_count - shared]
    return paired / max(len(found), len(expected))


def _air(contract: Contract, samples: int, seed: int) -> IQ:
    rng = np.random.default_rng(seed)
    if contract.batch and not contract.stages:
        samples = min(samples, _SLOW_BATCHES * contract.batch * contract.window)
    if contract.sample_rate == SAMPLE_RATE:
        scenes = range(-(-samples // 250_000))
        parts = [make_scene(min(samples, 250_000), Air(mean_gap=800), rng)[0] for _ in scenes]
    else:
        each = max(samples // len(CONSTELLATIONS), 256)
        parts = [link.receive(name, each, link.Link(), rng)[0] for name in CONSTELLATIONS]
    return np.concatenate(parts)


def _job(model: Model, iq: IQ, window_ms: float | None = None) -> Any:
    if model.contract.kind == DENOISER:
        return denoise(iq, model)
    return classify(iq, model.contract.rate_for(SAMPLE_RATE), model, window_ms=window_ms)


def _stage_calls(model: Model, iq: IQ) -> list[Call]:
    """What a staged model's networks are asked, for these samples."""
    calls: list[Call] = []

    def stage(name: str, *inputs: Floats) -> list[Floats]:
        calls.append((name, [np.array(each, np.float32) for each in inputs]))
        return model.stage(name, *inputs)

    spy = copy(model)
    vars(spy)["stage"] = stage
    _job(spy, iq)
    return calls


def _speed(samples: int, job: Callable[[], object]) -> float:
    """The best of four runs, so that the first may warm up."""
    return samples / min(timeit.repeat(job, number=1, repeat=4))


def check(name: str, provider: str, samples: int, seed: int) -> Result:
    model = Model(name, provider=provider)  # on a GPU it is the graph alone, and so is its judge
    cpu = Model(name, kernel=model.provider == RUNTIME_NAMES[CPU], provider=CPU)
    contract, iq = model.contract, _air(model.contract, samples, seed)
    if contract.kind == DENOISER:
        share, least = max(1 - difference(_job(model, iq), _job(cpu, iq)), 0), LEAST_DENOISED
    else:
        looks = (None, _LOOK_MS) if contract.evidence else (None,)
        share = min(agreement(_job(model, iq, ms), _job(cpu, iq, ms)) for ms in looks)
        least = LEAST_AGREEMENT

    if contract.stages:
        calls, count = _stage_calls(model, iq), len(iq)
        ours = _speed(count, lambda: [model.stage(stage, *inputs) for stage, inputs in calls])
    else:
        windows = np.resize(probe_windows(contract), (model.batch, contract.window))
        calls = [("", [windows.view(np.float32).reshape(model.batch, -1, 2)])]
        count = model.batch * contract.hop
        ours = _speed(count, partial(model.run, windows))
    theirs = None
    if find_spec("torch"):
        from ..train.twins import twin

        if run := twin(contract, model.batch, model.provider != RUNTIME_NAMES[CPU]):
            theirs = _speed(count, lambda: [run(stage, *inputs) for stage, inputs in calls])
    whole = _speed(len(iq), partial(_job, model, iq))
    return Result(model.runs_on, share, share >= least, whole, ours, theirs)
