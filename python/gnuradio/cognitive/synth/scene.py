"""A labelled stretch of air at 20 MS/s, as one receiver would record it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..core.labels import CLASSES, UNKNOWN
from . import impairments, others, receiver, traffic, variants
from .channel import BINS, CHANNELS, SPREAD
from .station import SKIRT_ONLY_HZ, Station, draw_offset, draw_station, receive
from .units import IQ, Rng, amplitude, log_uniform, noise, power, unit_power

#: The noise floor of every scene, which leaves room for bursts 45 dB above it.
NOISE_DBFS = -60.0

_NO_FILTER = np.ones(BINS, np.complex64)


@dataclass(frozen=True)
class Burst:
    start: int
    count: int
    label: str
    kind: str  # data, ack, beacon, bluetooth, ...
    snr_db: float  # over the whole sampled band, while the transmitter is on
    missing: int = 0  # samples cut from the packet's start
    offset_hz: float = 0.0  # of its channel from the receiver's


@dataclass(frozen=True)
class Air:
    """What a scene holds. Everything else is drawn at random."""

    snr_db: tuple[float, float] = (10.0, 35.0)  # each station's is drawn from this range
    labels: tuple[str, ...] = CLASSES  # empty for idle air
    kinds: tuple[str, ...] = tuple(others.KINDS)  # what `unknown` stands for
    channels: tuple[str, ...] = CHANNELS
    mean_gap: float = 2500.0  # mean backoff between exchanges, in samples
    packed: bool = False  # packets sit back to back
    steady: bool = False  # one station sends data packets, with barely a pause
    ideal: bool = False  # radios have no impairments, and the noise is white
    plain: bool = False  # as `ideal` for the receiver alone, and no packet is steered or widened
    harsh: bool = False  # collisions, gain drift and a starved converter spoil the stated SNRs
    offset_hz: float = 0.0  # of the stations' channel from the receiver's
    neighbours: int = 0  # stations on other channels, which take turns with the rest
    overlap: tuple[Air, ...] = ()  # other networks, which send regardless of this one
    stocked: bool = False  # data packets come from a fixed stock: faster, and for training only
    cut_share: float = 0.0  # the share of packets that lose their start
    whole: bool = True  # the scene's edges cut no packet
    steady_db: float | None = None  # SNR of an `unknown` signal that never stops


def _draw_station(air: Air, rx_filter: IQ, rng: Rng, neighbour: bool = False) -> Station:
    channel = air.channels[rng.integers(len(air.channels))]
    channel_hz = draw_offset(rng) if neighbour else air.offset_hz
    return draw_station(rng.uniform(*air.snr_db), channel, channel_hz, rx_filter, air.ideal, rng)


def _add(scene: IQ, iq: IQ, start: int) -> None:
    first, last = max(start, 0), min(start + len(iq), len(scene))
    scene[first:last] += iq[first - start : last - start]


def _collide(packet: IQ, rng: Rng) -> None:
    """At times, a narrow signal comes and goes within a long packet."""
    if len(packet) > 2500 and rng.random() < 0.3:
        length = int(rng.integers(500, len(packet) - 1500))
        (other,), _ = traffic.other_signal(("bluetooth", "zigbee", "tone"), length, rng)
        level = power(packet) ** 0.5 * amplitude(rng.uniform(-15, 6))
        _add(
            packet,
            unit_power(other) * np.float32(level),
            int(rng.integers(1000, len(packet) - length - 200)),
        )


def _add_pedestal(scene: IQ, start: int, end: int, snr_db: float, rng: Rng) -> None:
    """A transmitter's own noise, which comes on before its packet and outlasts it."""
    first, last = (
        max(start - int(rng.integers(120)), 0),
        min(end + int(rng.integers(120)), len(scene)),
    )
    scene[first:last] += noise(last - first, rng) * np.float32(
        amplitude(snr_db - rng.uniform(25, 45))
    )


