"""The fixed features of `wifi-stream`: no parameters, only operators that ONNX has.

`measure` reduces each token of 256 samples to a few sums, and `describe` turns those into the
network's inputs. They are the definitions that lib/dsp/wifi_features.h follows.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from .pairs import Pair, constant, in_blocks
from .preamble import LTF_OFFSET, PREAMBLE_CHANNELS, TINY, TOKEN, measure_preamble

#: Names the layouts of `measure` and `describe` in a contract. A new layout needs a new name.
KERNEL = "wifi-2"

SLOTS = 8  # the network marks a burst's edges to an eighth of a token

# A cyclic prefix makes x[n + lag] x*[n] pulse once a symbol. For each lag: the periods, in
# samples, at which it is tested. 0 is the plain mean and a sign is the direction of rotation.
_CYCLES = {
    16: (0,),  # short training fields
    64: (0, 80, -80, 40, -40, 72, -72),  # a/g, n and ac, with the long and the short guard
    256: (0, 272, -272, 288, -288, 320, -320),  # ax, with its three guards
}
_BARKER = np.array([1, -1, 1, 1, -1, 1, 1, 1, -1, -1, -1]).repeat(20).reshape(20, 11).mean(1)
_BARKER_PERIODS = (20, 20 / 2, 20 / 3, 20 / 4)  # harmonics of 802.11b's symbol rate
_CHIP_PERIOD = 20 / 11
_POOLS = (1, 5, 17)  # tokens over which each cycle is summed

_CYCLE_CHANNELS = 2 * (sum(map(len, _CYCLES.values())) + len(_BARKER_PERIODS) + 1)
_SIZES = (16, 2, 2, 64, _CYCLE_CHANNELS, PREAMBLE_CHANNELS)
MEASUREMENTS = sum(_SIZES)
FEATURES = (
    16 + 3 + SLOTS + 4 + 64 + len(_POOLS) * _CYCLE_CHANNELS // 2 + SLOTS + PREAMBLE_CHANNELS - 1
)

#: The rows of `Measured.cycles` that hold each lag's plain mean: real parts, then imaginary.
STEADY_CYCLES = tuple(row + part for part in (0, _CYCLE_CHANNELS // 2) for row in (0, 1, 8))


class Measured(NamedTuple):
    """The parts of `measure`'s result, each (batch, rows, tokens)."""

    powers: Tensor
    moments: Tensor
    sync: Tensor
    spectrum: Tensor
    cycles: Tensor
    preamble: Tensor

    @staticmethod
    def of(measurements: Tensor) -> Measured:
        return Measured(*measurements.split(list(_SIZES), 1))


def _cycles(values: Pair, step: int, periods: tuple[float, ...]) -> Pair:
    """Fourier coefficients (batch, tokens, periods) of values (batch, tokens, TOKEN // step).

    Their phase counts from the window's start, so that neighbouring tokens add up.
    """
    rates = np.array([-2j * np.pi / period if period else 0 for period in periods])
    within = np.exp(np.outer(np.arange(0, TOKEN, step), rates)) * step / TOKEN
    between = np.exp(np.outer(np.arange(int(values.re.shape[1])) * TOKEN, rates))
    return (values @ Pair.of(within)) * Pair.of(between)


def _real_cycles(values: Tensor, periods: tuple[float, ...]) -> Pair:
    """As `_cycles`, for real values (batch, tokens, TOKEN), relative to their mean."""
    mean = values.mean(-1, keepdim=True)
    return _cycles(Pair(values - mean, torch.zeros_like(values)), 1, periods) * (1 / (mean + TINY))


def _without_dc(values: Tensor) -> Tensor:
    """Each token's own, since DC wanders. Starting from a sample makes a constant exactly zero."""
    first = values[..., :1]
    return values - (first + (values - first).mean(-1, keepdim=True))


def tokens_of(iq: Tensor) -> Pair:
    """(batch, samples, 2) to (batch, tokens, TOKEN), without DC."""
    return Pair(iq[..., 0], iq[..., 1]).in_blocks(TOKEN).map(_without_dc)


def _ahead(x: Pair, samples: int) -> Pair:
    return x.map(lambda v: functional.pad(v[:, samples:], (0, samples)))


def _sync(despread: Pair, mean_power: Tensor) -> Pair:
    """Descrambles 802.11b's bits, which are all alike in a preamble: (batch, tokens).

    Nothing else marks a packet that follows another at once, at the same rate and power.
    """
    later = _ahead(despread, 20)
    scale = in_blocks(later.norm() + despread.norm(), TOKEN) + 4 * mean_power + TINY
    bits = (later * despread.conj()) * (2 / scale).flatten(1)
    return (_ahead(bits, 7 * 20) * _ahead(bits, 3 * 20).conj() * bits).in_blocks(TOKEN).mean()


