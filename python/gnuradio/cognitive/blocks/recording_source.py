"""A source block for any recording that the command reads."""

import os
import time
from collections import deque
from typing import Any

import numpy as np

from ..core.errors import RecordingError
from ..data import Recording, Segment, open_recording
from ..data.pipes import Pipe
from .guarded import WORK_DONE, GuardedBlock
from .native import compiled, pmt

_BUFFER_SAMPLES = 1 << 18  # a call into Python costs as much as moving 100,000 samples
_STEP_S = 0.02


class recording_source(GuardedBlock):
    """Plays a recording, tagged as a radio would tag it. See docs/blocks.md.

    rate and format are those of `open_recording`. position counts the samples played so far.
    repeat: loop in real time, with a `gap` tag at each end. seconds: play so much; 0 for all.
    """

    def __init__(
        self,
        recording: str | os.PathLike[str] | Recording,
        rate: float | None = None,
        format: str | None = None,
        *,
        repeat: bool = False,
        seconds: float = 0.0,
    ) -> None:
        if not isinstance(recording, Recording):
            recording = open_recording(recording, rate or None, format or None, pipes=True)
        if repeat and isinstance(recording, Pipe):
            raise RecordingError(f"{recording.path} can be read only once. Turn repeat off.")
        super().__init__("recording_source", None, [np.complex64])
        self.set_min_output_buffer(0, _BUFFER_SAMPLES)
        self.recording = recording
        wanted = max(round(seconds * recording.sample_rate), 1) if seconds else recording.samples
        self.samples = min(wanted, recording.samples)
        self.position = 0
        self._repeat, self._repeated, self._due = repeat, False, 0.0
        self._segments = deque(recording.segments)

    def process(self, input_items: list[Any], output_items: list[Any]) -> int:
        if self._repeat and self.position == self.samples:
            self.position, self._segments, self._repeated = 0, deque(self.recording.segments), True
        out = output_items[0][: self.samples - self.position]
        count = self.recording.read_into(self._paced(out) if self._repeat else out, self.position)
        written = self.nitems_written(0) - self.position
        self.position += count
        while self._segments and self._segments[0].start < self.position:
            segment = self._segments.popleft()
            for key, value in self._tags(segment).items():
                self.add_item_tag(0, written + segment.start, pmt.intern(key), value)
        is_over = self.position in (self.samples, self.recording.length)
        return count or (WORK_DONE if is_over else 0)  # a pipe may be quiet for a while

    def _paced(self, out: Any) -> Any:
        out = out[: max(round(_STEP_S * self.recording.sample_rate), 1)]
        now = time.monotonic()
        time.sleep(max(self._due - now, 0))
        self._due = max(self._due, now - _STEP_S) + len(out) / self.recording.sample_rate
        return out

    def _tags(self, segment: Segment) -> dict[str, Any]:
        tags = {compiled.RX_RATE: pmt.from_double(self.recording.sample_rate)}
        if segment.start or self._repeated:
            tags[compiled.GAP] = pmt.PMT_T
        if segment.frequency_hz is not None:
            tags[compiled.RX_FREQ] = pmt.from_double(segment.frequency_hz)
        if segment.time is not None and segment.time[0] >= 0:
            seconds, fraction = segment.time
            tags[compiled.RX_TIME] = pmt.make_tuple(
                pmt.from_uint64(seconds), pmt.from_double(fraction)
            )
        return tags
