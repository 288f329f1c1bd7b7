"""The bit pipeline of the OFDM formats: scrambler, convolutional code and interleaver."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .bits import Bits, from_bytes, from_int
from .checks import check_choice

N_SERVICE = 16
N_TAIL = 6

CodeRate = tuple[int, int]  # numerator, denominator


class Mcs(NamedTuple):
    """Coded bits per subcarrier per stream, and the code rate."""

    n_bpscs: int
    rate: CodeRate

    def data_bits(self, subcarriers: int) -> int:
        """Data bits in so many subcarriers, counted over all streams."""
        return subcarriers * self.n_bpscs * self.rate[0] // self.rate[1]


# HT stops at index 7 and VHT at 9 (19.5, 21.5, 27.5).
MCS = (
    Mcs(1, (1, 2)),
    Mcs(2, (1, 2)),
    Mcs(2, (3, 4)),
    Mcs(4, (1, 2)),
    Mcs(4, (3, 4)),
    Mcs(6, (2, 3)),
    Mcs(6, (3, 4)),
    Mcs(6, (5, 6)),
    Mcs(8, (3, 4)),
    Mcs(8, (5, 6)),
    Mcs(10, (3, 4)),
    Mcs(10, (5, 6)),
)

# What puncturing keeps of A0 B0 A1 B1 ... in each period (17.3.5.6, 19.3.11.6).
_KEPT = {(1, 2): (0, 1), (2, 3): (0, 1, 2), (3, 4): (0, 1, 2, 5), (5, 6): (0, 1, 2, 5, 6, 9)}


def ceil_div(numerator: int, denominator: int) -> int:
    """Divide whole numbers, rounding up."""
    return -(-numerator // denominator)


def scrambler_sequence(seed: int, count: int) -> Bits:
    """The output of x^7 + x^4 + 1 (17.3.5.5). The seed's highest bit is the cell x^7."""
    period = _scrambler_period(seed)
    return np.frombuffer(period * ceil_div(count, len(period)), np.uint8)[:count]


@cache
def _scrambler_period(seed: int) -> bytes:
    check_choice("scrambler_seed", seed, range(1, 128))
    history = [int(seed) >> cell & 1 for cell in reversed(range(7))]
    for _ in range(127):
        history.append(history[-7] ^ history[-4])
    return bytes(history[7:])


def scrambled_data(psdu: bytes, count: int, seed: int, service: int = 0) -> Bits:
    """SERVICE, the PSDU and zero padding, `count` bits in all, scrambled."""
    bits = scrambler_sequence(seed, count).copy()
    bits[: N_SERVICE + 8 * len(psdu)] ^= from_bytes(service.to_bytes(2, "little") + psdu)
    return bits


def bcc_encode(bits: Bits, rate: CodeRate = (1, 2)) -> Bits:
    """Encode with generators 133 and 171 (octal) and puncture (17.3.5.6).

    The number of bits is a multiple of the rate's numerator.
    """
    line = np.concatenate([np.zeros(N_TAIL, np.uint8), bits])
    shared = bits ^ line[4:-2] ^ line[3:-3] ^ line[:-6]
    outputs = (shared ^ line[1:-5], shared ^ line[5:-1])
    coded = np.empty((len(bits) // rate[0], rate[1]), np.uint8)
    for column, kept in enumerate(_KEPT[rate]):
        coded[:, column] = outputs[kept % 2][kept // 2 :: rate[0]]
    return coded.ravel()


def encode_signal(word: int, width: int) -> Bits:
    """Add the tail to a SIG field of `width` bits and encode it at rate 1/2."""
    return bcc_encode(from_int(word, width + N_TAIL))


def stream_parser(n_cbpss: int, n_bpscs: int, n_ss: int) -> NDArray[np.intp]:
    """For each bit of each stream, its place in the coded symbol (19.3.11.8.2).

    Returns (n_ss, n_cbpss).
    """
    s = max(1, n_bpscs // 2)
    return np.arange(n_ss * n_cbpss).reshape(-1, n_ss, s).swapaxes(0, 1).reshape(n_ss, -1)


def interleaver(n_cbpss: int, n_bpscs: int, n_col: int, rotation: int) -> NDArray[np.intp]:
    """For each interleaved bit, its place before interleaving (17.3.5.7, 19.3.11.8.3).

    rotation: the stream's frequency rotation, in subcarriers.
    """
    s = max(1, n_bpscs // 2)
    k = np.arange(n_cbpss)
    i = n_cbpss // n_col * (k % n_col) + k // n_col
    j = s * (i // s) + (i + n_cbpss - n_col * i // n_cbpss) % s
    return np.argsort((j - rotation * n_bpscs) % n_cbpss)
