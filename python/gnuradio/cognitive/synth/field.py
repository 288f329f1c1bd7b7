"""Steady traffic, alone or on two overlapping channels, as the T-PRIME paper sent it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import fft

from ..core import frontend
from ..core.labels import N_OR_AC, NOISE
from . import paper
from .channel import CHANNELS, SPREAD, draw_response, propagate
from .scene import NOISE_DBFS, Air, Burst, noiseless
from .units import IQ, SAMPLE_RATE, Rng, amplitude, noise, unit_power

WIDE_RATE = 62.5e6

#: The paper's overlap captures were made across one to three metres.
INDOOR = ("none", "tgn-b", "tgax-b")

_ON_AIR = paper.Conditions(chip_rate_b=False)


@dataclass(frozen=True)
class Setting:
    """A receiver's rate, and how far from its centre the two transmitters are."""

    sample_rate: float
    incumbent_hz: float
    interferer_hz: float


#: The paper's Table V: receiver O1 or O2, and the per cent of the channels that overlap.
SETTINGS = {
    "O1-25": Setting(SAMPLE_RATE, 0.0, 15e6),
    "O1-50": Setting(SAMPLE_RATE, 0.0, 10e6),
    "O2-25": Setting(WIDE_RATE, -8e6, 7e6),
    "O2-50": Setting(WIDE_RATE, -8e6, 2e6),
}

#: Its Table IV: (incumbent, interferer).
PAIRS = (
    ("802.11g", N_OR_AC),
    ("802.11b", "802.11ax"),
    ("802.11b", "802.11g"),
    ("802.11b", N_OR_AC),
    ("802.11g", "802.11ax"),
    (N_OR_AC, "802.11ax"),
)


def steady_air(
    label: str, snr_db: float, channels: tuple[str, ...] = CHANNELS, plain: bool = True
) -> Air:
    """label: one of the paper's classes. plain=False adds a receiver's faults."""
    labels = {N_OR_AC: ("802.11n", "802.11ac"), NOISE: ()}.get(label, (label,))
    return Air((snr_db, snr_db), labels, channels=channels, steady=True, plain=plain, whole=False)


def mix(signals: Sequence[IQ], offsets_hz: Sequence[float], sample_rate: float, rng: Rng) -> IQ:
    """Equally long 20 MS/s signals on their channels, as a receiver at sample_rate records them.

    The signals' levels are over the noise in 20 MHz, which is added here. They are combined at
    62.5 MS/s or more, so a slower receiver sees only its own part of each.
    """
    wide_rate = max(sample_rate, WIDE_RATE)
    length = fft.next_fast_len(-(-len(signals[0]) // 1000)) * 1000
    bins = np.rint(fft.fftfreq(length) * length).astype(int)
    spectrum = np.zeros(round(length * wide_rate / SAMPLE_RATE), np.complex64)
    for iq, offset_hz in zip(signals, offsets_hz, strict=True):
        spectrum[bins + round(offset_hz / SAMPLE_RATE * length)] += fft.fft(iq, length)
    wide = fft.ifft(spectrum) * np.float32(len(spectrum) / length)
    iq = frontend.resample(wide, wide_rate, sample_rate)
    iq = iq[: round(len(signals[0]) * sample_rate / SAMPLE_RATE)]
    iq += noise(len(iq), rng) * np.float32((sample_rate / SAMPLE_RATE) ** 0.5)
    return iq * np.float32(amplitude(NOISE_DBFS))


def wide_scene(
    samples: int, networks: Sequence[Air], sample_rate: float, rng: Rng
) -> tuple[IQ, list[Burst]]:
    """Networks that send regardless of each other, each at its `offset_hz`.

    samples and the bursts' spans count at sample_rate. Each SNR is over the noise in 20 MHz, before
    the receiver's filter takes any of the signal away.
    """
    scale = sample_rate / SAMPLE_RATE
    made = [noiseless(int(samples / scale) + 1, replace(a, offset_hz=0.0), rng) for a in networks]
    iq = mix([iq for iq, _ in made], [air.offset_hz for air in networks], sample_rate, rng)
    bursts = [
        replace(b, start=int(b.start * scale), count=int(b.count * scale), offset_hz=air.offset_hz)
        for air, (_, some) in zip(networks, made, strict=True)
        for b in some
    ]
    return iq[:samples], sorted(bursts, key=lambda burst: burst.start)


def overlap_scene(
    samples: int,
    pair: tuple[str, str],
    setting: Setting,
    snr_db: float,
    rng: Rng,
    channels: tuple[str, ...] = CHANNELS,
    stocked: bool = False,
) -> tuple[IQ, list[Burst]]:
    """Two steady transmitters: the incumbent at snr_db, and the interferer within 3 dB of it."""
    incumbent = steady_air(pair[0], snr_db, channels)
    interferer = steady_air(pair[1], snr_db + rng.uniform(-3, 3), channels)
    networks = [
        replace(incumbent, offset_hz=setting.incumbent_hz, stocked=stocked),
        replace(interferer, offset_hz=setting.interferer_hz, stocked=stocked),
    ]
    return wide_scene(samples, networks, setting.sample_rate, rng)


def looped_scene(
    samples: int, labels: Sequence[str], setting: Setting, snr_db: float, rng: Rng
) -> IQ:
    """As `overlap_scene`, but with the paper's own bursts, sent without end across a few metres.

    labels: the incumbent's, and the interferer's if there is one.
    """
    sent, signals = int(samples * SAMPLE_RATE / setting.sample_rate) + 2 * SPREAD, []
    for label, gain_db in zip(labels, (0, rng.uniform(-3, 3)), strict=False):
        iq = np.zeros(sent, np.complex64)
        if label != NOISE:
            iq, _ = paper.burst(label, int(rng.integers(2)), int(rng.integers(1 << 63)), _ON_AIR)
            iq = np.resize(np.roll(iq, rng.integers(len(iq))), sent)
        faded = propagate(iq[None], draw_response(INDOOR[rng.integers(len(INDOOR))], 1, rng))
        signals.append(unit_power(faded[SPREAD:-SPREAD]) * np.float32(amplitude(snr_db + gain_db)))
    offsets_hz = [setting.incumbent_hz, setting.interferer_hz][: len(labels)]
    return mix(signals, offsets_hz, setting.sample_rate, rng)[SPREAD : SPREAD + samples]
