"""A model through each of its interfaces: Python, a flowgraph and the command."""

import os
from pathlib import Path
from typing import Any

from ..core.classify import classify_chunks
from ..core.model import Model
from ..synth.units import IQ
from .air import looped
from .child import Command


def in_python(iq: IQ, samples: int, rate: float, model: Model, **options: float) -> None:
    list(classify_chunks(looped(iq, samples), rate, model, **options))


def classify_command(path: Path, model: Model, *options: str, first_line: bool = False) -> Command:
    return Command("classify", path, "--json", *options, model=model, first_line=first_line)


def file_head(path: Path, samples: int) -> tuple[Any, Any]:
    """Stock blocks that loop a cf32 file for so many samples."""
    from gnuradio import blocks, gr  # type: ignore[attr-defined]

    source = blocks.file_source(gr.sizeof_gr_complex, os.fspath(path), True)
    source.set_min_output_buffer(0, 1 << 18)  # what our blocks ask for, were `head` not between
    return source, blocks.head(gr.sizeof_gr_complex, samples)


def classifier_flowgraph(path: Path, samples: int, rate: float, model: Model) -> None:
    """Every PDU is delivered."""
    from gnuradio import blocks, gr  # type: ignore[attr-defined]

    from ..blocks.burst_classifier import burst_classifier

    graph, chain = gr.top_block(), burst_classifier(rate, model)
    graph.connect(*file_head(path, samples), chain)
    graph.msg_connect(chain, "pdus", blocks.message_debug(), "store")
    graph.run()
    chain.raise_if_failed()


def denoiser_flowgraph(path: Path, samples: int, model: Model) -> None:
    from gnuradio import blocks, gr  # type: ignore[attr-defined]

    from ..blocks.radiollm_denoiser import radiollm_denoiser

    graph, block = gr.top_block(), radiollm_denoiser(model)
    graph.connect(*file_head(path, samples), block, blocks.null_sink(gr.sizeof_gr_complex))
    graph.run()
    block.raise_if_failed()
