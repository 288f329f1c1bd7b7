"""The classical baseline: find Wi-Fi packets, and name their formats, by their preambles alone."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft, ndimage, signal

from ..core.frontend import resample
from ..synth.units import IQ, SAMPLE_RATE
from ..synth.wifi import dsss, legacy
from ..synth.wifi.ofdm import signs
from ..synth.wifi.pulses import CHIP_RATE

Floats = NDArray[np.floating]
Indices = NDArray[np.intp]


class _Hit(NamedTuple):
    start: int
    shortest: int  # samples that such a packet lasts at least
    quality: float
    label: str


_TINY = 1e-30
_PAD = 1024  # zeros around the samples, so that a packet may touch either end
_BATCH = 512  # candidates examined at a time

_TONES = np.array(legacy.TONES.tones)
_PILOTS = np.isin(_TONES, legacy.TONES.pilots)
_LTF = signs(legacy.LTF_SIGNS)[_TONES + 26]
_LTF_SYMBOL = legacy.l_training(1).symbols[0, 1, -64:]
_SEARCH = 64  # samples by which the L-STF may misplace a packet
_PATHS = 5  # neighbouring delays whose L-LTF matches are summed
_MIN_LTF = 0.2  # the share of the energy that they must hold; noise gives 0.04
_MIN_BPSK = 0.3  # of L-SIG, on the scale of _FORMATS
_EARLY = 5  # each FFT starts this far inside the guard interval
_SYMBOL_STARTS = np.array([192, 256, 336, 416, 496]) - _EARLY  # two L-LTF, L-SIG and the next two
_STEERING = np.exp(2j * np.pi * np.outer(_TONES, np.arange(-3, 20)) / 64)  # by channel delay

# The axes of the two symbols after L-SIG (1 for BPSK, -1 for BPSK turned by 90 degrees, 0 for
# QAM), and whether the first repeats L-SIG. Then the format, and its shortest packet in samples.
_FORMATS = {
    (1, 1, 1): ("802.11ax", 1072),
    (-1, -1, 0): ("802.11n", 792),
    (1, -1, 0): ("802.11ac", 872),
    (1, 1, 0): ("802.11g", 480),
    (0, 0, 0): ("802.11g", 480),
}

_BARKER = dsss.dsss_chips(b"\0", dsss.DsssMode())[:11].real
_SPAN, _HOP = 64, 16  # Barker symbols in a candidate, and between candidates
_FINGERS = np.arange(-3, 5)  # of the rake, in samples from the strongest path
_PREAMBLE_BITS = np.array([144, 72])  # long and short
_DELIMITER_BITS = 40  # the end of SYNC, and the start-of-frame delimiter
_MAX_ERRORS = 3  # what the descrambler makes of one wrong symbol


def detect(
    iq: IQ, threshold: float = 0.5, chip_rate_samples: bool = False
) -> list[tuple[int, str]]:
    """The first sample and the label of each packet found, in order.

    iq: (samples,) at 20 MS/s and any level; samples that are not finite count as zeros.
    threshold: what the L-STF's normalised autocorrelation, about SNR / (1 + SNR), must reach.
    The Barker detector's threshold follows it.
    chip_rate_samples: 802.11b is there at one sample a chip, as in the T-PRIME paper's data.
    """
    if np.ndim(iq) != 1:
        raise ValueError(f"The samples have shape {np.shape(iq)}. Give one channel, in 1-D.")
    if not 0 < threshold < 1:
        raise ValueError(f"threshold is {threshold}. Give a correlation between 0 and 1, as 0.5.")
    if not len(iq):
        return []
    x = np.where(np.isfinite(iq), iq, 0).astype(np.complex64, copy=False)
    x -= x.mean()
    x *= np.float32(1 / (np.abs(x).max() + _TINY))
    x = np.pad(x, _PAD)
    hits = _best(_ofdm_hits(x, threshold)) + _best(_dsss_hits(x, threshold, chip_rate_samples))
    return sorted((max(hit.start - _PAD, 0), hit.label) for hit in hits)


def _best(hits: list[_Hit]) -> list[_Hit]:
    """Of hits too close to be separate packets, keep the best."""
    kept: list[_Hit] = []
    for hit in sorted(hits):
        if not kept or hit.start - kept[-1].start > 0.9 * kept[-1].shortest:
            kept.append(hit)
        elif hit.quality > kept[-1].quality:
            kept[-1] = hit
    return kept


def _power(x: NDArray[np.complexfloating]) -> Floats:
    return np.asarray(x.real**2 + x.imag**2)


def _moving_sum(values: NDArray, count: int) -> NDArray:
    """Over the first axis. Unlike a running sum, it keeps a weak packet after a strong one."""
    length = max(len(values) - count + 1, 0)
    return sum((values[n : n + length] for n in range(1, count)), values[:length])


def _batches(indices: Indices) -> list[Indices]:
    return [indices[n : n + _BATCH] for n in range(0, len(indices), _BATCH)]


def _ofdm_hits(x: IQ, threshold: float) -> list[_Hit]:
    blocks = x[: len(x) // 16 * 16].reshape(-1, 16)
    lagged = _moving_sum(np.einsum("ij,ij->i", blocks[1:], blocks[:-1].conj()), 9)
    parts = blocks.view(np.float32)
    level = np.sqrt(_moving_sum(np.einsum("ij,ij->i", parts, parts), 9))
    correlation = np.abs(lagged) / (level[1:] * level[:-1] + _TINY)
    peaks = signal.find_peaks(correlation, height=threshold, distance=_SEARCH // 16)[0]

    names, templates = list(_FORMATS.values()), np.array(list(_FORMATS))
    hits = []
    for batch in _batches(peaks):
        starts, offsets, shares = _find_ltf(x, 16 * batch, np.angle(lagged[batch]) / 16)
        traits = _signal_traits(x, starts, offsets)
        nearest = np.square(traits[:, None, 1:] - templates).sum(-1).argmin(-1)
        for n in np.flatnonzero(traits[:, 0] > _MIN_BPSK):
            label, shortest = names[nearest[n]]
            hits.append(_Hit(int(starts[n]), shortest, shares[n], label))
    return hits


def _cut(x: IQ, starts: Indices, length: int, offsets: Floats) -> IQ:
    """`length` samples from each start, less a frequency offset in radians a sample."""
    angle = np.outer(offsets, np.arange(length)).astype(np.float32)
    return np.asarray(sliding_window_view(x, length)[starts] * (np.cos(angle) - 1j * np.sin(angle)))


def _find_ltf(x: IQ, guesses: Indices, offsets: Floats) -> tuple[Indices, Floats, Floats]:
    """Of the candidates that have an L-LTF: the exact start, the offset and the share that fits."""
    lags = 2 * _SEARCH
    near = _cut(x, guesses + 192 - _SEARCH, lags + 128, offsets)
    matched = fft.ifft(fft.fft(near) * fft.fft(_LTF_SYMBOL, lags + 128).conj())
    first, second = matched[:, :lags], matched[:, 64 : 64 + lags]
    both, unlike = (
        ndimage.convolve1d(_power(v), np.ones(_PATHS), mode="constant")
        for v in (first + second, first - second)
    )
    rows, best = np.arange(len(near)), (both - unlike).argmax(-1)  # one symbol alone scores 0
    energy = sliding_window_view(_power(near), 128, axis=1)[rows, best].sum(-1)
    share = both[rows, best] / (128 * energy + _TINY)
    keep = (share > _MIN_LTF) & (both[rows, best] > 2 * unlike[rows, best])
    return (guesses - _SEARCH + best)[keep], offsets[keep], share[keep]


def _signal_traits(x: IQ, starts: Indices, offsets: Floats) -> Floats:
    """(packets, 4): the axes of L-SIG and the next two symbols, and how well L-SIG repeats."""
    training = _cut(x, starts, 320, offsets).reshape(-1, 2, 160)
    lagged = (training[..., 64:] * training[..., :-64].conj()).sum((1, 2))
    packet = _cut(x, starts, 560, offsets + np.angle(lagged) / 64)
    tones = fft.fft(packet[:, _SYMBOL_STARTS[:, None] + np.arange(64)])[..., _TONES]
    tones = tones / np.sqrt(_power(tones).mean((1, 2), keepdims=True) + _TINY)

    # The channel is smoothed by a Wiener filter made for its own delay profile.
    raw = (tones[:, 0] + tones[:, 1]) * _LTF / 2
    noise = _power(tones[:, 0] - tones[:, 1]).mean(-1, keepdims=True) / 2 + 1e-3
    profile = np.maximum(_power(raw @ _STEERING / 52) - noise / 104, noise / 2000)
    system = (
        _STEERING.T @ _STEERING.conj() + np.eye(profile.shape[1]) * (noise / 2 / profile)[:, None]
    )
    channel = np.linalg.solve(system, (raw @ _STEERING)[..., None])[..., 0] @ _STEERING.conj().T

    z = tones[:, 2:] * (channel.conj() / (_power(channel) + noise))[:, None]
    gain = _power(channel) / (_power(channel) + noise)

    # The pilots give the phase that the residual offset adds; the noisier, the less they count.
    pilots = (z[..., _PILOTS] @ signs(legacy.PSI[0])).sum(-1, keepdims=True)
    drift = np.angle(pilots + 24 * noise * gain.mean(-1, keepdims=True))
    age = _SYMBOL_STARTS[2:] - _SYMBOL_STARTS[:2].mean()
    z = z[..., ~_PILOTS] * np.exp(-1j * drift * age / age.mean())[..., None]
    products = np.concatenate([z * z, z[:, 1:2] * z[:, :1].conj()], axis=1)
    return np.asarray(
        products.real.sum(-1) / (np.square(gain[:, ~_PILOTS]).sum(-1)[:, None] + _TINY)
    )


def _descramble(steps: Floats) -> Floats:
    """DBPSK phase steps (..., n) to bits (..., n - 7), with +1 for 0 and -1 for 1 (16.2.4)."""
    bits = np.sign(steps)
    return np.asarray(bits[..., 7:] * bits[..., 3:-4] * bits[..., :-7])


def _delimiters() -> Floats:
    """(_DELIMITER_BITS, 2): how the long and the short preamble end."""
    ends = []
    for short, count in enumerate(_PREAMBLE_BITS):
        symbols = dsss.dsss_chips(b"\0", dsss.DsssMode(2, bool(short)))[: 11 * count : 11].real
        ends.append(_descramble(symbols[1:] * symbols[:-1])[-_DELIMITER_BITS:])
    return np.stack(ends, axis=1)


_DELIMITERS = _delimiters()


def _despread(chips: IQ, step: int) -> IQ:
    """Correlate with the Barker code, at `step` samples a chip."""
    out = np.zeros(len(chips) - 10 * step, np.complex64)
    for n, sign in enumerate(_BARKER):
        (np.add if sign > 0 else np.subtract)(out, chips[n * step :][: len(out)], out=out)
    return out


def _dsss_hits(x: IQ, threshold: float, chip_rate_samples: bool) -> list[_Hit]:
    if chip_rate_samples:
        step, samples_a_symbol = 1, 11
    else:
        step, samples_a_symbol = 2, 20
        x = resample(x, SAMPLE_RATE, 2 * CHIP_RATE)
        x = x[1:] + x[:-1]  # matched to a rectangular chip
    period = 11 * step
    despread = _despread(x, step)
    hops = len(despread) // period // _HOP - 1  # the last leaves room for the fingers
    power = _power(despread[: hops * _HOP * period]).reshape(hops, _HOP, period).sum(1)
    profile = _moving_sum(power, _SPAN // _HOP)
    contrast = profile.max(-1) / (profile.mean(-1) + _TINY)  # 1 for noise, and at most 10

    hits = []
    for batch in _batches(np.flatnonzero(contrast > 1 + 3 * threshold)):
        first = batch * _HOP * period + profile[batch].argmax(-1)
        fingers = despread[first[:, None, None] + _FINGERS[:, None] + period * np.arange(_SPAN)]
        steps = _rake(fingers)
        bits = sliding_window_view(_descramble(steps), _DELIMITER_BITS, axis=1)
        errors = (_DELIMITER_BITS - np.abs(bits @ _DELIMITERS)) / 2
        # Where every symbol is clear, a near match is payload.
        doubtful = np.abs(steps).min(-1) < 0.4 * np.abs(steps).mean(-1)
        for row, shift, short in np.argwhere(errors <= _MAX_ERRORS * doubtful[:, None, None]):
            end = first[row] / period + shift + 8 + _DELIMITER_BITS  # 8 symbols give the first bit
            start = round((end - _PREAMBLE_BITS[short]) * samples_a_symbol)
            hits.append(_Hit(start, 96 * samples_a_symbol, -errors[row, shift, short], "802.11b"))
    return hits


def _rake(fingers: IQ) -> Floats:
    """(candidates, fingers, symbols) to DBPSK phase steps. An offset past 250 kHz inverts all."""
    strength = _power(fingers).mean(-1, keepdims=True)
    weights = (strength - strength.min(1, keepdims=True)) / (strength + _TINY)
    steps = (weights * fingers[..., 1:] * fingers[..., :-1].conj()).sum(1).astype(complex)
    turn = np.angle(np.square(steps).sum(-1, keepdims=True)) / 2  # squaring removes the data
    return np.asarray((steps * np.exp(-1j * turn)).real)
