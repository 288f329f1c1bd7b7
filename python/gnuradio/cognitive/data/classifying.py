"""Classify a recording segment by segment, with no flowgraph."""

import logging
from collections.abc import Callable, Iterator

from ..core.channels import channel_offsets
from ..core.classify import classify_channels, classify_chunks
from ..core.errors import RecordingError
from ..core.model import Model
from ..core.verdicts import Verdict
from .recording import Recording, Segment

logger = logging.getLogger(__name__)


def _moved(verdict: Verdict, segment: Segment) -> Verdict:
    return verdict._replace(sample_start=segment.start + verdict.sample_start)


def classify_recording(
    recording: Recording, model: Model, window_ms: float | None = None
) -> Iterator[Verdict]:
    for segment in recording.segments:
        chunks = recording.chunks(segment)
        for verdict in classify_chunks(chunks, recording.sample_rate, model, window_ms):
            yield _moved(verdict, segment)


def plan_channels(
    recording: Recording, model: Model, channel: int | str, frequency_hz: float | None
) -> list[tuple[Segment, dict[int, float]]]:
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
    plan: list[tuple[Segment, dict[int, float]]],
    window_ms: float | None,
    on_progress: Callable[[int], None],
) -> Iterator[list[Verdict]]:
    for segment, offsets_hz in plan:
        chunks = recording.chunks(segment, on_progress)
        for some in classify_channels(chunks, recording.sample_rate, model, offsets_hz, window_ms):
            yield [_moved(verdict, segment) for verdict in some] if segment.start else some
