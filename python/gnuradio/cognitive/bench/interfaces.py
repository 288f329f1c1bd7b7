"""A model through each of its interfaces: Python, a flowgraph and the command."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from ..core.classify import classify_chunks
from ..core.denoise import denoise
from ..core.model import Model
from ..synth.units import IQ
from .air import looped, raw_file, sigmf_file
from .child import Command
from .setting import GNU_RADIO, Bench
from .timing import Job


def in_python(iq: IQ, samples: int, rate: float, model: Model, **options: float) -> None:
    list(classify_chunks(looped(iq, samples), rate, model, **options))


def python_job(name: str, iq: IQ, rate: float, model: Model, **options: float) -> Job:
    return Job(f"Python, {name}", len(iq), partial(in_python, iq, len(iq), rate, model, **options))


def classify_command(
    path: Path | str, model: Model, *options: str, first_line: bool = False
) -> Command:
    return Command("classify", path, "--json", *options, model=model, first_line=first_line)


def file_head(path: Path, samples: int) -> tuple[Any, Any]:
    """Stock blocks that loop a cf32 file for so many samples."""
    from gnuradio import blocks, gr  # type: ignore[attr-defined]

    source = blocks.file_source(gr.sizeof_gr_complex, os.fspath(path), True)
    source.set_min_output_buffer(0, 1 << 18)  # what our blocks ask for, were `head` not between
    return source, blocks.head(gr.sizeof_gr_complex, samples)


def classifier_flowgraph(
    path: Path,
    samples: int,
    rate: float,
    model: Model,
    sink: Callable[[], Any] | None = None,
    gate: Callable[[], Any] | None = None,
) -> None:
    """sink: makes a block for the PDUs, which are otherwise stored. gate: one for the stream."""
    from gnuradio import blocks, gr  # type: ignore[attr-defined]

    from ..blocks.burst_classifier import burst_classifier

    graph, chain = gr.top_block(), burst_classifier(rate, model, pass_through=bool(gate))
    chain.log_errors = False
    after = [gate(), blocks.null_sink(gr.sizeof_gr_complex)] if gate else []
    reader, port = (sink(), "pdus") if sink else (blocks.message_debug(), "store")
    graph.connect(*file_head(path, samples), chain, *after)
    graph.msg_connect(chain, "pdus", reader, port)
    graph.run()
    chain.raise_if_failed()


def denoiser_flowgraph(path: Path, samples: int, model: Model) -> None:
    from gnuradio import blocks, gr  # type: ignore[attr-defined]

    from ..blocks.radiollm_denoiser import radiollm_denoiser

    graph, block = gr.top_block(), radiollm_denoiser(model)
    block.log_errors = False
    graph.connect(*file_head(path, samples), block, blocks.null_sink(gr.sizeof_gr_complex))
    graph.run()
    block.raise_if_failed()


def classifier_jobs(bench: Bench, model: Model, iq: IQ, rate: float, long: int) -> Iterator[Job]:
    """long: the samples that the command reads. The flowgraph reads a quarter as many."""
    name, window = model.contract.name, model.contract.window
    yield python_job(name, iq, rate, model)
    yield python_job(f"{name}, {window} samples", iq[:window], rate, model)
    if bench.has(GNU_RADIO, f"{name}'s flowgraph and command"):
        path, part = raw_file(bench.folder / "air", iq), long // 4
        yield Job(
            f"flowgraph, {name}", part, partial(classifier_flowgraph, path, part, rate, model)
        )
        path = sigmf_file(bench.folder / "long", iq, long, rate, "cf32")
        yield Job(f"command, {name}", long, classify_command(path, model))


def denoiser_jobs(bench: Bench, model: Model, iq: IQ, short: int, long: int) -> Iterator[Job]:
    """long: the samples that the command reads. The flowgraph reads a quarter as many."""
    yield Job("Python", len(iq), partial(denoise, iq, model))
    yield Job(
        f"Python, {len(iq[:short])} samples", len(iq[:short]), partial(denoise, iq[:short], model)
    )
    if bench.has(GNU_RADIO, "the flowgraph"):
        path, part = raw_file(bench.folder / "air", iq), long // 4
        yield Job("flowgraph", part, partial(denoiser_flowgraph, path, part, model))
    path = sigmf_file(bench.folder / "long", iq, long, 1e6, "cf32")
    yield Job("command", long, Command("denoise", path, "out", model=model))
