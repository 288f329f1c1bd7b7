"""A labelled stretch of air at 20 MS/s, as one receiver would record it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..core.labels import CLASSES, UNKNOWN
from . import impairments, others, receiver, traffic, variants
from .channel import BINS, CHANNELS, FREQUENCIES_HZ, SPREAD, draw_response, propagate
from .units import IQ, SAMPLE_RATE, Rng, amplitude, log_uniform, noise, power, shift, unit_power

#: The noise floor of every scene, which leaves room for bursts 45 dB above it.
NOISE_DBFS = -60.0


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
    ideal: bool = False  # radios have no impairments, and the noise is white
    harsh: bool = False  # collisions, gain drift and a starved converter spoil the stated SNRs
    neighbours: int = 0  # stations that are not on the receiver's channel
    cut_share: float = 0.0  # the share of packets that lose their start
    whole: bool = True  # the scene's edges cut no packet
    steady_db: float | None = None  # SNR of an `unknown` signal that never stops


@dataclass(frozen=True)
class _Station:
    snr_db: float
    response: IQ
    channel_hz: float = 0.0
    clock_ppm: float = 0.0
    offset_hz: float = 0.0
    backoff_db: float | None = None
    linewidth: float = 0.0
    leakage: complex = 0j
    settle_db: float = 0.0


def _draw_station(air: Air, rx_filter: IQ, rng: Rng, neighbour: bool = False) -> _Station:
    channel = air.channels[rng.integers(len(air.channels))]
    bins = 0
    if neighbour:  # one or two channels away, or a receiver tuned off the centre
        bins = round(
            rng.choice([5e6, 10e6, rng.uniform(1e6, 5e6)]) / FREQUENCIES_HZ[1]
        ) * rng.choice([-1, 1])
    channel_hz = bins * FREQUENCIES_HZ[1]
    heard = np.roll(rx_filter, -bins) * (np.abs(FREQUENCIES_HZ + channel_hz) <= SAMPLE_RATE / 2)
    station = _Station(rng.uniform(*air.snr_db), draw_response(channel, 2, rng) * heard, channel_hz)
    if air.ideal:
        return station
    # The standard allows 20 or 25 ppm at each end, but cheap receivers are further off.
    ppm = rng.uniform(-1, 1) * rng.choice([20, 50, 100], p=(0.65, 0.25, 0.1))
    return replace(
        station,
        clock_ppm=ppm,
        offset_hz=ppm * rng.choice([2437.0, 5785.0]),  # one crystal drives clock and carrier
        backoff_db=rng.uniform(2, 12) if rng.random() < 0.4 else None,
        linewidth=log_uniform(1e-6, 4e-5, rng) if rng.random() < 0.4 else 0.0,
        leakage=noise(1, rng)[0] * amplitude(rng.uniform(-50, -12)),
        settle_db=rng.uniform(-15, 8) if rng.random() < 0.2 else 0.0,
    )


def _receive(chains: IQ, station: _Station, rng: Rng) -> IQ:
    """A transmission at the receiver, with SPREAD more samples at each end."""
    if station.backoff_db is not None:
        chains = impairments.compress(chains, station.backoff_db)
    if station.leakage:
        chains = chains + np.complex64(station.leakage * power(chains) ** 0.5)
    delay = rng.uniform(-0.5, 0.5) if station.clock_ppm else 0.0
    iq = propagate(chains, station.response[: len(chains)], delay, station.clock_ppm)
    if offset_hz := station.channel_hz + station.offset_hz:
        iq = shift(iq, offset_hz)
    if station.linewidth:
        iq = impairments.phase_noise(iq, station.linewidth, rng)
    if station.settle_db:
        iq = impairments.settle(iq, station.settle_db, SPREAD + int(rng.integers(20, 140)))
    level = amplitude(station.snr_db) / max(power(iq[SPREAD:-SPREAD]), 1e-30) ** 0.5
    return iq * np.complex64(level * np.exp(2j * np.pi * rng.random()))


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


def _add_traffic(scene: IQ, air: Air, stations: list[_Station], rng: Rng) -> Iterator[Burst]:
    at = 0 if air.whole else -int(rng.integers(4000))
    for sent in traffic.transmissions(air.labels, air.kinds, air.mean_gap, air.packed, rng):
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
        chains = sent.chains if air.ideal else variants.vary(sent.chains, sent.label, rng)
        iq = _receive(chains, station, rng)
        if air.harsh and sent.label != UNKNOWN:
            _collide(iq, rng)
        if not air.ideal and rng.random() < 0.15:
            _add_pedestal(scene, start, end, station.snr_db, rng)
        if cut:
            iq[: SPREAD + cut] = 0
        _add(scene, iq, start - cut - SPREAD)
        first = max(start, 0)
        count = min(end, len(scene)) - first
        missing = cut + first - start
        yield Burst(
            first, count, sent.label, sent.kind, station.snr_db, missing, station.channel_hz
        )


def _between(bursts: list[Burst], steady: Burst) -> list[Burst]:
    """The bursts, with a piece of the steady signal in every gap."""
    starts = [0, *(b.start + b.count for b in bursts)]
    ends = [*(b.start for b in bursts), steady.count]
    gaps = [
        replace(steady, start=a, count=b - a) for a, b in zip(starts, ends, strict=True) if b > a
    ]
    return sorted(bursts + gaps, key=lambda burst: burst.start)


def make_scene(samples: int, air: Air, rng: Rng) -> tuple[IQ, list[Burst]]:
    """One receiver hears a few stations. Returns the samples and their bursts, in order."""
    rx_filter = np.ones(BINS, np.complex64) if air.ideal else receiver.draw_filter(rng)
    stations = [
        _draw_station(air, rx_filter, rng, n < air.neighbours) for n in range(traffic.STATIONS)
    ]
    iq = noise(samples, rng) if air.ideal else receiver.noise_floor(samples, rx_filter, rng)
    bursts = list(_add_traffic(iq, air, stations, rng)) if air.labels else []
    if air.steady_db is not None:
        chains, kind = traffic.other_signal(air.kinds, samples, rng)
        station = replace(_draw_station(air, rx_filter, rng), snr_db=air.steady_db, settle_db=0.0)
        _add(iq, _receive(chains, station, rng), -SPREAD)
        bursts = _between(bursts, Burst(0, samples, UNKNOWN, kind, air.steady_db))
    if not air.ideal:
        if air.harsh and rng.random() < 0.5:
            iq = impairments.drift(iq, rng.uniform(0, 2), rng)
        iq += receiver.artefacts(samples, rng)
        levels_db = [burst.snr_db for burst in bursts]
        coarse = air.harsh and min(levels_db, default=np.inf) > 10
        iq = receiver.convert(iq, max(levels_db, default=0.0), coarse, rng)
    return iq * np.float32(amplitude(NOISE_DBFS)), bursts


def make_scenes(samples: int, air: Air, rng: Rng) -> Iterator[tuple[IQ, list[Burst]]]:
    """Any length in flat memory: scenes of up to 50 ms, each with its own radios and channels."""
    count = -(-samples // 1_000_000)
    for index in range(count):
        yield make_scene(samples * (index + 1) // count - samples * index // count, air, rng)
