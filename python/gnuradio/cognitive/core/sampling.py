"""Reading a signal between its samples, moving it in frequency, and transforming it."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .frontend import IQ
from .native import dsp

#: A filter at many fractional delays, as lib/dsp/signals/interpolator.h lays it out.
Bank = NDArray[np.float32]

_PHASES = 1024  # leaves errors under -60 dB
_LOBES = 6  # of the low-pass filter, on each side
_STEPS_AN_OCTAVE = 8
_BLOCK = 128


def _bank(pulse: Callable[[NDArray[Any]], NDArray[Any]], reach: float, phases: int) -> Bank:
    half = 2 * math.ceil(reach / 2)
    away = np.linspace(0, 1, phases + 1)[:, None] - np.arange(1 - half, half + 1)
    return np.repeat(pulse(away).astype(np.float32)[..., None], 2, 2)


@lru_cache(128)
def root_raised_cosine(rolloff: float, span: int, sps: int = 1) -> Bank:
    """Reaches span symbols each way, and has a gain of 1 at the centre."""

    def pulse(away: NDArray[Any]) -> NDArray[Any]:
        t, quarter = away / sps, np.pi / 4  # written with sinc, it has no singular point
        edges = np.cos(np.pi * t + quarter) * np.sinc(rolloff * t + 0.25)
        edges += np.cos(np.pi * t - quarter) * np.sinc(rolloff * t - 0.25)
        return np.asarray((1 - rolloff) * np.sinc((1 - rolloff) * t) + rolloff * edges) / sps

    return _bank(pulse, span * sps, _PHASES // sps)


@lru_cache(128)
def _low_pass(steps: int) -> Bank:
    stretch = 2 ** (steps / _STEPS_AN_OCTAVE)

    def pulse(away: NDArray[Any]) -> NDArray[Any]:
        t = away / stretch
        taper = np.i0(5.5 * np.sqrt(np.maximum(1 - (t / _LOBES) ** 2, 0))) * (abs(t) < _LOBES)
        weights = np.sinc(t) * taper
        return np.asarray(weights / weights.sum(1, keepdims=True))

    return _bank(pulse, _LOBES * stretch, math.ceil(_PHASES / 4 / stretch))


def low_pass(step: float) -> Bank:
    """For reading every step samples. It is flat over 70% of the band that the slower rate has."""
    return _low_pass(max(round(_STEPS_AN_OCTAVE * math.log2(step)), 0))


def interpolate(iq: IQ, positions: NDArray[np.floating], bank: Bank) -> IQ:
    """The filtered signal at each position. It is zero beyond its ends."""
    out: IQ = dsp.interpolate(iq, positions, bank)
    return out


def phasor(turns: NDArray[np.floating]) -> IQ:
    """exp(2 pi j turns), in single precision however many whole turns there are."""
    angle = (turns - np.rint(turns)).astype(np.float32) * np.float32(2 * np.pi)
    out = np.empty(angle.shape, np.complex64)
    out.real, out.imag = np.cos(angle), np.sin(angle)
    return out


def carrier(frequency: float, samples: int) -> IQ:
    """exp(2 pi j frequency n), with the frequency as a share of the sample rate."""
    turn = 2j * np.pi * frequency
    fine = np.exp(turn * np.arange(_BLOCK)).astype(np.complex64)
    coarse = np.exp(turn * np.arange(0, samples, _BLOCK)).astype(np.complex64)
    return np.outer(coarse, fine).ravel()[:samples]


def transform(iq: IQ, size: int, inverse: bool = False) -> IQ:
    """The unscaled FFT of the last axis, with zeros up to a size from `dsp.fast_size`."""
    if (have := iq.shape[-1]) < size:
        iq = np.concatenate([iq, np.zeros((*iq.shape[:-1], size - have), np.complex64)], -1)
    bins: IQ = dsp.fft(iq, inverse)
    return bins


def squared(iq: IQ) -> NDArray[np.float32]:
    """|x|^2."""
    power = np.abs(iq)
    return np.multiply(power, power, out=power)
