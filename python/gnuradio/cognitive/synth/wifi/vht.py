"""802.11ac: the VHT single-user format at 20 MHz, BCC coded (clause 21)."""

from dataclasses import dataclass

import numpy as np

from ..units import IQ
from . import ht, legacy
from .bits import crc8, pack_fields
from .checks import check_choice
from .coding import MCS, N_SERVICE, N_TAIL, bcc_encode, ceil_div, encode_signal, scrambled_data
from .mac import pad_ampdu
from .ofdm import STREAM_SHIFTS, add_pilots, assemble, map_bits, to_field

TONES = ht.TONES
MAX_LENGTH = 1048575


@dataclass(frozen=True)
class VhtMode:
    """MCS 0 to 8; at 20 MHz, MCS 9 exists for neither one stream nor two (21.5)."""

    mcs: int = 0
    streams: int = 1
    short_guard: bool = False

    def __post_init__(self) -> None:
        check_choice("mcs", self.mcs, range(9))
        check_choice("streams", self.streams, (1, 2))

    @property
    def guard(self) -> int:
        """The guard interval of the data symbols, in samples."""
        return 8 if self.short_guard else 16

    @property
    def n_dbps(self) -> int:
        """Data bits per symbol."""
        return MCS[self.mcs].data_bits(TONES.n_sd * self.streams)

    def n_sym(self, length: int) -> int:
        """The number of data symbols for an A-MPDU of `length` bytes."""
        return ceil_div(N_SERVICE + 8 * length + N_TAIL, self.n_dbps)

    def samples(self, length: int) -> int:
        """The packet's duration at 20 MS/s."""
        preamble = legacy.PREAMBLE_SAMPLES + 80 * (4 + self.streams)
        return preamble + (64 + self.guard) * self.n_sym(length)


def vht_packet(
    psdu: bytes,
    mode: VhtMode,
    *,
    scrambler_seed: int = 93,
    window_ns: float = 0,
    uplink: bool = False,
    partial_aid: int = 0,
    txop_ps_not_allowed: bool = False,
) -> IQ:
    """A VHT single-user packet, as (streams, samples) at 20 MS/s.

    psdu: an A-MPDU; the EOF padding that fills the last symbol is added here. uplink: the packet
    goes to an access point, so its group ID is 0 and not 63.
    """
    check_choice("The PSDU length", len(psdu), range(1, MAX_LENGTH + 1))
    check_choice("partial_aid", partial_aid, range(512))
    l_sig = legacy.l_sig(legacy.spoofed_length(mode.samples(len(psdu))))
    n_sym = mode.n_sym(len(psdu))
    word = pack_fields(  # 21.3.8.3.3
        (0, 2),  # 20 MHz
        (1, 1),  # reserved
        (0, 1),  # no STBC
        (0 if uplink else 63, 6),
        (mode.streams - 1, 3),
        (partial_aid, 9),
        (txop_ps_not_allowed, 1),
        (1, 1),  # reserved
        (mode.short_guard, 1),
        (mode.short_guard and n_sym % 10 == 9, 1),  # L-SIG alone would suggest one more symbol
        (0, 2),  # BCC, so no extra LDPC symbol
        (mode.mcs, 4),
        (0, 1),  # not beamformed
        (1, 1),  # reserved
    )
    sig_a = map_bits(encode_signal(word | crc8(word, 34) << 34, 42), legacy.TONES)
    sig_a[:, 1] *= 1j

    sig_b_word = pack_fields((ceil_div(len(psdu), 4), 17), (0b111, 3))  # 21.3.8.3.6
    sig_b = map_bits(encode_signal(sig_b_word, 20), TONES)
    add_pilots(sig_b, TONES, legacy.PSI, z=3, rotate=True)

    mcs = MCS[mode.mcs]
    n_bits = n_sym * mode.n_dbps
    padded = pad_ampdu(psdu, (n_bits - N_SERVICE - N_TAIL) // 8)
    bits = scrambled_data(padded, n_bits, scrambler_seed, service=crc8(sig_b_word, 20) << 8)
    bits[-N_TAIL:] = 0
    data = map_bits(bcc_encode(bits, mcs.rate), TONES, mcs.n_bpscs, mode.streams)
    add_pilots(data, TONES, legacy.PSI, z=4, rotate=True)

    shifts = STREAM_SHIFTS[mode.streams]
    fields = [
        legacy.l_training(mode.streams),
        legacy.legacy_field(np.concatenate([l_sig, sig_a], axis=1), mode.streams),
        *ht.training(mode.streams, TONES.pilots),
        to_field(sig_b, TONES.n_st, shifts),
        to_field(data, TONES.n_st, shifts, mode.guard),
    ]
    return assemble(fields, window_ns)
