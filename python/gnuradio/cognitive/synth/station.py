"""One transmitter, and what becomes of its packets on the way to the receiver."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import erfc

from . import impairments
from .channel import BINS, FREQUENCIES_HZ, SPREAD, draw_response, propagate
from .units import IQ, SAMPLE_RATE, Rng, amplitude, log_uniform, noise, power, shift

#: From this far off, only the skirt of a 20 MHz signal reaches the receiver.
SKIRT_ONLY_HZ = 18e6

_EDGE_HZ = SAMPLE_RATE / 2


@dataclass(frozen=True)
class Station:
    snr_db: float  # of what reaches the receiver's band
    response: IQ
    channel_hz: float = 0.0
    skirt: IQ | None = None  # what it spills outside its channel, as a filter for white noise
    clock_ppm: float = 0.0
    offset_hz: float = 0.0
    backoff_db: float | None = None
    linewidth: float = 0.0
    leakage: complex = 0j
    settle_db: float = 0.0


def draw_offset(rng: Rng) -> float:
    """Mostly one to five channels away; at times anywhere, as a receiver tuned off the grid."""
    choices = [5e6, 10e6, 15e6, 20e6, 25e6, rng.uniform(0.6e6, 16e6)]
    return float(rng.choice(choices, p=(0.22, 0.36, 0.16, 0.04, 0.02, 0.2)) * rng.choice([-1, 1]))


def _heard(channel_hz: float, rx_filter: IQ, rng: Rng) -> IQ:
    """The receiver's gain at each of a neighbour's own frequencies. Past the edge, they alias."""
    beyond_hz = np.abs(FREQUENCIES_HZ + channel_hz) - _EDGE_HZ
    gain = erfc(beyond_hz / log_uniform(5e4, 1.5e6, rng)) / 2
    if -_EDGE_HZ < channel_hz <= _EDGE_HZ and rng.random() < 0.06:  # no anti-alias filter
        gain = np.ones(BINS)
    rolled = np.roll(rx_filter, -round(channel_hz / FREQUENCIES_HZ[1]))
    return np.asarray(rolled * gain * (abs(channel_hz) < SKIRT_ONLY_HZ), np.complex64)


def _skirt(channel_hz: float, rng: Rng) -> NDArray[np.float64]:
    """From the standard's spectral mask to well under it."""
    outside_mhz = np.abs(FREQUENCIES_HZ - channel_hz) / 1e6 - 9
    db = -rng.uniform(20, 45) - rng.uniform(0.7, 3) * outside_mhz
    return np.asarray(10 ** (db / 20) * (outside_mhz > 0))


def draw_station(
    snr_db: float, channel: str, channel_hz: float, rx_filter: IQ, ideal: bool, rng: Rng
) -> Station:
    """channel: the multipath model. channel_hz: its centre, from the receiver's."""
    heard, skirt = rx_filter, None
    if channel_hz:
        heard = _heard(channel_hz, rx_filter, rng)
        if abs(channel_hz) >= SKIRT_ONLY_HZ or rng.random() < 0.5:
            skirt = (_skirt(channel_hz, rng) * rx_filter).astype(np.complex64)
    station = Station(snr_db, draw_response(channel, 2, rng) * heard, channel_hz, skirt)
    if ideal:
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


def receive(chains: IQ, station: Station, rng: Rng) -> IQ:
    """A transmission over a noise floor of unit power, with SPREAD more samples at each end."""
    if station.backoff_db is not None:
        chains = impairments.compress(chains, station.backoff_db)
    if station.leakage:
        chains = chains + np.complex64(station.leakage * power(chains) ** 0.5)
    delay = rng.uniform(-0.5, 0.5) if station.clock_ppm else 0.0
    iq = propagate(chains, station.response[: len(chains)], delay, station.clock_ppm)
    if offset_hz := station.channel_hz + station.offset_hz:
        iq = shift(iq, offset_hz)
    if station.skirt is not None:
        spill = noise(chains.shape[1], rng) * np.float32(power(chains) ** 0.5)
        iq += propagate(spill[None], station.skirt[None])
    if station.linewidth:
        iq = impairments.phase_noise(iq, station.linewidth, rng)
    if station.settle_db:
        iq = impairments.settle(iq, station.settle_db, SPREAD + int(rng.integers(20, 140)))
    level = amplitude(station.snr_db) / max(power(iq[SPREAD:-SPREAD]), 1e-30) ** 0.5
    return iq * np.complex64(level * np.exp(2j * np.pi * rng.random()))
