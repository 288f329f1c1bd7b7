"""Run blocks between a source and a sink, for their processor time or for their output."""

import re
import time
from collections import Counter
from collections.abc import Callable
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from gnuradio import blocks, gr  # type: ignore[attr-defined]

from ..core.errors import CognitiveError
from ..synth.units import IQ
from .child import Usage
from .stock import Paths

Wiring = Callable[[Any], Paths]

_BUFFER_BYTES = 1 << 21  # what ours ask for
_WARM_SAMPLES = 1 << 21  # far more than the buffers hold
_ENDS = "file_source", "null_sink"
_POLL_S, _STALL_S = 2e-3, 60


def _item_bytes(block: Any) -> int:
    return int(block.output_signature().sizeof_stream_item(0))


def _graph(paths: Paths, sink: Callable[[int], Any]) -> tuple[Any, Any]:
    graph, last = gr.top_block(), paths[-1][-1]
    for path in paths:
        graph.connect(*path)
    graph.connect(last, end := sink(_item_bytes(last)))
    for block in chain(*paths):
        # So much room behind a sum of thousands would overflow the scheduler's forecast.
        if not isinstance(block, tuple) and block.name() != "integrate":
            block.set_min_output_buffer(0, _BUFFER_BYTES // _item_bytes(block))
    return graph, end


def output(wiring: Wiring, vlen: int, iq: IQ) -> IQ:
    """vlen: the samples in an item of the input."""
    source = blocks.vector_source_c(iq, False, vlen)
    graph, sink = _graph(wiring(source), lambda size: blocks.vector_sink_c(size // iq.itemsize))
    graph.run()
    return np.array(sink.data(), np.complex64)


def _thread_seconds(tasks: set[Path]) -> Counter[str]:
    """By the name of the thread's block."""
    seconds: Any = Counter()
    for task in tasks:
        name = re.sub(r"\d*\n", "", (task / "comm").read_text())
        seconds[name] += time.clock_gettime(~int(task.name) << 3 | 6)  # as pthread_getcpuclockid
    return Counter(seconds)


def cost(path: Path, vlen: int, samples: int, wiring: Wiring) -> Usage:
    """The processor time of the blocks' own threads for so many samples, once they are warm."""
    source = blocks.file_source(gr.sizeof_gr_complex * vlen, str(path), True)
    graph, _ = _graph(wiring(source), blocks.null_sink)
    tasks, marks = Path("/proc/self/task"), list[tuple[int, Counter[str]]]()
    others, until = set(tasks.iterdir()), time.monotonic() + _STALL_S
    graph.start()
    try:
        for count in _WARM_SAMPLES, max(samples, _WARM_SAMPLES):
            wanted = count + (marks[0][0] if marks else 0)
            while (sent := source.nitems_written(0) * vlen) < wanted:
                if time.monotonic() > until:
                    raise CognitiveError("A flowgraph stalled. Close other programs and try again.")
                time.sleep(_POLL_S)
            marks.append((sent, _thread_seconds(set(tasks.iterdir()) - others)))
    finally:
        graph.stop()
        graph.wait()
    (start, before), (end, after) = marks
    spent = {name: s for name, s in (after - before).most_common() if name not in _ENDS}
    total = sum(spent.values())
    return Usage(total * samples / (end - start), None, {n: s / total for n, s in spent.items()})
