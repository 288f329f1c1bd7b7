"""Runs stream blocks on an array, with control over how the samples arrive."""

import itertools
import threading
import time
from dataclasses import dataclass

import numpy as np
import pmt
from gnuradio import blocks, gr

# (sizes of the chunks that arrive, most items that a block may write per call)
CHUNKINGS = [((1, 7, 331, 2, 64), None), (None, 1), ((97,), 3), ((1000, 1), 50)]


def noise(count, seed=0):
    values = np.random.default_rng(seed).standard_normal(2 * count, np.float32)
    return values.view(np.complex64)


def rx_time(seconds, fraction):
    return pmt.make_tuple(pmt.from_uint64(seconds), pmt.from_double(fraction))


@dataclass
class Output:
    iq: np.ndarray
    tags: list  # (offset, key, value), in order

    def tagged(self, key):
        return [(offset, value) for offset, name, value in self.tags if name == key]

    def same_as(self, other):
        return self.iq.tobytes() == other.iq.tobytes() and self.tags == other.tags


class _PacedSource(gr.sync_block):
    """Gives each chunk only when `reader` has taken the one before."""

    def __init__(self, items, tags, sizes, reader):
        shape = (np.complex64, items.shape[1:]) if items.ndim > 1 else np.complex64
        super().__init__("paced_source", None, [shape])
        self.items, self.tags, self.reader = items, tags, reader
        self.sizes = itertools.cycle(sizes)

    def work(self, _inputs, outputs):
        start = self.nitems_written(0)
        deadline = time.monotonic() + 5
        while self.reader.nitems_read(0) < start and time.monotonic() < deadline:
            time.sleep(0)
        chunk = self.items[start : start + min(next(self.sizes), len(outputs[0]))]
        outputs[0][: len(chunk)] = chunk
        for tag in self.tags:
            if start <= tag.offset < start + len(chunk):
                self.add_item_tag(0, tag)
        return len(chunk) or -1


def _tag(offset, key, value):
    tag = gr.tag_t()
    tag.offset, tag.key = offset, pmt.intern(key)
    tag.value = value if isinstance(value, pmt.pmt_base) else pmt.to_pmt(value)
    return tag


def finish(flowgraph):
    """Wait for a started flowgraph to end by itself; a hang fails the test."""
    waiter = threading.Thread(target=flowgraph.wait, daemon=True)
    waiter.start()
    waiter.join(30)
    hung = waiter.is_alive()
    flowgraph.stop()
    assert not hung, "the flowgraph did not end"


def collect(sink, length=1):
    iq = np.array(sink.data(), np.complex64)
    tags = [(tag.offset, str(tag.key), pmt.to_python(tag.value)) for tag in sink.tags()]
    return Output(iq.reshape(-1, length) if length > 1 else iq, tags)


def make_source(iq, tags, sizes, reader):
    """A source for `reader` that gives chunks of these sizes in turn, or all at once for None."""
    iq = np.asarray(iq, np.complex64)
    tags = [_tag(*tag) for tag in tags]
    if sizes:
        return _PacedSource(iq, tags, sizes, reader)
    return blocks.vector_source_c(iq.ravel(), False, iq.shape[1] if iq.ndim > 1 else 1, tags)


def run(chain, iq, tags=(), chunking=(None, None)):
    """Pass iq (samples, or rows for vector input) and (offset, key, value) tags through blocks."""
    chain = chain if isinstance(chain, list) else [chain]
    sizes, most_items = chunking
    source = make_source(iq, tags, sizes, chain[0])
    if most_items:
        for block in chain:
            block.set_max_noutput_items(most_items)
    length = chain[-1].output_signature().sizeof_stream_item(0) // gr.sizeof_gr_complex
    sink = blocks.vector_sink_c(length, 0)
    flowgraph = gr.top_block()
    flowgraph.connect(source, *chain, sink)
    flowgraph.start()
    finish(flowgraph)
    return collect(sink, length)