def measure(iq: Tensor) -> Tensor:
    """iq: (batch, samples, 2), unit RMS. Returns (batch, MEASUREMENTS, tokens)."""
    tokens = tokens_of(iq)
    x = tokens.map(lambda v: v.flatten(1))
    instant = tokens.norm()
    power = instant.mean(-1, keepdim=True)
    scale = 1 / (power + TINY)

    hann = np.sin(np.pi * (np.arange(64) + 0.5) / 64) ** 2 / 24**0.5
    dft = Pair.of(hann[:, None] * np.exp(-2j * np.pi * np.outer(np.arange(64), np.arange(64)) / 64))
    spectrum = (tokens.in_blocks(64) @ dft).norm().mean(2) * scale

    cycles = []
    for lag, periods in _CYCLES.items():
        later = _ahead(x, lag)
        products = (later * x.conj()).in_blocks(TOKEN).in_blocks(16).mean()
        both = (power + in_blocks(later.norm(), TOKEN).mean(-1, keepdim=True)) / 2
        cycles.append(_cycles(products, 16, periods) * (1 / (both + TINY)))
    taps = constant(_BARKER / np.linalg.norm(_BARKER))[None, None]
    despread = x.map(lambda v: functional.conv1d(functional.pad(v, (0, 19))[:, None], taps)[:, 0])
    despread_power = in_blocks(despread.norm(), TOKEN)
    cycles += [
        _real_cycles(despread_power, _BARKER_PERIODS),
        _real_cycles(instant, (_CHIP_PERIOD,)),
    ]

    despread_mean = despread_power.mean(-1, keepdim=True)
    sync = _sync(despread, despread_mean)
    sums = [
        in_blocks(instant, 16).mean(-1),
        (instant * scale).square().mean(-1, keepdim=True),
        despread_mean * scale,
        torch.stack([sync.re, sync.im], -1),
        spectrum,
        *(cycle.re for cycle in cycles),
        *(cycle.im for cycle in cycles),
    ]
    return torch.cat([torch.cat(sums, -1).transpose(1, 2), measure_preamble(x)], 1)


def _band(tokens: int, width: int) -> np.ndarray:
    """(tokens, tokens): ones within width // 2 of the diagonal."""
    return np.asarray(np.abs(np.subtract.outer(np.arange(tokens), np.arange(tokens))) <= width // 2)


def cycle_powers(cycles: Tensor, widths: tuple[int, ...]) -> list[Tensor]:
    """For each width, the power of each cycle summed over that many tokens; about 1 in noise."""
    tokens, half = int(cycles.shape[2]), _CYCLE_CHANNELS // 2
    bands = (constant(_band(tokens, width) * (TOKEN / width) ** 0.5) for width in widths)
    squares = [(cycles @ band).square() for band in bands]
    return [parts[:, :half] + parts[:, half:] for parts in squares]


def _levels(powers: Tensor) -> list[Tensor]:
    """The envelope: within each token, against the window's RMS and against its quietest part."""
    silence = 1e-9
    slots = constant(np.eye(SLOTS).repeat(2, 1) / 2) @ powers
    # As a product, since ONNX Runtime rounds a mean differently at each batch size.
    power = torch.full((1, SLOTS), 1 / SLOTS) @ slots
    level = torch.log(power + silence)
    # Padding and dropouts, and the tokens that they may reach, say nothing of the noise floor.
    live = functional.pad((power > TINY).float(), (1, 1))
    present = live[..., :-2] * live[..., 1:-1] * live[..., 2:]
    floor = (power + (1 - present) * 1e3).amin(2, keepdim=True) + silence
    above = torch.cat([slots, power], 1)
    return [
        (torch.log(powers + silence) - level).clamp(min=-6) * 0.7,
        level * 0.2,
        torch.log((power + silence) / floor).clamp(-1, 12) * 0.2,
        (above - floor) / (above + floor) * 2,
    ]


def describe(measurements: Tensor) -> Tensor:
    """(batch, MEASUREMENTS, tokens) to (batch, FEATURES, tokens), each of about unit size."""
    powers, moments, sync, spectrum, cycles, preamble = Measured.of(measurements)

    # The L-LTF's score goes to the slot where its packet starts, which may be a token earlier.
    score, position = preamble[:, :1], preamble[:, 1:2]
    slot = TOKEN // SLOTS
    centres = constant(np.arange(SLOTS) * slot + (slot - 1) / 2)[:, None]
    track = ((position - centres).abs() < slot / 2).float() * score.sqrt() * 4
    back = LTF_OFFSET // slot
    starts = [track[:, back:], functional.pad(track[:, :back, 1:], (0, 1))]

    return torch.cat(
        [
            *_levels(powers),
            torch.log(moments[:, :1] + 0.5),
            torch.log(torch.cat([moments[:, 1:], spectrum], 1) + 1e-4) * 0.5,
            torch.log(torch.cat(cycle_powers(cycles, _POOLS), 1) + 1) * 0.5,
            sync * 30,
            *starts,
            score * 3,
            (preamble[:, 2:] * 3).clamp(-6, 6),  # ratios have no bound beside silence
        ],
        1,
    )
