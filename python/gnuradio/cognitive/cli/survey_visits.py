"""Plan a survey as visits: runs of a flowgraph, each on one frequency."""

from __future__ import annotations

import argparse
import gc
import math
import time
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timezone
from itertools import count, groupby
from typing import Any, NamedTuple

from ..blocks.playback import Source
from ..core.channels import ALL, channel_offsets
from ..core.errors import CognitiveError
from ..core.model import Model
from ..data import Recording, Segment
from ..data.classifying import plan_channels
from ..survey.tally import Place
from .source import open_source

_DWELL_S = 1.0
_SETTLE_S = 0.02  # between a retune and the start of the stream


class Visit(NamedTuple):
    """limit: the samples after which to end a source that would go on."""

    place: Place
    source: Source
    centre_hz: float | None
    offset_hz: float = 0.0
    limit: int | None = None


class Plan(NamedTuple):
    """samples: in all the visits; None if there is no end. about: the source, for the report."""

    places: list[Place]
    visits: Iterator[Visit]
    sample_rate: float
    samples: int | None
    about: dict[str, Any]


def _utc(seconds: float) -> str | None:
    try:
        return datetime.fromtimestamp(seconds, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
    except (OverflowError, ValueError):
        return None


def _part(recording: Recording, segments: list[Segment]) -> Recording:
    """Consecutive segments, as a recording of their own."""
    first, storage = segments[0].start, recording.storage
    return replace(
        recording,
        samples=sum(each.count for each in segments),
        segments=tuple(replace(each, start=each.start - first) for each in segments),
        storage=replace(storage, starts=tuple(start - first for start in storage.starts)),
    )


def plan_file(args: argparse.Namespace, recording: Recording, model: Model, samples: int) -> Plan:
    """A recording that was retuned is surveyed frequency by frequency."""
    if recording.length is None and len(args.channels or ()) > 1:
        raise CognitiveError(
            f"{recording.path} can be read only once, so it serves one of --channels. "
            "Give one, or save it with `gr-cognitive record` first."
        )
    segments = tuple(
        replace(each, count=min(each.count, samples - each.start))
        for each in recording.segments
        if each.start < samples
    )
    runs = [list(run) for _, run in groupby(segments, lambda each: each.frequency_hz)]
    stays: list[tuple[Place, list[Segment], float | None, float]] = []
    for channel in args.channels or ():
        firsts = replace(recording, segments=tuple(run[0] for run in runs))
        offsets = dict(plan_channels(firsts, model, channel, args.freq))
        for run in runs:
            if run[0] in offsets:
                hz, offset_hz = args.freq or run[0].frequency_hz, offsets[run[0]][channel]
                stays.append((Place(channel, round((hz or 0) + offset_hz)), run, hz, offset_hz))
    for run in () if args.channels else runs:
        hz = args.freq or run[0].frequency_hz
        stays.append((Place(None, hz + args.offset if hz else None), run, hz, args.offset))
    description = recording.sigmf.get("global", {}).get("core:description")
    about = {
        "kind": "file",
        "name": args.file,
        "description": description if isinstance(description, str) else None,
        "datatype": recording.datatype,
        "started": _utc(segments[0].time[0]) if segments[0].time else None,
    }
    visits = (
        Visit(place, Source.of_recording(_part(recording, run)), hz, offset_hz)
        for place, run, hz, offset_hz in stays
    )
    total = sum(each.count for stay in stays for each in stay[1])
    places = list(dict.fromkeys(stay[0] for stay in stays))
    is_endless = recording.is_endless(samples)
    return Plan(places, visits, recording.sample_rate, None if is_endless else total, about)


def _channel_hz(channel: int, near_hz: float | None) -> float:
    near_hz = near_hz or (2.437e9 if channel <= 14 else 5.5e9)
    if (offset_hz := channel_offsets(ALL, near_hz, math.inf).get(channel)) is None:
        raise CognitiveError(
            f"The Wi-Fi band around {near_hz / 1e9:.2g} GHz has no 20 MHz channel {channel}. Give "
            "numbers such as 1,6,11 or 36,40; for the 6 GHz band, add --freq 6e9."
        )
    return near_hz + offset_hz


def _hops(source: Source, places: list[Place], dwell: int, total: int | None) -> Iterator[Visit]:
    """The stream stops for each retune, so no sample can be another channel's."""
    share = math.inf if total is None else total // len(places)
    for turn in count():
        if (samples := min(dwell, share - turn * dwell)) <= 0:
            return
        for place in places:
            hz = source.retune(place.frequency_hz or 0.0)
            source.block.size_buffers()
            gc.collect()  # the last visit's blocks and queue are held in cycles
            time.sleep(_SETTLE_S)
            fresh = Source(source.block, source.sample_rate, None)
            yield Visit(place, fresh, hz, limit=int(samples))


def plan_radio(args: argparse.Namespace, default_rate: float | None) -> Plan:
    dwell_s = None
    if args.channels:
        places = [Place(number, _channel_hz(number, args.freq)) for number in args.channels]
        first = vars(args) | {"freq": places[0].frequency_hz, "seconds": None}
        source = open_source(argparse.Namespace(**first), default_rate)
        for place in places[1:]:  # one that is out of range fails now
            source.retune(place.frequency_hz or 0.0)
        rate = source.sample_rate
        total = max(round(args.seconds * rate), len(places)) if args.seconds else None
        dwell_s = min(args.dwell or _DWELL_S, (args.seconds or math.inf) / len(places))
        visits = _hops(source, places, math.ceil(dwell_s * rate - 1e-6) or 1, total)
    else:
        source = open_source(args, default_rate)
        hz, total = source.block.frequency_hz, source.samples
        places = [Place(None, hz + args.offset)]
        visits = iter([Visit(places[0], source, hz, args.offset)])
    driver = "soapy" if args.uhd is None else "uhd"
    about = {
        "kind": driver,
        "name": f"{driver} {getattr(args, driver)}",
        "gain_db": args.gain,
        "antenna": args.antenna,
        "dwell_s": dwell_s,
        "started": _utc(time.time()),
    }
    return Plan(places, visits, source.sample_rate, total, about)
