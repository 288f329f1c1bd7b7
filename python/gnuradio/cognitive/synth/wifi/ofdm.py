"""From coded bits to OFDM samples: tone plans, constellations, pilots, fields and windowing.

A grid is complex64 (streams, symbols, n_fft) in FFT order, so subcarrier k is at index k for
negative k too. A grid with one stream may feed several chains.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
import scipy.fft
from numpy.typing import ArrayLike, NDArray

from ..units import IQ, SAMPLE_RATE
from .bits import Bits
from .checks import check_between
from .coding import interleaver, scrambler_sequence, stream_parser

# Cyclic shifts in samples, by number of chains: before the HT-STF (19.3.9.3.2) and from it on
# (19.3.9.4.2). VHT and HE use the same.
LEGACY_SHIFTS = {1: (0,), 2: (0, -4)}
STREAM_SHIFTS = {1: (0,), 2: (0, -8)}

_POLARITY = 1 - 2 * scrambler_sequence(127, 127).astype(np.float32)  # p_n (17.3.5.10)


@dataclass(frozen=True, eq=False)
class TonePlan:
    """Which subcarriers carry data and pilots, and how bits are spread over them."""

    n_fft: int
    occupied: range  # above DC, and mirrored below
    pilots: tuple[int, ...]
    n_col: int  # of the BCC interleaver
    n_rot: int = 0
    d_tm: int = 1  # the distance of the LDPC tone mapper

    @property
    def n_st(self) -> int:
        """The number of occupied subcarriers."""
        return 2 * len(self.occupied)

    @property
    def n_sd(self) -> int:
        """The number of data subcarriers."""
        return self.n_st - len(self.pilots)

    @property
    def tones(self) -> list[int]:
        """The occupied subcarriers, ascending."""
        return [-k for k in reversed(self.occupied)] + list(self.occupied)

    @property
    def data_tones(self) -> list[int]:
        """The data subcarriers, ascending."""
        return [k for k in self.tones if k not in self.pilots]


class Field(NamedTuple):
    """Symbols of equal length, as (chains, symbols, samples), each cyclic with this period."""

    symbols: IQ
    period: int


def signs(text: str) -> NDArray[np.float32]:
    """Read a sequence written with +, - and 0."""
    return np.array(["-0+".index(sign) - 1 for sign in text], np.float32)


def training_grid(n_fft: int, tones: Sequence[int], values: ArrayLike) -> IQ:
    """A grid of one stream and one symbol."""
    grid = np.zeros((1, 1, n_fft), np.complex64)
    grid[0, 0, list(tones)] = values
    return grid


def map_bits(
    coded: Bits, plan: TonePlan, n_bpscs: int = 1, n_ss: int = 1, ldpc: bool = False
) -> IQ:
    """Parse coded bits into streams, interleave or tone-map them, and fill a grid's data tones."""
    order, is_data = _bit_order(plan, n_bpscs, n_ss, ldpc)
    planes = coded.reshape(-1, plan.n_sd * n_bpscs * n_ss).take(order, axis=1, mode="clip")
    labels: NDArray[np.uint16] = planes[:, 0].astype(np.uint16)
    for bit in range(1, n_bpscs):
        labels += labels
        labels += planes[:, bit]
    labels += 1
    labels *= is_data
    grid: IQ = _constellation(n_bpscs).take(labels.swapaxes(0, 1), mode="clip")
    return grid


@cache
def _bit_order(
    plan: TonePlan, n_bpscs: int, n_ss: int, ldpc: bool
) -> tuple[NDArray[np.intp], Bits]:
    """The coded bit behind each (bit, stream, FFT bin), and which bins carry data."""
    n_cbpss = plan.n_sd * n_bpscs
    tones = np.array(plan.data_tones)
    if ldpc:
        tones = tones.reshape(-1, plan.d_tm).T.ravel()  # 27.3.12.10
    order = np.zeros((n_bpscs, n_ss, plan.n_fft), np.intp)
    parsed = stream_parser(n_cbpss, n_bpscs, n_ss)
    for stream in range(n_ss):
        bits = parsed[stream]
        if not ldpc:
            bits = bits[interleaver(n_cbpss, n_bpscs, plan.n_col, 2 * stream * plan.n_rot)]
        order[:, stream, tones] = bits.reshape(-1, n_bpscs).T
    is_data = np.zeros(plan.n_fft, np.uint8)
    is_data[tones] = 1
    return order, is_data


