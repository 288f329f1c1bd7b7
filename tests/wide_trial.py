"""The trial of wide packets in docs/cards/wifi-stream.md: `python tests/wide_trial.py [MODEL]`.

The generator builds 20 MHz packets only. These are likenesses of wider ones: a 20 MHz packet's
legacy and signal fields on each 20 MHz part, then QPSK on the wide format's tones, with no pilots.
"""

import sys
from collections import Counter

import numpy as np
from gnuradio import cognitive
from scipy.signal import resample_poly

from gnuradio.cognitive.synth.units import noise, unit_power
from gnuradio.cognitive.synth.wifi import data_packet

RATE, PACKETS, SYMBOLS, GAP, SNR_DB = 80e6, 100, 16000, 4000, 20
ROTATIONS = {20: [1], 40: [1, 1j], 80: [1, -1, -1, -1]}

# Samples at 20 MS/s that are the same on each part; the FFT at RATE; by width, the tones each side.
FORMATS = {
    "802.11n": (640, 256, {20: (1, 28), 40: (2, 58)}),
    "802.11ac": (640, 256, {20: (1, 28), 40: (2, 58), 80: (2, 122)}),
    "802.11ax": (720, 1024, {20: (2, 122), 40: (3, 244), 80: (3, 500)}),
}


def packet(label, width, rng):
    repeated, n_fft, plans = FORMATS[label]
    head = resample_poly(data_packet(label, SYMBOLS // 4, rng)[:, :repeated].sum(0), 4, 1)
    turns = np.arange(len(head)) * 1e6 / RATE
    head = sum(
        head * rotation * np.exp(2j * np.pi * (20 * part + 10 - width / 2) * turns)
        for part, rotation in enumerate(ROTATIONS[width])
    )
    low, high = plans[width]
    tones = np.r_[-high : 1 - low, low : high + 1]
    grid = np.zeros((SYMBOLS // n_fft, n_fft), complex)
    grid[:, tones] = 1j ** rng.integers(4, size=(len(grid), len(tones)))
    symbols = np.fft.ifft(grid)
    rest = np.hstack([symbols[:, -64:], symbols]).ravel()
    return np.concatenate([unit_power(part.astype(np.complex64)) for part in (head, rest)])


def heard(model, label, width, offset_mhz):
    """For each packet, the labels and offsets of the verdicts that cover a quarter of it."""
    rng, counts = np.random.default_rng(0), Counter()
    for _ in range(PACKETS):
        sent = packet(label, width, rng) * (10 ** (SNR_DB / 10) * width * 1e6 / RATE) ** 0.5
        iq = np.pad(sent, GAP) + noise(len(sent) + 2 * GAP, rng)
        verdicts = cognitive.classify(iq, RATE, model, offset_hz=offset_mhz * 1e6)
        long = [v for v in verdicts if v.sample_count > len(sent) / 4]
        names = sorted(f"{v.label} at {v.offset_hz / 1e6:g}" for v in long)
        counts[" and ".join(names) or "nothing"] += 1
    return counts


if __name__ == "__main__":
    model = cognitive.Model(*sys.argv[1:2])
    for label, (_, _, plans) in FORMATS.items():
        for width in plans:
            for offset_mhz in {20: [0], 40: [10, 0], 80: [30, 10, 0]}[width]:
                counts = dict(heard(model, label, width, offset_mhz).most_common())
                print(f"{label}, {width} MHz, tuned {offset_mhz} MHz off: {counts}")  # noqa: T201
