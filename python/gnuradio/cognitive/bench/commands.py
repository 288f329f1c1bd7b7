"""The commands and blocks that are built on the classifier, each beside it alone."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ..core import frontend
from ..core.labels import WIFI
from ..core.model import Model
from ..core.shipped import DEFAULT_MODEL
from ..synth.field import WIDE_RATE
from ..synth.units import SAMPLE_RATE
from . import air
from .child import Command
from .interfaces import classifier_flowgraph, classify_command
from .setting import GNU_RADIO, Bench
from .timing import Job


def on_recording(bench: Bench, path: Path, model: Model) -> dict[str, Command]:
    """annotate comes last, as it changes the metadata."""
    commands = {}
    if bench.has(GNU_RADIO, "classify, survey, watch and record"):
        commands = {
            "classify": classify_command(path, model),
            "survey --html": Command("survey", path, "--html=out.html", model=model),
            "watch": Command("watch", path, f"--allow={','.join(WIFI[1:])}", model=model),
            "record": Command("record", path, "--label=air", "--output=out"),
        }
    return commands | {"annotate": Command("annotate", path, "--force", model=model)}


def _flowgraphs(bench: Bench, model: Model) -> list[Job]:
    from ..blocks.burst_gate import burst_gate
    from ..blocks.json_sink import json_sink

    samples = bench.length(16e6)
    path = air.raw_file(bench.folder / "busy", air.busy_air(bench.seed, min(samples, air.VARIED)))
    run = partial(classifier_flowgraph, path, samples, SAMPLE_RATE, model)
    lines = partial(json_sink, bench.folder / "verdicts.jsonl")
    return [
        Job("flowgraph, busy", samples, run),
        Job("flowgraph with json_sink", samples, partial(run, sink=lines)),
        Job("flowgraph with burst_gate", samples, partial(run, gate=partial(burst_gate, WIFI[0]))),
    ]


def groups(bench: Bench) -> Iterator[list[Job]]:
    model, samples = bench.model(DEFAULT_MODEL), bench.length(30e6)
    iq = air.light_air(bench.seed, min(samples, air.VARIED))
    path = air.sigmf_file(bench.folder / "air", iq, samples)
    jobs = on_recording(bench, path, model)
    yield [Job(f"{name}, 10% busy", samples, command) for name, command in jobs.items()]
    if "classify" in jobs:
        wide, samples = frontend.resample(iq, SAMPLE_RATE, WIDE_RATE), bench.length(8e6)
        path = air.sigmf_file(bench.folder / "wide", wide, samples, WIDE_RATE)
        options = {"": (), " --channel all": ("--freq=2.437e9", "--channel=all")}
        yield [
            Job(f"classify{name}, 62.5 MSps", samples, classify_command(path, model, *some))
            for name, some in options.items()
        ]
        yield _flowgraphs(bench, model)
