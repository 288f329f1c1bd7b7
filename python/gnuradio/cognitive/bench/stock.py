"""Stock GNU Radio blocks that do the jobs of ours. Each function gives a list of paths.

A path is the arguments of one `connect`. All begin at `source`, and the last ends in the result.
"""

from fractions import Fraction
from typing import Any

import numpy as np
from gnuradio import blocks, filter, gr  # type: ignore[attr-defined]
from scipy import signal

Paths = list[list[Any]]

_COMPLEX = gr.sizeof_gr_complex


def copy(source: Any) -> Paths:
    return [[source, blocks.copy(source.output_signature().sizeof_stream_item(0))]]


def _taps(up: int, down: int) -> list[float]:
    """Kaiser's shortest for our promise: flat to 0.445 of the lower rate, 60 dB down from 0.555."""
    length, beta = signal.kaiserord(60, 2 * 0.11 / max(up, down))
    return list(up * signal.firwin(length | 1, 1 / max(up, down), window=("kaiser", beta)))


def resampler(source: Any, in_rate: float, out_rate: float, offset_hz: float = 0) -> Paths:
    """For a whole ratio the FFT filter is the fastest."""
    up, down = (Fraction(out_rate) / Fraction(in_rate)).as_integer_ratio()
    tuner = [blocks.rotator_cc(-2 * np.pi * offset_hz / in_rate)] if offset_hz else []
    if up == 1:
        return [[source, *tuner, filter.fft_filter_ccf(down, _taps(up, down))]]
    return [[source, *tuner, filter.rational_resampler_ccf(up, down, _taps(up, down))]]


def rms_normalize(source: Any, window: int, vector: bool = False, remove_dc: bool = False) -> Paths:
    """Unlike ours, it has no guard for silence or NaN, and tags no gain."""
    paths: Paths = []
    if vector:
        paths.append([source, source := blocks.vector_to_stream(_COMPLEX, window)])
    if remove_dc:
        mean = blocks.integrate_cc(window), blocks.multiply_const_cc(1 / window)
        centred = blocks.sub_cc()
        paths += [[source, *mean, blocks.repeat(_COMPLEX, window), (centred, 1)], [source, centred]]
        source = centred
    power = blocks.complex_to_mag_squared(), blocks.integrate_ff(window)
    # 1 / sqrt(x / window), as exp(-log(x / window) / 2)
    log = blocks.nlog10_ff(-np.log(10) / 2, 1, np.log(window) / 2)
    scale = log, blocks.transcendental("exp"), blocks.float_to_complex()
    product = blocks.multiply_cc()
    return [
        *paths,
        [source, *power, *scale, blocks.repeat(_COMPLEX, window), (product, 1)],
        [source, product, *[blocks.stream_to_vector(_COMPLEX, window)] * vector],
    ]


def iq_slicer(source: Any, window: int, hop: int) -> Paths:
    """For an overlap of up to half, two branches take every other window."""
    if hop == window:
        return [[source, blocks.stream_to_vector(_COMPLEX, window)]]
    joined, paths = blocks.interleave(_COMPLEX * window), Paths()
    for port, skip in enumerate(([], [blocks.skiphead(_COMPLEX, hop)])):
        keep = blocks.keep_m_in_n(_COMPLEX, window, 2 * hop, 0)
        cut = blocks.stream_to_vector(_COMPLEX, window)
        paths.insert(0, [source, *skip, keep, cut, (joined, port) if port else joined])
    return paths
