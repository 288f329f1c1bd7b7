"""The time that each stage takes for one block of the paper's AIR-T pipeline (its Table IX)."""

import timeit
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from scipy import signal

from ..core import frontend
from ..core.classify import classify
from ..core.window_judge import judge_windows
from ..data.datatypes import Datatype
from ..synth.field import steady_air
from ..synth.scene import make_scene
from ..synth.units import IQ, SAMPLE_RATE, Rng, unit_power
from ..train.upstream import load_tprime
from ..train.window_export import answers
from ..train.window_scores import LOOK
from .study import LG, Study

RATE, BLOCK = 31.25e6, 12_900


def _ms(job: Callable[[], object], runs: int) -> float:
    return float(np.median(timeit.repeat(job, number=1, repeat=runs))) * 1e3


def latency(study: Study, rng: Rng) -> dict[str, dict[str, float]]:
    """By pipeline: each stage's median ms on one thread, and the share of the air it can examine.

    With no radio, receiving is only the conversion from 16-bit samples.
    """
    torch.set_num_threads(1)
    lg, net = study.model("field", LG), load_tprime(study.checkpoint("field", LG))
    air = unit_power(make_scene(2 * LOOK, steady_air("802.11g", 20), rng)[0])
    block = frontend.resample(air, SAMPLE_RATE, RATE)[:BLOCK]
    stored, out = (block.view(np.float32) * 4000).astype(np.int16), np.empty(BLOCK, np.complex64)
    taps = signal.firwin(101, SAMPLE_RATE / 2, fs=RATE)
    window = air[None, :LOOK]

    def paper_process() -> IQ:
        return unit_power(signal.resample_poly(np.convolve(block, taps, "valid"), 16, 25))

    receive = partial(Datatype("i", 16, big_endian=False).decode, stored.view(np.uint8), out)
    process = partial(frontend.resample, block, RATE, SAMPLE_RATE)
    pipelines: dict[str, tuple[Callable[[], object], ...]] = {
        "paper pipeline, PyTorch": (
            lambda: (stored / 32768).view(complex).astype(np.complex64),
            paper_process,
            lambda: answers(net, window).argmax(),
        ),
        "tprime-lg, int8": (receive, process, lambda: judge_windows(lg, window).argmax()),
        "wifi-stream": (
            receive,
            process,
            lambda: classify(window[0], SAMPLE_RATE, study.default_model),
        ),
    }
    scores = {}
    for name, stages in pipelines.items():
        times = [_ms(stage, study.size.windows) for stage in stages]
        scores[name] = dict(zip(("receive", "process", "infer"), times, strict=True))
        scores[name]["examined"] = min(BLOCK / RATE * 1e3 / sum(times), 1)
    return scores
