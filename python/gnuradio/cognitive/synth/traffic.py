"""Who transmits what, and when: the timetable of a scene, before any channel."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from ..core.labels import UNKNOWN, WIFI
from . import others, wifi
from .units import IQ, Rng, amplitude, log_uniform, unit_power

STATIONS = 4

_MAKERS = others.KINDS | others.UNSEEN_KINDS
_STOCK = 600  # packets of each format
_LONGEST_STEADY = 30_000
_SIFS = (200, 320)  # 10 us at 2.4 GHz, 16 us at 5 GHz and after a signal extension


@dataclass(frozen=True)
class Transmission:
    gap: int  # idle samples before it
    chains: IQ  # (chains, samples)
    label: str
    kind: str
    station: int


def other_signal(kinds: Sequence[str], samples: int, rng: Rng) -> tuple[IQ, str]:
    """One of `kinds`, or at times two at once. Returns (1, samples), and the stronger's kind."""
    first, second = (kinds[index] for index in rng.integers(len(kinds), size=2))
    iq = unit_power(_MAKERS[first](samples, rng))
    if rng.random() < 0.25:
        weaker = unit_power(_MAKERS[first if rng.random() < 0.4 else second](samples, rng))
        iq += weaker * amplitude(rng.uniform(-10, 0))
    return iq[None], first


def _length(label: str, rng: Rng) -> int:
    """Mostly short packets, with a tail of aggregates and slow frames up to 5 ms."""
    shares = (0.15, 0.7, 0.15) if label == "802.11b" else (0.55, 0.38, 0.07)
    low, high = ((450, 2500), (1500, 12000), (8000, 100_000))[rng.choice(3, p=shares)]
    return round(log_uniform(low, high, rng))


@cache
def _stocked(label: str, index: int) -> IQ:
    rng = np.random.default_rng([WIFI.index(label), index])
    return wifi.data_packet(label, min(_length(label, rng), _LONGEST_STEADY), rng)


def _data(label: str, longest: int, stocked: bool, rng: Rng) -> IQ:
    if stocked:
        return _stocked(label, int(rng.integers(_STOCK)))
    return wifi.data_packet(label, min(_length(label, rng), longest), rng)


def _exchange(label: str, stocked: bool, rng: Rng) -> Iterator[tuple[IQ, str, str, bool]]:
    """One use of the air: (chains, label, kind, whether the peer sends it) for each packet."""
    basic = "802.11b" if label == "802.11b" else "802.11g"
    if label == basic and rng.random() < 0.15:
        yield wifi.beacon_packet(label, rng), label, "beacon", False
        return
    if rng.random() < 0.08:
        yield wifi.control_packet(basic, rng, "rts"), basic, "rts", False
        yield wifi.control_packet(basic, rng, "cts"), basic, "cts", True
    yield _data(label, 100_000, stocked, rng), label, "data", False
    if rng.random() < 0.5:
        kind = "block_ack" if label != basic and rng.random() < 0.5 else "ack"
        yield wifi.control_packet(basic, rng, kind), basic, kind, True


def transmissions(
    labels: Sequence[str],
    kinds: Sequence[str],
    mean_gap: float,
    packed: bool,
    stocked: bool,
    rng: Rng,
) -> Iterator[Transmission]:
    """Endless traffic. Each exchange draws one of `labels`; `unknown` then draws one of `kinds`.

    mean_gap: the mean backoff between exchanges, in samples. packed: every gap is tiny or
    missing instead, as in a capture whose idle time was cut out.
    """
    sifs = _SIFS[rng.integers(2)]
    tiny = rng.choice([0, 30, 120, 400])

    def gap(usual: float) -> int:
        if packed or rng.random() < 0.04:
            return int(rng.integers(0, tiny + 1))
        return round(usual)

    while True:
        label = labels[rng.integers(len(labels))]
        station = int(rng.integers(STATIONS))
        wait = sifs + rng.exponential(mean_gap)
        if label == UNKNOWN:
            chains, kind = other_signal(kinds, round(log_uniform(600, 40_000, rng)), rng)
            yield Transmission(max(gap(wait), sifs), chains, label, kind, station)
            continue
        for chains, name, kind, reply in _exchange(label, stocked, rng):
            yield Transmission(gap(wait), chains, name, kind, (station + reply) % STATIONS)
            wait = sifs + rng.uniform(-10, 10)


def steady(labels: Sequence[str], stocked: bool, rng: Rng) -> Iterator[Transmission]:
    """One station's endless data packets, in one of `labels`, at most 35 us apart."""
    label = labels[rng.integers(len(labels))]
    longest_gap = rng.choice([0, 200, 400, 700])
    while True:
        chains = _data(label, _LONGEST_STEADY, stocked, rng)
        yield Transmission(int(rng.integers(longest_gap + 1)), chains, label, "data", 0)