@cache
def _constellation(n_bpscs: int) -> IQ:
    """Zero, then the Gray-coded points of unit power, first bit highest (17.3.5.8)."""
    rank = np.arange(1 << max(1, n_bpscs // 2))
    levels = 2 * np.argsort(rank ^ rank >> 1) - rank[-1]
    points = levels if n_bpscs == 1 else np.add.outer(levels, 1j * levels).ravel()
    return np.append(0, points / np.sqrt(np.mean(np.abs(points) ** 2))).astype(np.complex64)


def add_pilots(grid: IQ, plan: TonePlan, psi: Sequence[str], z: int, rotate: bool) -> None:
    """Write the pilots into a grid (17.3.5.9, 19.3.11.10).

    psi: the pattern of each stream, or one for all. z: the index into the polarity sequence of
    the first symbol. rotate: whether the pattern moves by one pilot each symbol.
    """
    table = _pilot_table(tuple(psi), z, rotate)
    grid[:, :, plan.pilots] = table.take(np.arange(grid.shape[1]), axis=1, mode="wrap")


@cache
def _pilot_table(psi: tuple[str, ...], z: int, rotate: bool) -> IQ:
    count = len(psi[0])
    n = np.arange(len(_POLARITY) * count)[:, None]
    patterns = np.array([signs(pattern) for pattern in psi], np.complex64)
    table: IQ = patterns[:, (n * rotate + np.arange(count)) % count] * _POLARITY[(n + z) % 127]
    return table


def to_field(grid: IQ, n_tone: float, shifts: tuple[int, ...], guard: int = 16) -> Field:
    """Shift each chain cyclically, transform, and prefix `guard` samples (19.3.7).

    The power summed over chains is 1 when n_tone subcarriers have unit power.
    """
    n_fft = grid.shape[-1]
    bodies = scipy.fft.ifft(grid * _chain_weights(n_fft, n_tone, shifts), overwrite_x=True)
    if guard > n_fft:
        return Field(bodies[..., np.arange(-guard, n_fft) % n_fft], n_fft)
    return Field(np.concatenate([bodies[..., -guard:], bodies], axis=-1), n_fft)


@cache
def _chain_weights(n_fft: int, n_tone: float, shifts: tuple[int, ...]) -> IQ:
    phases = np.exp(-2j * np.pi * np.outer(shifts, np.arange(n_fft)) / n_fft)
    weights: IQ = (phases[:, None] * n_fft / np.sqrt(n_tone * len(shifts))).astype(np.complex64)
    return weights


def long_training(
    sequence: IQ, pilots: Sequence[int], n_tone: float, n_ss: int, guard: int = 16
) -> Field:
    """One training symbol per stream, signed by the matrix P (19.3.9.4.6).

    On the given pilots every stream follows the first row of P, as in VHT and HE (21.3.8.3.5).
    """
    p = np.array([[1, -1], [1, 1]], np.float32)[:n_ss, :n_ss]
    grid = p[:, :, None] * sequence
    grid[:, :, list(pilots)] = grid[:1, :, list(pilots)]
    return to_field(grid, n_tone, STREAM_SHIFTS[n_ss], guard)


def assemble(fields: Sequence[Field], window_ns: float, samples: int | None = None) -> IQ:
    """Join fields into a packet of unit power, cut to `samples` if that is given.

    window_ns: the transition time T_TR of the symbol window (17.3.2.5), or 0 for none. What the
    window would spill before and after the packet is left out.
    """
    check_between("window_ns", window_ns, 0, 800)
    iq = np.concatenate([field.symbols.reshape(len(field.symbols), -1) for field in fields], axis=1)
    if window_ns:
        offsets, rise = _transition(window_ns)
        _blend_symbols(iq, fields, offsets, rise)
    iq = iq[:, :samples]
    if window_ns:
        half = len(offsets) // 2
        iq[:, : half + 1] *= rise[half:]
        iq[:, iq.shape[1] - half :] *= 1 - rise[:half]
    return unit_power(iq)


def unit_power(iq: IQ) -> IQ:
    """Scale (chains, samples) so that the mean power summed over chains is 1."""
    parts = iq.view(np.float32)
    energy = float(np.einsum("ij,ij->", parts, parts))
    scaled: IQ = (parts * np.float32((iq.shape[1] / energy) ** 0.5)).view(np.complex64)
    return scaled


def _transition(window_ns: float) -> tuple[NDArray[np.int_], NDArray[np.float32]]:
    """The samples around a symbol's start that the window touches, and its height there."""
    width = window_ns * SAMPLE_RATE / 1e9
    half = int(np.ceil(width / 2)) - 1
    offsets = np.arange(-half, half + 1)
    return offsets, (np.sin(np.pi / 2 * (0.5 + offsets / width)) ** 2).astype(np.float32)


def _blend_symbols(
    iq: IQ, fields: Sequence[Field], offsets: NDArray[np.int_], rise: NDArray[np.float32]
) -> None:
    """Cross-fade, in place, the cyclic extensions of the symbols that meet at each edge."""
    shapes = np.array([(*field.symbols.shape[1:], field.period) for field in fields])
    lengths, periods = shapes[:, 1:].repeat(shapes[:, 0], axis=0).T
    at = lengths.cumsum()[:-1, None] + offsets
    old = iq.take(at - periods[:-1, None] * (offsets >= 0), axis=1)
    new = iq.take(at + periods[1:, None] * (offsets < 0), axis=1)
    iq[:, at] = old + rise * (new - old)
