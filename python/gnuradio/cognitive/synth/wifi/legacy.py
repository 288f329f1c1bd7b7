"""802.11a/g (clause 17), and the legacy preamble that every later format starts with."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ..units import IQ
from .bits import pack_fields
from .checks import check_choice
from .coding import (
    N_SERVICE,
    N_TAIL,
    Mcs,
    bcc_encode,
    ceil_div,
    encode_signal,
    scrambled_data,
)
from .ofdm import (
    LEGACY_SHIFTS,
    Field,
    TonePlan,
    add_pilots,
    assemble,
    map_bits,
    signs,
    to_field,
    training_grid,
)

TONES = TonePlan(64, range(1, 27), (-21, -7, 7, 21), n_col=16)
PSI = ("+++-",)
MAX_LENGTH = 4095
MAX_SAMPLES = 5484 * 20  # the longest packet that L-SIG can announce
PREAMBLE_SAMPLES = 400  # L-STF, L-LTF and L-SIG

# 17.3.3
STF = training_grid(64, range(-24, 25, 4), signs("+-+--+0--++++") * (1 + 1j) / np.sqrt(2))
LTF_SIGNS = "++--++-+-++++++--++-+-++++0+--++-+-+-----++--+-+-++++"

# Mb/s: the RATE field with R1 as its lowest bit (17.3.4.2), and the modulation.
RATES = {
    6: (0b1011, Mcs(1, (1, 2))),
    9: (0b1111, Mcs(1, (3, 4))),
    12: (0b1010, Mcs(2, (1, 2))),
    18: (0b1110, Mcs(2, (3, 4))),
    24: (0b1001, Mcs(4, (1, 2))),
    36: (0b1101, Mcs(4, (3, 4))),
    48: (0b1000, Mcs(6, (2, 3))),
    54: (0b1100, Mcs(6, (3, 4))),
}


@dataclass(frozen=True)
class LegacyMode:
    """The data rate of an 802.11a/g packet."""

    rate_mbps: int = 6

    def __post_init__(self) -> None:
        check_choice("rate_mbps", self.rate_mbps, RATES)

    def n_sym(self, length: int) -> int:
        """The number of data symbols for a PSDU of `length` bytes."""
        return ceil_div(N_SERVICE + 8 * length + N_TAIL, 4 * self.rate_mbps)

    def samples(self, length: int) -> int:
        """The packet's duration at 20 MS/s, without 802.11g's silent signal extension."""
        return PREAMBLE_SAMPLES + 80 * self.n_sym(length)


def legacy_packet(
    psdu: bytes, mode: LegacyMode, *, scrambler_seed: int = 93, window_ns: float = 0
) -> IQ:
    """An 802.11a/g packet, as (1, samples) at 20 MS/s.

    window_ns: the time over which neighbouring symbols cross-fade; 100 is typical.
    """
    check_choice("The PSDU length", len(psdu), range(1, MAX_LENGTH + 1))
    mcs = RATES[mode.rate_mbps][1]
    bits = scrambled_data(psdu, mode.n_sym(len(psdu)) * mcs.data_bits(TONES.n_sd), scrambler_seed)
    bits[N_SERVICE + 8 * len(psdu) :][:N_TAIL] = 0
    data = map_bits(bcc_encode(bits, mcs.rate), TONES, mcs.n_bpscs)
    grid = np.concatenate([l_sig(len(psdu), mode.rate_mbps), data], axis=1)
    return assemble([l_training(1), legacy_field(grid, 1)], window_ns)


@cache
def l_training(chains: int, n_tone: int = TONES.n_st) -> Field:
    """L-STF and L-LTF, with the power per subcarrier of an L-SIG of n_tone subcarriers."""
    stf = STF * np.float32(np.sqrt(TONES.n_st / 12))
    ltf = training_grid(64, range(-26, 27), signs(LTF_SIGNS))
    return to_field(np.concatenate([stf, ltf], axis=1), n_tone, LEGACY_SHIFTS[chains], guard=96)


def l_sig(length: int, rate_mbps: int = 6) -> IQ:
    """The data tones of L-SIG, as a grid (17.3.4)."""
    word = pack_fields((RATES[rate_mbps][0], 4), (0, 1), (length, 12))
    return map_bits(encode_signal(word | word.bit_count() % 2 << 17, 18), TONES)


def legacy_field(grid: IQ, chains: int, n_tone: int = TONES.n_st) -> Field:
    """Add pilots to the symbols from L-SIG on, and send them with the legacy cyclic shifts."""
    add_pilots(grid, TONES, PSI, z=0, rotate=False)
    return to_field(grid, n_tone, LEGACY_SHIFTS[chains])


def spoofed_length(samples: int) -> int:
    """The L-SIG length that keeps a legacy station quiet for a whole packet (19.3.9.3.5)."""
    if samples > MAX_SAMPLES:
        raise ValueError(
            f"The packet would last {samples / 20:g} µs, and L-SIG can announce at most "
            f"{MAX_SAMPLES // 20} µs. Use a shorter PSDU or a higher MCS."
        )
    return 3 * ceil_div(samples - PREAMBLE_SAMPLES, 80) - 3
