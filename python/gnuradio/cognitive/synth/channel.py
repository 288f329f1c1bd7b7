"""Multipath between a station and the receiver, and the drift between their clocks."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft

from .units import IQ, SAMPLE_RATE, Rng, log_uniform, noise, phasor

#: Responses are sampled on this many frequencies, in FFT order.
BINS = 512
FREQUENCIES_HZ = fft.fftfreq(BINS, 1 / SAMPLE_RATE)

#: Samples that a filter may ring before and after a burst.
SPREAD = 48

# Tap delays in ns, then each cluster's first tap and powers in dB (IEEE 802.11-03/940r4).
# At 20 MHz the TGax indoor models have these same delay profiles.
# fmt: off
_TGN: dict[str, tuple[tuple[int, ...], dict[int, tuple[float, ...]]]] = {
    "tgn-b": (
        (0, 10, 20, 30, 40, 50, 60, 70, 80),
        {0: (0, -5.4, -10.8, -16.2, -21.7), 2: (-3.2, -6.3, -9.4, -12.5, -15.6, -18.7, -21.8)},
    ),
    "tgn-d": (
        (0, 10, 20, 30, 40, 50, 60, 70, 80, 90, 110, 140, 170, 200, 240, 290, 340, 390),
        {0: (0, -0.9, -1.7, -2.6, -3.5, -4.3, -5.2, -6.1, -6.9, -7.8, -9, -11.1, -13.7, -16.3,
             -19.3, -23.2),
         10: (-6.6, -9.5, -12.1, -14.7, -17.4, -21.9, -25.5),
         14: (-18.8, -23.2, -25.2, -26.7)},
    ),
    "tgn-e": (
        (0, 10, 20, 30, 50, 80, 110, 140, 180, 230, 280, 330, 380, 430, 490, 560, 640, 730),
        {0: (-2.6, -3, -3.5, -3.9, -4.5, -5.6, -6.9, -8.2, -9.8, -11.7, -13.9, -16.1, -18.3,
             -20.5, -22.9),
         4: (-1.8, -3.2, -4.5, -5.8, -7.1, -9.9, -10.3, -14.3, -14.7, -18.7, -19.9, -22.4),
         8: (-7.9, -9.6, -14.2, -13.8, -18.6, -18.1, -22.8),
         14: (-20.6, -20.5, -20.7, -24.6)},
    ),
}
# fmt: on

CHANNELS = ("none", "rayleigh", "tgn-b", "tgn-d", "tgn-e", "tgax-b", "tgax-d")


def delay_profile(name: str, rng: Rng) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Tap delays in ns and their mean powers, which sum to 1."""
    if name == "none":
        return np.zeros(1), np.ones(1)
    if name == "rayleigh":  # exponential decay, from flat fading to a large hall
        spread_ns = log_uniform(2, 150, rng)
        delays = np.arange(16) * spread_ns / 3
        powers = np.exp(-delays / spread_ns)
    else:
        taps, clusters = _TGN[name.replace("tgax", "tgn")]
        delays, powers = np.array(taps, float), np.zeros(len(taps))
        for first, db in clusters.items():
            powers[first : first + len(db)] += 10 ** (np.array(db) / 10)
    return delays, powers / powers.sum()


def draw_response(name: str, chains: int, rng: Rng) -> IQ:
    """One fading state: (chains, BINS), from each transmit chain to the receiver."""
    delays_ns, powers = delay_profile(name, rng)
    gains = noise(chains * len(powers), rng).reshape(chains, -1) * np.sqrt(powers)
    if name == "none":
        gains /= np.abs(gains)
    turns = np.outer(delays_ns * -1e-9, FREQUENCIES_HZ)
    return np.asarray(gains.astype(np.complex64) @ phasor(turns))


def propagate(chains: IQ, response: IQ, delay: float = 0.0, clock_ppm: float = 0.0) -> IQ:
    """Filter each chain and sum them, with a fractional delay that drifts by clock_ppm.

    chains: (chains, n). response: (chains, BINS). Returns n + 2 * SPREAD samples, of which
    sample SPREAD lines up with the first input sample.
    """
    step = BINS - 2 * SPREAD
    length = chains.shape[1] + 2 * SPREAD
    blocks = -(-length // step)
    padded = np.zeros((len(chains), blocks * step + 2 * SPREAD), np.complex64)
    padded[:, 2 * SPREAD : length] = chains
    spectra = fft.fft(sliding_window_view(padded, BINS, axis=1)[:, ::step])
    mixed = (spectra * response[:, None]).sum(0)
    if delay or clock_ppm:
        delays = delay + (np.arange(blocks) - blocks / 2) * step * clock_ppm * 1e-6
        mixed *= phasor(np.outer(-delays, FREQUENCIES_HZ / SAMPLE_RATE).astype(np.float32))
    return np.asarray(fft.ifft(mixed)[:, SPREAD:-SPREAD].reshape(-1)[:length])
