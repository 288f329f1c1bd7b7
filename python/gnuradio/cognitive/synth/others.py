"""Signals that are not Wi-Fi. Each maker takes (samples, rng) and returns one chain.

Its PSK, QAM and FSK draw and round differently from those of `modulations`. Published figures rest
on seeded scenes of both, so neither may take the other's place.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage

from .units import IQ, SAMPLE_RATE, Rng, log_uniform, noise, phasor, shift

Maker = Callable[[int, Rng], IQ]


def _hold(symbols: NDArray[Any], rate_hz: float, samples: int) -> NDArray[Any]:
    """Rectangular pulses; `symbols` repeats if it runs out."""
    index = (np.arange(samples) * (rate_hz / SAMPLE_RATE)).astype(np.intp)
    return symbols.take(index, mode="wrap")


def _count(rate_hz: float, samples: int) -> int:
    return int(samples * rate_hz / SAMPLE_RATE) + 2


def _place(iq: IQ, bandwidth_hz: float, rng: Rng) -> IQ:
    """Move a signal to somewhere in the band, often its centre."""
    room_hz = max(9.5e6 - bandwidth_hz / 2, 1e5)
    return shift(iq, rng.uniform(-room_hz, room_hz) if rng.random() < 0.75 else rng.normal(0, 5e4))


def _constellation(count: int, rng: Rng) -> IQ:
    kind = rng.integers(5)
    if kind < 3:
        return phasor(rng.integers(0, 2 << kind, count) / (2 << kind))
    side = 4 if kind == 3 else 8
    levels = (rng.integers(0, side, 2 * count) - (side - 1) / 2) / np.sqrt((side**2 - 1) / 6)
    return levels.astype(np.float32).view(np.complex64)


def _shaped(symbols: IQ, rate_hz: float, rolloff: float, samples: int) -> IQ:
    """Root-raised-cosine pulses, made in the frequency domain."""
    size = fft.next_fast_len(samples)
    count = max(round(size * rate_hz / SAMPLE_RATE), 2)
    k = np.rint(fft.fftfreq(size, 1 / size)).astype(np.intp)
    slope = np.clip((np.abs(k) / count - (1 - rolloff) / 2) / rolloff, 0, 1)
    spectrum = fft.fft(np.resize(symbols, count))[k % count] * np.cos(np.pi / 2 * slope)
    return np.asarray(fft.ifft(spectrum.astype(np.complex64))[:samples])


def _fsk(rate_hz: float, index: float, bt: float, levels: int, samples: int, rng: Rng) -> IQ:
    symbols = 2.0 * rng.integers(0, levels, _count(rate_hz, samples)) - (levels - 1)
    frequency = _hold(symbols, rate_hz, samples)
    if bt:
        frequency = ndimage.gaussian_filter1d(frequency, 0.1325 / bt * SAMPLE_RATE / rate_hz)
    return phasor(np.cumsum(frequency) * (index * rate_hz / 2 / SAMPLE_RATE))


def bluetooth(samples: int, rng: Rng) -> IQ:
    """Basic rate, Low Energy at 1 or 2 Mb/s, or an enhanced-rate packet with a PSK payload."""
    rate_hz, index = ((1e6, 0.32), (1e6, 0.5), (2e6, 0.5))[rng.integers(3)]
    iq = _fsk(rate_hz, index, 0.5, 2, samples, rng)
    header = 2620
    if index < 0.4 and samples > 2 * header and rng.random() < 0.5:
        psk = _shaped(phasor(rng.integers(0, 8, samples // 20) / 8), 1e6, 0.4, samples - header)
        iq[header:] = psk / np.abs(psk).mean()
    return _place(iq, 2 * rate_hz, rng)


def zigbee(samples: int, rng: Rng) -> IQ:
    """IEEE 802.15.4 at 2.4 GHz: 32-chip words, offset QPSK with half-sine pulses, 2 Mchip/s."""
    first = np.array([int(c) for c in "11011001110000110101001000101110"])
    words = np.array([np.roll(first, 4 * k) for k in range(8)])
    words = np.concatenate([words, words ^ (np.arange(32) & 1)])
    data = np.concatenate([np.zeros(8, int), [7, 10], rng.integers(0, 16, samples // 320 + 1)])
    chips = 2.0 * words[data].ravel() - 1
    pulse = np.sin(np.pi * np.arange(20) / 20)
    i, q = np.outer(chips[::2], pulse).ravel(), np.outer(chips[1::2], pulse).ravel()
    return _place((i[10:] + 1j * q[:-10])[:samples].astype(np.complex64), 3e6, rng)


def _with_prefix(tones: NDArray[Any], size: int, prefix: int) -> IQ:
    """OFDM from the value of each (symbol, tone), with the tones centred on DC."""
    grid = np.zeros((len(tones), size), np.complex64)
    grid[:, np.arange(tones.shape[1]) - tones.shape[1] // 2] = tones
    body = fft.ifft(grid)
    return np.concatenate([body[:, size - prefix :], body], axis=1).ravel()


def _ofdm(size: int, prefix: int, load: NDArray[np.floating], rng: Rng) -> IQ:
    """load: the amplitude of each (symbol, tone)."""
    return _with_prefix(_constellation(load.size, rng).reshape(load.shape) * load, size, prefix)


def lte(samples: int, rng: Rng) -> IQ:
    """LTE- or NR-like OFDM: resource blocks that come and go, over sparse reference tones."""
    size = (1333, 1333, 667, 333)[rng.integers(4)]  # 15, 30 or 60 kHz between tones
    prefix = round(size * (0.07 if rng.random() < 0.85 else 0.25))
    bandwidth_hz = (1.1e6, 2.7e6, 4.5e6, 9e6, 13.5e6, 18e6, 18e6)[rng.integers(7)]
    blocks = max(int(bandwidth_hz / SAMPLE_RATE * size / 12), 1)
    symbols = samples // (size + prefix) + 2
    group = int(rng.integers(1, 12))
    used = rng.random((symbols // 14 + 1, blocks // group + 1)) < min(rng.uniform(0.1, 1.6), 1)
    used[:, rng.integers(used.shape[1])] = True
    load = used.repeat(14, 0).repeat(12 * group, 1)[:symbols, : 12 * blocks].astype(np.float32)
    load[rng.integers(7) :: 7, ::3] = 1
    iq = _ofdm(size, prefix, load, rng)[rng.integers(size) :][:samples]
    return _place(iq, bandwidth_hz, rng)


def other_ofdm(samples: int, rng: Rng) -> IQ:
    """OFDM that fills the band as Wi-Fi does, with any symbol length but Wi-Fi's two."""
    size = round(log_uniform(40, 1024, rng))
    if abs(size - 64) < 4 or abs(size - 256) < 4:
        size += 16
    prefix = size >> int(rng.integers(2, 5))
    share = rng.uniform(0.75, 0.95) if rng.random() < 0.6 else rng.uniform(0.2, 0.75)
    load = np.ones((samples // (size + prefix) + 1, int(size * share)), np.float32)
    return _place(_ofdm(size, prefix, load, rng)[:samples], share * SAMPLE_RATE, rng)


def single_carrier(samples: int, rng: Rng) -> IQ:
    """PSK or QAM at any symbol rate but 802.11b's chip rate."""
    rate_hz = log_uniform(2e5, 5e6, rng) if rng.random() < 0.4 else rng.uniform(5e6, 15e6)
    if abs(rate_hz - 11e6) < 1e5:
        rate_hz += 3e5
    symbols = _constellation(_count(rate_hz, 2 * samples), rng)
    if rng.random() < 0.3:  # no pulse shaping
        return _place(_hold(symbols, rate_hz, samples), 2 * rate_hz, rng)
    return _place(_shaped(symbols, rate_hz, rng.uniform(0.15, 0.9), samples), 1.4 * rate_hz, rng)


def fsk(samples: int, rng: Rng) -> IQ:
    """Two-level FSK and MSK, from telemetry rates to most of the band."""
    rate_hz, index = log_uniform(1e5, 12e6, rng), rng.choice([0.5, 0.5, 1.0])
    iq = _fsk(rate_hz, index, rng.choice([0, 0.3, 0.5]), 2, samples, rng)
    return _place(iq, 1.5 * rate_hz, rng)


def tone(samples: int, rng: Rng) -> IQ:
    """One to three carriers, clear of the receiver's own DC."""
    ones = np.ones(samples, np.complex64)
    offsets_hz = rng.uniform(1.5e5, 9e6, rng.choice([1, 1, 2, 3]))
    return np.asarray(sum(shift(ones, hz * rng.choice([-1, 1])) for hz in offsets_hz))


def chirp(samples: int, rng: Rng) -> IQ:
    """A repeating sweep, as from a radar, a LoRa radio or a sweep jammer."""
    bandwidth_hz = log_uniform(4e5, 19e6, rng) if rng.random() < 0.5 else rng.uniform(1e7, 19e6)
    ramp = (np.arange(samples) / log_uniform(20, 20000, rng) + rng.random()) % 1
    if rng.random() < 0.3:
        ramp = 2 * np.abs(ramp - 0.5)
    sweep = (ramp - 0.5) * (bandwidth_hz / SAMPLE_RATE) * rng.choice([-1, 1])
    return _place(phasor(np.cumsum(sweep)), bandwidth_hz, rng)


def fm(samples: int, rng: Rng) -> IQ:
    """Analogue FM, from broadcast width to a video sender's."""
    deviation_hz = log_uniform(7e4, 4e6, rng)
    knots = rng.standard_normal(_count(deviation_hz * log_uniform(0.05, 1.5, rng), samples))
    message = np.interp(np.linspace(0, len(knots) - 1, samples), np.arange(len(knots)), knots)
    iq = phasor(np.cumsum(message) * (deviation_hz / 2 / SAMPLE_RATE))
    return shift(iq, rng.uniform(3e5, 8.5e6 - deviation_hz) * rng.choice([-1, 1]))


def noise_burst(samples: int, rng: Rng) -> IQ:
    bandwidth_hz = rng.uniform(1e6, 19e6)
    symbols = noise(_count(bandwidth_hz, 2 * samples), rng)
    return _place(
        _shaped(symbols, bandwidth_hz, rng.uniform(0.02, 0.5), samples), bandwidth_hz, rng
    )


def pulses(samples: int, rng: Rng) -> IQ:
    """On-off keying at 1 to 4 Mb/s, like a transponder's."""
    rate_hz = rng.uniform(1e6, 4e6)
    bits = rng.integers(0, 2, _count(rate_hz, samples)).astype(np.complex64)
    return _place(np.asarray(_hold(bits, rate_hz, samples)), 2 * rate_hz, rng)


def spread_spectrum(samples: int, rng: Rng) -> IQ:
    """Direct-sequence BPSK with a random code of 15 to 127 chips."""
    rate_hz = (3.84e6, 5e6, 8e6, 10.23e6)[rng.integers(4)]
    code = rng.choice([-1.0, 1.0], 2 ** rng.integers(4, 8) - 1)
    bits = rng.choice([-1.0, 1.0], _count(rate_hz, samples) // len(code) + 1)
    chips = np.outer(bits, code).ravel().astype(np.complex64)
    return _place(np.asarray(_hold(chips, rate_hz, samples)), 1.5 * rate_hz, rng)


def hopper(samples: int, rng: Rng) -> IQ:
    """Four-level FSK that hops over the band every 20 to 200 microseconds."""
    hops_hz = log_uniform(5e3, 5e4, rng)
    carriers = _hold(rng.uniform(-0.4, 0.4, _count(hops_hz, samples)), hops_hz, samples)
    return _fsk(rng.uniform(2e5, 1e6), 0.7, 0, 4, samples, rng) * phasor(np.cumsum(carriers))


def dft_spread_ofdm(samples: int, rng: Rng, size: int, prefix: int) -> IQ:
    """Single-carrier FDMA, as on a cellular uplink."""
    symbols, tones = samples // (size + prefix) + 1, int(size * rng.uniform(0.3, 0.9))
    spread = fft.fft(_constellation(symbols * tones, rng).reshape(symbols, tones))
    return _with_prefix(spread, size, prefix)[:samples]


#: The kinds that training scenes hold.
KINDS: dict[str, Maker] = {
    make.__name__: make
    for make in (
        bluetooth,
        zigbee,
        lte,
        other_ofdm,
        single_carrier,
        fsk,
        tone,
        chirp,
        fm,
        noise_burst,
    )
}

#: Kinds that training never sees, for measuring what the model says about something new.
UNSEEN_KINDS: dict[str, Maker] = {
    "pulses": pulses,
    "spread_spectrum": spread_spectrum,
    "hopper": hopper,
    "dft_spread_ofdm": partial(dft_spread_ofdm, size=1333, prefix=94),
}
