"""Fixed measurements of the OFDM preamble that each token may hold.

802.11g, n, ac and ax share their first 20 microseconds, and differ in the next five symbols.
Telling them apart in noise takes a receiver's first steps: find the long training field (L-LTF),
remove the frequency offset, estimate the channel, and look at each symbol's constellation.
Nothing is decided here. lib/dsp/wifi_preamble.h computes the same values faster.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from .pairs import Pair, constant, in_blocks

TOKEN = 256
TINY = 1e-12

#: Samples from a packet's start to the guard interval of its L-LTF.
LTF_OFFSET = 160

#: Channels of `measure_preamble`; the first two are the score and the position.
PREAMBLE_CHANNELS = 39

_TONES = np.array([k for k in range(-26, 27) if k])
_LTF = np.array(
    [1.0 if c == "+" else -1.0 for c in "++--++-+-++++++--++-+-+++++--++-+-+-----++--+-+-++++"]
)
_STF = np.zeros(52, complex)
_STF[_TONES % 4 == 0] = (
    np.array([1, -1, 1, -1, -1, 1, -1, -1, 1, 1, 1, 1]) * (1 + 1j) * (13 / 6) ** 0.5
)
_DATA = ~np.isin(np.abs(_TONES), (7, 21))

_GATE = 3.0  # a candidate's score must be this many times its token's mean
_HANDICAP = 0.08
_OFFSETS = (np.arange(96) - 47.5) * (2 * np.pi * 12.5e3 / 20e6)  # radians a sample
_SEARCH_DELAYS = (-1, 0, 1, 2)
_CHANNEL_DELAYS = np.arange(-8, 16)
_EARLY = 4  # each FFT starts this far inside the guard interval
_SYMBOL_STARTS = (192, 256, 336, 416, 496, 576, 656, 736)  # two L-LTF, L-SIG and the next five


def _waveform(tones: np.ndarray, samples: np.ndarray) -> np.ndarray:
    return np.asarray(np.exp(2j * np.pi * np.outer(samples, _TONES) / 64) @ tones / 52**0.5)


def _over_field(share: Tensor, samples: int) -> Tensor:
    """The L-LTF is five half symbols: second, first, second, first, second."""
    halves = [share[:, (half + 1) % 2, 32 * half : 32 * half + samples] for half in range(5)]
    return sum(halves[1:], halves[0]) / 5


def _find(x: Pair) -> tuple[Tensor, Tensor, Tensor]:
    """Each token's best L-LTF: its score, its position and the token's mean score.

    Matching each half symbol alone bears a frequency offset of 300 kHz. Matching quarters bears
    600 kHz, as from a cheap receiver's crystal, but lets in more noise and so has a handicap.
    """
    halves = _waveform(_LTF, np.arange(64)).reshape(2, 32)
    halves /= np.linalg.norm(halves, axis=1, keepdims=True)
    q = halves.reshape(4, 16)
    taps = np.concatenate([np.stack([q.real, q.imag], 1), np.stack([-q.imag, q.real], 1)])
    stream = functional.pad(torch.stack([x.re, x.im], 1), (0, 159))
    matched = functional.conv1d(stream, constant(taps))
    quarters = Pair(matched[:, :4], matched[:, 4:])
    early, late = quarters[:, 0::2, :-16], quarters[:, 1::2, 16:]
    scale = 1 / (functional.conv1d(stream.square(), torch.ones(1, 2, 32)) + TINY)
    samples = int(x.re.shape[1])
    by_halves = _over_field((early + late).norm() * scale, samples)
    by_quarters = _over_field((early.norm() + late.norm()) * scale, samples) * 2 - _HANDICAP
    best, position = in_blocks(torch.maximum(by_halves, by_quarters), TOKEN).max(-1)
    return best, position, in_blocks(by_halves, TOKEN).mean(-1)


def _frequency_offset(packet: Pair) -> tuple[Tensor, Tensor]:
    """Radians a sample, and the share of the training fields' energy that fits at that offset.

    packet: (batch, tokens, samples), starting one sample before the packet does.
    """
    known = np.concatenate([_waveform(_STF, np.arange(160)), _waveform(_LTF, np.arange(-32, 128))])
    delayed = packet.map(
        lambda v: torch.stack([v[..., 1 + d : 321 + d] for d in _SEARCH_DELAYS], 2)
    )
    blocks = (delayed * Pair.of(known.conj())).in_blocks(16).mean()
    fit = (blocks @ Pair.of(np.exp(-16j * np.outer(np.arange(20), _OFFSETS)) / 20)).norm().sum(2)
    peak = fit.amax(-1, keepdim=True)
    weight = fit / (peak + TINY)
    for _ in range(4):  # the 16th power interpolates between the two nearest offsets
        weight = weight * weight
    offset = (weight * constant(_OFFSETS)).sum(-1) / (weight.sum(-1) + TINY)
    return offset, peak[..., 0] / (packet[..., 1:321].norm().mean(-1) + TINY)


def _channel(first: Pair, second: Pair) -> tuple[Pair, Tensor]:
    """The channel from two L-LTF symbols, keeping only the delays that stand above the noise."""
    raw = (first + second) * constant(_LTF / 2)
    noise = (first - second).norm().mean(-1, keepdim=True) / (4 * 52)
    steering = np.exp(2j * np.pi * np.outer(_TONES, _CHANNEL_DELAYS + _EARLY) / 64)
    taps = raw @ Pair.of(steering / 52)
    strength = taps.norm().square()
    taps = taps * (strength / (strength + (3 * noise).square() + TINY))
    smooth = taps @ Pair.of(steering.conj().T * (52 / 64))
    return smooth, smooth.norm().mean(-1) / (raw.norm().mean(-1) + TINY)


def _unit(tones: Pair) -> Pair:
    return tones * torch.rsqrt(tones.norm().mean(-1, keepdim=True) + TINY)


def _symbols(packet: Pair, offset: Tensor) -> Pair:
    """(batch, tokens, 8, 52): the tones of each symbol, without the frequency offset."""
    starts = [1 + start - _EARLY for start in _SYMBOL_STARTS]
    samples = packet.map(lambda v: torch.stack([v[..., s : s + 64] for s in starts], 2))
    angle = offset[..., None, None] * constant(np.add.outer(starts, np.arange(64)))
    dft = np.exp(-2j * np.pi * np.outer(np.arange(64), _TONES) / 64)
    return (samples * Pair(angle.cos(), -angle.sin())) @ Pair.of(dft)


def _compare(symbols: Pair) -> list[Tensor]:
    """How the six symbols from L-SIG on relate to the channel and to each other."""
    energy = symbols.norm().mean(-1)
    reference = (energy[:, :, 0] + energy[:, :, 1]) / 2
    symbols = symbols * torch.rsqrt(energy.mean(-1) + TINY)[..., None, None]
    channel, kept = _channel(symbols[:, :, 0], symbols[:, :, 1])
    channel = _unit(channel)
    unit = _unit(symbols)
    y = [unit[:, :, 2 + m] for m in range(6)]
    z = [symbol * channel.conj() for symbol in y]
    data = constant(_DATA * 52 / 48)

    out = [kept, (unit[:, :, 1] * unit[:, :, 0].conj()).mean().re]
    out += [energy[:, :, 2 + m] / (energy[:, :, 2 + m] + reference + TINY) for m in range(6)]
    for m in (0, 1, 2, 3, 5):  # +1 for BPSK, -1 for BPSK turned by 90 degrees
        axis = (z[m] * z[m] * (data / (channel.norm() + 0.5))).mean()
        out += [axis.re, axis.im]
    for m in (1, 2):  # the same against the symbol before, which needs no L-LTF
        step = y[m] * y[m - 1].conj()
        axis = (step * step * (data / (step.norm() + 1))).mean()
        out += [axis.re, axis.im]
    ltf = y[4] * constant(_LTF)
    matches = [(z[1] * z[0].conj()).mean()]  # 802.11ax repeats L-SIG
    matches += [(z[m] * constant(_LTF)).mean() for m in (4, 5)]  # HT-LTF or VHT-LTF
    matches += [(ltf[..., 1:] * ltf[..., :-1].conj()).mean()]  # the same on a changed channel
    matches += [(z[3] * Pair.of(_STF.conj())).mean()]  # HT-STF or VHT-STF
    for match in matches:
        out += [match.re, match.norm().sqrt()]
    return out + [(y[m].norm() * constant(_TONES % 4 == 0)).mean(-1) for m in (3, 4)]


def measure_preamble(x: Pair) -> Tensor:
    """x: (batch, samples). Returns (batch, PREAMBLE_CHANNELS, tokens), zero where there is none."""
    score, position, mean = _find(x)
    tokens, length = int(score.shape[1]), 800
    first = position + torch.arange(tokens) * TOKEN
    index = (first[..., None] + torch.arange(length)).flatten(1)
    packet = x.map(lambda v: functional.pad(v, (LTF_OFFSET + 1, length)).gather(1, index))
    packet = packet.in_blocks(length)
    offset, fit = _frequency_offset(packet)
    contrast = mean / (score + TINY)
    values = [score, position.float(), contrast, fit, offset.abs()]
    values += _compare(_symbols(packet, offset))
    return torch.stack(values, 1) * (score > _GATE * mean + TINY).float()[:, None]
