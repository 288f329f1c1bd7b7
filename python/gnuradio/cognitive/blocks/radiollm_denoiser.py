"""The block that runs a denoiser on a stream."""

import os
import weakref
from collections import deque
from typing import Any

import numpy as np

from ..core.denoise import Denoiser
from ..core.model import DEFAULT_DENOISER, Model
from .guarded import GuardedBlock, GuardedGeneralBlock
from .native import compiled, gr, iq_slicer, pmt

_ROW = 256  # samples that travel together from iq_slicer; no relation to the model's window
_BUFFER_SAMPLES = 1 << 18
_VALID = pmt.intern(compiled.WINDOW_VALID)


class _TagKeeper(GuardedBlock):
    """Passes a stream on, and queues its tags before `iq_slicer` moves them to a row's start."""

    def __init__(self) -> None:
        super().__init__("radiollm_denoiser_tags", [np.complex64], [np.complex64])
        self.set_tag_propagation_policy(gr.TPP_DONT)
        self.set_min_output_buffer(0, _BUFFER_SAMPLES)
        # Asks for a larger input buffer, as lib/scheduling.h explains.
        self.set_relative_rate(1, _BUFFER_SAMPLES // 8)
        self.tags: deque[Any] = deque()

    def start(self) -> bool:
        self.tags.clear()
        return super().start()

    def process(self, input_items: list[Any], output_items: list[Any]) -> int:
        count = len(input_items[0])
        output_items[0][:] = input_items[0]
        for tag in self.get_tags_in_window(0, 0, count):
            self.add_item_tag(0, tag)
            self.tags.append(tag)
        return count


class _Cleaner(GuardedGeneralBlock):
    """Rows from `iq_slicer` in; their samples out, denoised and with the queued tags."""

    def __init__(self, model: Model, tags: deque[Any]) -> None:
        self._denoiser = Denoiser(model, self._warn)
        super().__init__("radiollm_denoiser", [(np.complex64, _ROW)], [np.complex64])
        self.set_tag_propagation_policy(gr.TPP_DONT)
        self.set_min_output_buffer(0, _BUFFER_SAMPLES)
        self._tags = tags
        self._ready = np.empty(0, np.complex64)

    def start(self) -> bool:
        self._denoiser.reset()  # offsets count from 0 again, even after unlock()
        self._ready = self._ready[:0]
        return super().start()

    def forecast(self, noutput_items: int, ninputs: int) -> list[int]:
        return [0 if len(self._ready) else 1]

    def process(self, input_items: list[Any], output_items: list[Any]) -> int:
        if not len(self._ready):
            self._take(input_items[0])
        out = output_items[0][: len(self._ready)]
        out[:], self._ready = self._ready[: len(out)], self._ready[len(out) :]
        end = self.nitems_written(0) + len(out)
        while self._tags and self._tags[0].offset < end:
            self.add_item_tag(0, self._tags.popleft())
        return len(out)

    def _take(self, rows: Any) -> None:
        """About one run of the model, as stop() waits for it, and no further than a break."""
        count = min(len(rows), -(-self._denoiser.step // _ROW))
        if ends := self.get_tags_in_window(0, 0, count, _VALID):
            count = ends[0].offset - self.nitems_read(0) + 1
            iq = rows.ravel()[: (count - 1) * _ROW + pmt.to_uint64(ends[0].value)]
            self._ready = np.concatenate(list(self._denoiser.stream([iq])))
        else:
            self._ready = self._denoiser.push(rows[:count].ravel())
        self.consume(0, count)

    def _warn(self, message: str) -> None:
        self.logger.warn(message)


class radiollm_denoiser(gr.hier_block2):
    """A complex stream in and out, with the same length, alignment, scale and tags.

    model: the name of a shipped denoiser, a path or a `Model`. See docs/blocks.md.

    A Python block is not told that its input has ended, so alone it could never write the samples
    that it holds. `iq_slicer` is told, and marks the last row there and at each gap or retune.
    """

    def __init__(
        self, model: str | os.PathLike[str] | Model = DEFAULT_DENOISER, threads: int = 1
    ) -> None:
        stream = gr.io_signature(1, 1, gr.sizeof_gr_complex)
        super().__init__("radiollm_denoiser", stream, stream)
        self.model = model if isinstance(model, Model) else Model(model, threads)
        self.model.require_denoiser()  # before there are blocks to keep alive
        self._keeper = _TagKeeper()
        self._cleaner = _Cleaner(self.model, self._keeper.tags)
        self.connect(self, self._keeper, iq_slicer(_ROW, _ROW), self._cleaner, self)
        # A wired hierarchical block owns itself in C++, so its buffers would never be freed.
        weakref.finalize(self, self._impl.disconnect_all).atexit = False
        self._keeper.parent = self._cleaner.parent = self  # so this lives as long as they do

    def raise_if_failed(self) -> None:
        """Raise the error that stopped the denoiser, if any."""
        self._cleaner.raise_if_failed()
        self._keeper.raise_if_failed()