def _add_traffic(scene: IQ, air: Air, rx_filter: IQ, rng: Rng) -> Iterator[Burst]:
    if not air.labels:
        return
    count = 1 if air.steady else traffic.STATIONS
    stations = [_draw_station(air, rx_filter, rng, n < air.neighbours) for n in range(count)]
    timetable = (
        traffic.steady(air.labels, air.stocked, rng)
        if air.steady
        else traffic.transmissions(
            air.labels, air.kinds, air.mean_gap, air.packed, air.stocked, rng
        )
    )
    plain = air.ideal or air.plain
    at = 0 if air.whole else -int(rng.integers(4000))
    for sent in timetable:
        length = sent.chains.shape[1]
        cut = int(rng.integers(min(length - 250, 300))) if rng.random() < air.cut_share else 0
        start, end = at + sent.gap, at + sent.gap + length - cut
        if start + 1000 * air.whole >= len(scene):
            return
        if air.whole and end > len(scene):
            at += 100  # a shorter packet may still fit
            continue
        at = end
        if end <= 0:
            continue
        station = stations[sent.station]
        if sent.label == UNKNOWN and station.channel_hz:  # only Wi-Fi keeps to channels
            continue
        chains = sent.chains if plain else variants.vary(sent.chains, sent.label, rng)
        iq = receive(chains, station, rng)
        if air.harsh and sent.label != UNKNOWN:
            _collide(iq, rng)
        if not plain and rng.random() < 0.15:
            _add_pedestal(scene, start, end, station.snr_db, rng)
        if cut:
            iq[: SPREAD + cut] = 0
        _add(scene, iq, start - cut - SPREAD)
        first = max(start, 0)
        count = min(end, len(scene)) - first
        missing = cut + first - start
        label = sent.label if abs(station.channel_hz) < SKIRT_ONLY_HZ else UNKNOWN
        yield Burst(first, count, label, sent.kind, station.snr_db, missing, station.channel_hz)


def noiseless(samples: int, air: Air, rng: Rng) -> tuple[IQ, list[Burst]]:
    """The traffic alone, at the levels that it would have over a noise floor of unit power."""
    iq = np.zeros(samples, np.complex64)
    return iq, list(_add_traffic(iq, air, _NO_FILTER, rng))


def _between(bursts: list[Burst], steady: Burst) -> list[Burst]:
    """The bursts, with a piece of the steady signal in every gap."""
    starts = [0, *(b.start + b.count for b in bursts)]
    ends = [*(b.start for b in bursts), steady.count]
    gaps = [
        replace(steady, start=a, count=b - a) for a, b in zip(starts, ends, strict=True) if b > a
    ]
    return bursts + gaps


def make_scene(samples: int, air: Air, rng: Rng) -> tuple[IQ, list[Burst]]:
    """One receiver hears a few stations. Returns the samples and their bursts, in order."""
    flawless = air.ideal or air.plain
    rx_filter = _NO_FILTER if flawless else receiver.draw_filter(rng)
    iq = noise(samples, rng) if flawless else receiver.noise_floor(samples, rx_filter, rng)
    bursts = list(_add_traffic(iq, air, rx_filter, rng))
    if air.steady_db is not None:
        chains, kind = traffic.other_signal(air.kinds, samples, rng)
        station = replace(_draw_station(air, rx_filter, rng), snr_db=air.steady_db, settle_db=0.0)
        _add(iq, receive(chains, station, rng), -SPREAD)
        bursts = _between(bursts, Burst(0, samples, UNKNOWN, kind, air.steady_db))
    for network in air.overlap:
        bursts += _add_traffic(iq, network, rx_filter, rng)
    bursts.sort(key=lambda burst: burst.start)
    if not flawless:
        if air.harsh and rng.random() < 0.5:
            iq = impairments.drift(iq, rng.uniform(0, 2), rng)
        iq += receiver.artefacts(samples, rng)
        levels_db = [burst.snr_db for burst in bursts]
        coarse = air.harsh and min(levels_db, default=np.inf) > 10
        iq = receiver.convert(iq, max(levels_db, default=0.0), coarse, rng)
    return iq * np.float32(amplitude(NOISE_DBFS)), bursts


def drop_out(iq: IQ, bursts: Sequence[Burst], rng: Rng) -> list[Burst]:
    """Lose a stretch of samples, as NaN or zeros. Returns what is left of the bursts."""
    first = int(rng.integers(len(iq)))
    end = first + round(log_uniform(300, 30_000, rng))
    iq[first:end] = rng.choice([0, np.nan])
    left = []
    for burst in bursts:
        lost = max(end - burst.start, 0)
        if burst.start < first:
            left.append(replace(burst, count=min(burst.count, first - burst.start)))
        if burst.count > lost:
            left.append(
                replace(
                    burst,
                    start=burst.start + lost,
                    count=burst.count - lost,
                    missing=burst.missing + lost,
                )
            )
    return left


def make_scenes(samples: int, air: Air, rng: Rng) -> Iterator[tuple[IQ, list[Burst]]]:
    """Any length in flat memory: scenes of up to 50 ms, each with its own radios and channels."""
    count = -(-samples // 1_000_000)
    for index in range(count):
        yield make_scene(samples * (index + 1) // count - samples * index // count, air, rng)
