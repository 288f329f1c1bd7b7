"""Classify a recording segment by segment, with no flowgraph."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise, takewhile

from ..core.channels import channel_offsets
from ..core.classify import UNNUMBERED, classify_channels
from ..core.errors import RecordingError
from ..core.frontend import IQ
from ..core.model import Model
from ..core.verdicts import Verdict
from .recording import Recording, Segment

logger = logging.getLogger(__name__)

#: Segments, each with the offsets in Hz of its channels by number.
Plan = list[tuple[Segment, dict[int, float]]]


def _moved(verdict: Verdict, segment: Segment) -> Verdict:
    return verdict._replace(sample_start=segment.start + verdict.sample_start)


def classify_recording(
    recording: Recording, model: Model, window_ms: float | None = None
) -> Iterator[Verdict]:
    return chain.from_iterable(classify_plan(recording, model, plan_offset(recording), window_ms))


def lost_samples(segments: Sequence[Segment], sample_rate: float) -> int:
    """Those that the segments' times show to be missing between them."""
    times = [segment.time for segment in segments if segment.time]
    if len(times) < len(segments):
        return 0
    gaps = (
        (later[0] - time[0] + later[1] - time[1]) * sample_rate - segment.count
        for segment, (time, later) in zip(segments, pairwise(times), strict=False)
    )
    return sum(round(gap) for gap in gaps if gap > 1.5)  # times are rounded


def plan_offset(recording: Recording, offset_hz: float = 0.0, seconds: float | None = None) -> Plan:
    """One channel of every segment, or of those in the first seconds."""
    end = max(round(seconds * recording.sample_rate), 1) if seconds else recording.samples
    return [
        (replace(segment, count=min(segment.count, end - segment.start)), {UNNUMBERED: offset_hz})
        for segment in recording.segments
        if segment.start < end
    ]


def plan_channels(
    recording: Recording, model: Model, channel: int | str, frequency_hz: float | None
) -> Plan:
    """Each segment that holds the channel, or any for "all", with `channel_offsets`.

    frequency_hz: the centre; it wins over the recording's own.
    """
    reach_hz, plan, misses = model.reach_hz(recording.sample_rate), [], []
    for segment in recording.segments:
        if not (centre_hz := frequency_hz or segment.frequency_hz):
            raise RecordingError(
                f"{recording.path} does not state its centre frequency, so its channels are "
                "unknown. Give it with --freq, such as --freq 2.44e9, or use --offset."
            )
        try:
            plan.append((segment, channel_offsets(channel, centre_hz, reach_hz)))
        except RecordingError as error:
            misses.append(error)
    if not plan:
        raise misses[0]
    if misses:
        total = len(recording.segments)
        logger.warning("Left out %d of %d segments. %s", len(misses), total, misses[0])
    return plan


def classify_plan(
    recording: Recording,
    model: Model,
    plan: Plan,
    window_ms: float | None,
    on_progress: Callable[[int], bool | None] = lambda _: None,
) -> Iterator[list[Verdict]]:
    """on_progress: is told where each chunk starts, and returns True to end the samples there."""
    stopped = False

    def chunks(segment: Segment) -> Iterator[IQ]:
        nonlocal stopped
        position = segment.start
        for chunk in recording.chunks(segment):
            if stopped := bool(on_progress(position)):
                return
            position += len(chunk)
            yield chunk

    for segment, offsets_hz in takewhile(lambda _: not stopped, plan):
        rate, is_live = recording.sample_rate, recording.length is None
        for some in classify_channels(chunks(segment), rate, model, offsets_hz, window_ms, is_live):
            yield [_moved(verdict, segment) for verdict in some] if segment.start else some
