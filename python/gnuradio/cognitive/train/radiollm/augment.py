"""The paper's three augmentations, on frames (n, length)."""

import numpy as np
from scipy import ndimage

from ...synth.units import IQ, Rng, phasor

_WARPED = 0.25  # share of frames
_MOST_STRETCH = 0.05


def rotate(iq: IQ, rng: Rng) -> IQ:
    return iq * phasor(rng.random((len(iq), 1)))


def reverse(iq: IQ) -> IQ:
    return iq[:, ::-1]


def warp(iq: IQ, rng: Rng) -> IQ:
    """Time runs a little fast and slow by turns; it never runs back, and the ends stay put."""
    count, length = iq.shape
    times = np.arange(length)
    rate = rng.integers(1, 4, (count, 1)) * np.pi / (length - 1)
    warped = times + rng.uniform(-1, 1, (count, 1)) * _MOST_STRETCH * np.sin(rate * times) / rate
    rows = [
        ndimage.map_coordinates(row, when[None], order=5, mode="mirror")
        for row, when in zip(iq, warped, strict=True)
    ]
    return np.array(rows, np.complex64).reshape(iq.shape)


def augment(iq: IQ, rng: Rng) -> IQ:
    """Every frame is rotated, half are reversed and a quarter warped."""
    iq = rotate(iq, rng)
    backwards, bent = rng.random(len(iq)) < 0.5, rng.random(len(iq)) < _WARPED
    iq[backwards] = reverse(iq[backwards])
    iq[bent] = warp(iq[bent], rng)
    return iq
