"""The signal generators, beside NumPy's white noise."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from ..core.labels import WIFI
from ..synth import link, others, paper, wifi
from ..synth.field import PAIRS, SETTINGS, overlap_scene
from ..synth.modulations import MODULATIONS, modulate
from ..synth.scene import Air, make_scene
from ..synth.units import IQ, Rng, noise
from .child import Command
from .setting import Bench
from .timing import Job

Maker = Callable[[Rng], IQ]


def groups(bench: Bench) -> Iterator[list[Job]]:
    n = bench.size(5e5)

    def job(name: str, *makers: Maker) -> Job:
        def run() -> int:
            rng = np.random.default_rng(bench.seed)
            return sum(make(rng).shape[-1] for make in makers)

        return Job(name, run(), run)

    def scene(air: Air) -> Maker:
        return lambda rng: make_scene(n, air, rng)[0]

    white, packets = job("white noise", partial(noise, n)), bench.size(20, 1)
    yield [
        white,
        *(job(f"{x} packets", *[partial(wifi.data_packet, x, 5000)] * packets) for x in WIFI),
        job("other signals", *(partial(make, n // 10) for make in others.KINDS.values())),
        job(
            "the paper's bursts", *(lambda _, x=x: paper.burst(x, 0, 0)[0] for x in paper.PROTOCOLS)
        ),
    ]
    seconds = bench.size(1e7) / 20e6
    yield [
        white,
        job("scene, idle", scene(Air(labels=()))),
        job("scene, ordinary", scene(Air())),
        job("scene, busy", scene(Air(packed=True))),
        job("two at once", lambda rng: overlap_scene(n, PAIRS[0], SETTINGS["O1-50"], 20, rng)[0]),
        job("modulations", *(partial(modulate, x, n // 10, link.Link.sps) for x in MODULATIONS)),
        job("QPSK through a link", lambda rng: link.receive("QPSK", n, link.Link(), rng)[0]),
        Job("command", bench.size(1e7), Command("generate", "out", f"--seconds={seconds}")),
    ]
