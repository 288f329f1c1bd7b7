"""A randomly drawn SDR front end: its filter, noise floor, spurs, DC and converter."""

import numpy as np

from . import impairments
from .channel import BINS, FREQUENCIES_HZ, SPREAD, propagate
from .units import IQ, SAMPLE_RATE, Rng, amplitude, log_uniform, noise, phasor, shift, unit_power


def draw_filter(rng: Rng) -> IQ:
    """A receive filter's response on the channel's frequency grid."""
    f = FREQUENCIES_HZ
    gain = np.ones(BINS)
    if rng.random() < 0.6:  # anti-alias filter, from a soft analogue one to a brick wall
        edge_hz = rng.uniform(7.3e6, 9.8e6) if rng.random() < 0.9 else rng.uniform(6e6, 7.3e6)
        gain /= np.sqrt(1 + np.abs(f / edge_hz) ** (2 * log_uniform(3, 50, rng)))
    if rng.random() < 0.3:  # the droop of a CIC decimator
        gain *= np.sinc(f / SAMPLE_RATE) ** rng.uniform(1, 5)
    if rng.random() < 0.3:  # tilt and ripple
        x = f / SAMPLE_RATE
        ripple = np.cos(2 * np.pi * (x * rng.uniform(1, 6) + rng.random()))
        gain *= 10 ** ((rng.normal(0, 3) * x + rng.normal(0, 0.6) * ripple) / 20)
    return gain.astype(np.complex64)


def noise_floor(samples: int, response: IQ, rng: Rng) -> IQ:
    """Unit-power noise: the antenna's, through the filter, over the converter's white floor."""
    shape = np.abs(response) ** 2 + amplitude(rng.uniform(-55, -3)) ** 2
    if rng.random() < 0.25:  # flicker noise around DC
        shape *= 1 + rng.uniform(0, 8) / (1 + (FREQUENCIES_HZ / log_uniform(4e4, 6e5, rng)) ** 2)
    shape = np.sqrt(shape / shape.mean()).astype(np.complex64)
    white = noise(samples + 2 * SPREAD, rng)
    return propagate(white[None], shape[None])[2 * SPREAD : 2 * SPREAD + samples]


def artefacts(samples: int, rng: Rng) -> IQ:
    """What a receiver adds that is not a signal, relative to a noise floor of unit power."""
    out = np.zeros(samples, np.complex64)
    if rng.random() < 0.35:
        spurs = int(rng.integers(1, 4))
        for _ in range(spurs):
            level = amplitude(rng.uniform(-22, -4)) / spurs**0.5
            out += shift(np.full(samples, level, np.complex64), rng.uniform(-1e7, 1e7))
    if rng.random() < 0.6:  # DC, which may wander slowly
        wander = 1 + rng.choice([0, 0.05]) * phasor(np.arange(samples) * rng.uniform(0, 1e-4))
        out += amplitude(rng.uniform(-15, 35)) * np.exp(2j * np.pi * rng.random()) * wander
    if rng.random() < 0.08:  # clicks, far shorter than any packet
        for start in rng.integers(0, samples, rng.poisson(samples / 8000)):
            click = out[start : start + rng.integers(1, 24)]
            click += noise(len(click), rng) * amplitude(rng.uniform(5, 25))
    return out


def convert(iq: IQ, strongest_db: float, coarse: bool, rng: Rng) -> IQ:
    """Mixer imbalance, then a converter that may clip or have 8 bits.

    iq has a noise floor of unit power, strongest_db under its strongest burst. Unless it is
    `coarse`, the converter's step is small beside that floor wherever 8 bits allow.
    """
    if rng.random() < 0.5:
        iq = impairments.imbalance(
            iq, unit_power(noise(1, rng))[0] * amplitude(rng.uniform(-45, -17))
        )
    level = max(amplitude(strongest_db), 1.0) + abs(iq.mean())
    draw = rng.random()
    if draw < 0.12:
        return impairments.clip(iq, level * amplitude(rng.uniform(-3, 6)) + 2)
    if draw < 0.35:
        coarsest = 128 * (4 if coarse else 0.7)
        return impairments.quantize(iq, log_uniform(2 * level, max(coarsest, 3 * level), rng), 8)
    return iq
