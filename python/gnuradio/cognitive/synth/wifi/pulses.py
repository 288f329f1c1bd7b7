"""Chip pulses for 802.11b, whose standard gives a spectral mask and leaves the pulse open.

Frequencies are in units of the chip rate.
"""

from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Any, Protocol

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ..units import IQ
from .checks import check_between, check_choice
from .coding import ceil_div

CHIP_RATE = 11_000_000

_REACH = 8  # chips on each side of a pulse's centre
_RATE_STEP = 10_000  # bounds the size of the polyphase filter

Frequencies = NDArray[np.floating[Any]]
Spectrum = NDArray[np.inexact[Any]]


class Pulse(Protocol):
    """A real pulse centred on time zero."""

    def __hash__(self) -> int:
        """Filter taps are cached by pulse."""

    def spectrum(self, f: Frequencies) -> Spectrum:
        """The Fourier transform at frequencies f >= 0."""


@dataclass(frozen=True)
class RaisedCosine:
    """Free of interference between chips as sent."""

    rolloff: float = 0.5

    def __post_init__(self) -> None:
        check_between("rolloff", self.rolloff, 0.1, 1)

    def spectrum(self, f: Frequencies) -> Spectrum:
        """The Fourier transform at frequencies f >= 0."""
        return np.asarray(1 - np.sin(np.pi * np.clip((f - 0.5) / self.rolloff, -0.5, 0.5))) / 2


@dataclass(frozen=True)
class RootRaisedCosine(RaisedCosine):
    """Free of interference between chips after a matched filter."""

    def spectrum(self, f: Frequencies) -> Spectrum:
        """The Fourier transform at frequencies f >= 0."""
        return np.asarray(np.sqrt(super().spectrum(f)))


@dataclass(frozen=True)
class Gaussian:
    """A rectangular chip through a Gaussian filter that is 3 dB down at the frequency bt."""

    bt: float = 0.5

    def __post_init__(self) -> None:
        check_between("bt", self.bt, 0.2, 2)

    def spectrum(self, f: Frequencies) -> Spectrum:
        """The Fourier transform at frequencies f >= 0."""
        return np.asarray(np.sinc(f) * 2 ** (-0.5 * (f / self.bt) ** 2))


@dataclass(frozen=True)
class FilteredRectangle:
    """A rectangular chip through an analogue Butterworth filter, less its delay at DC."""

    cutoff: float = 0.7
    order: int = 5

    def __post_init__(self) -> None:
        check_between("cutoff", self.cutoff, 0.3, 4)
        check_choice("order", self.order, range(1, 10))

    def spectrum(self, f: Frequencies) -> Spectrum:
        """The Fourier transform at frequencies f >= 0."""
        poles = 1j * np.exp(1j * np.pi * (np.arange(self.order) + 0.5) / self.order)
        s = 1j * f[:, None] / self.cutoff
        return np.asarray(np.sinc(f) * np.prod(np.exp(-s / poles) / (1 - s / poles), axis=1))


def shape_chips(chips: IQ, pulse: Pulse, sample_rate: float) -> IQ:
    """Sample a train of pulses, from the first chip's start to the last chip's end.

    What lies beyond half the sample rate is removed, as a receiver would, and does not alias.
    """
    taps = _polyphase_taps(pulse, sample_rate)
    down, up = len(taps) - 2 * _REACH, taps.shape[1]
    padded = np.zeros(ceil_div(len(chips), down) * down + 2 * _REACH, np.complex64)
    padded[_REACH : _REACH + len(chips)] = chips
    blocks = np.ascontiguousarray(sliding_window_view(padded, len(taps))[::down])
    iq: IQ = (blocks @ taps).ravel()[: ceil_div(len(chips) * up, down)]
    return iq


@lru_cache(maxsize=256)
def _polyphase_taps(pulse: Pulse, sample_rate: float) -> IQ:
    """The matrix that turns `down` chips and their neighbours into `up` samples."""
    if not CHIP_RATE <= sample_rate <= 20 * CHIP_RATE or sample_rate % _RATE_STEP:
        raise ValueError(
            f"sample_rate cannot be {sample_rate!r}. Use a multiple of 10 kHz from 11 to 220 MS/s."
        )
    up, down = Fraction(int(sample_rate), CHIP_RATE).as_integer_ratio()
    span = 8 * _REACH
    f = np.fft.rfftfreq(span * up, 1 / up)
    anti_alias = np.clip((1 - 2 * f * down / up) / 0.1, 0, 1)
    response = np.fft.irfft(pulse.spectrum(f) * anti_alias * np.exp(-1j * np.pi * f), span * up)
    ticks = np.arange(up) * down - np.arange(-_REACH, down + _REACH)[:, None] * up
    taper = np.clip((_REACH - np.abs(ticks / up - 0.5)) / 3, 0, 1)
    taps: IQ = (response[ticks % len(response)] * taper * up).astype(np.complex64)
    return taps
