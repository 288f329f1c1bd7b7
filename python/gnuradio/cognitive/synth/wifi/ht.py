"""802.11n: the HT mixed format at 20 MHz, BCC coded (clause 19)."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ..units import IQ
from . import legacy
from .bits import crc8, pack_fields
from .checks import check_choice
from .coding import MCS, N_SERVICE, N_TAIL, bcc_encode, ceil_div, encode_signal, scrambled_data
from .ofdm import (
    STREAM_SHIFTS,
    Field,
    TonePlan,
    add_pilots,
    assemble,
    long_training,
    map_bits,
    signs,
    to_field,
    training_grid,
)

TONES = TonePlan(64, range(1, 29), legacy.TONES.pilots, n_col=13, n_rot=11)
MAX_LENGTH = 65535

_LTF = training_grid(64, range(-28, 29), signs("++" + legacy.LTF_SIGNS + "--"))  # 19.3.9.4.6
_PSI = {1: legacy.PSI, 2: ("++--", "+--+")}  # by number of streams (19.3.11.10)


@dataclass(frozen=True)
class HtMode:
    """MCS 0 to 7 have one stream and MCS 8 to 15 two. The short guard lasts 400 ns."""

    mcs: int = 0
    short_guard: bool = False

    def __post_init__(self) -> None:
        check_choice("mcs", self.mcs, range(16))

    @property
    def streams(self) -> int:
        """The number of spatial streams, and of chains."""
        return self.mcs // 8 + 1

    @property
    def guard(self) -> int:
        """The guard interval of the data symbols, in samples."""
        return 8 if self.short_guard else 16

    @property
    def n_dbps(self) -> int:
        """Data bits per symbol."""
        return MCS[self.mcs % 8].data_bits(TONES.n_sd * self.streams)

    def n_sym(self, length: int) -> int:
        """The number of data symbols for a PSDU of `length` bytes."""
        return ceil_div(N_SERVICE + 8 * length + N_TAIL, self.n_dbps)

    def samples(self, length: int) -> int:
        """The packet's duration at 20 MS/s."""
        preamble = legacy.PREAMBLE_SAMPLES + 80 * (3 + self.streams)
        return preamble + (64 + self.guard) * self.n_sym(length)


def ht_packet(
    psdu: bytes,
    mode: HtMode,
    *,
    scrambler_seed: int = 93,
    window_ns: float = 0,
    aggregation: bool = False,
    smoothing: bool = True,
) -> IQ:
    """An HT mixed packet, as (streams, samples) at 20 MS/s.

    aggregation: announce that the PSDU is an A-MPDU. smoothing: HT-SIG's advice to the receiver.
    """
    check_choice("The PSDU length", len(psdu), range(1, MAX_LENGTH + 1))
    l_sig = legacy.l_sig(legacy.spoofed_length(mode.samples(len(psdu))))
    word = pack_fields(  # 19.3.9.4.3
        (mode.mcs, 7),
        (0, 1),  # 20 MHz
        (len(psdu), 16),
        (smoothing, 1),
        (1, 1),  # not sounding
        (1, 1),  # reserved
        (aggregation, 1),
        (0, 2),  # no STBC
        (0, 1),  # BCC
        (mode.short_guard, 1),
        (0, 2),  # no extension streams
    )
    ht_sig = 1j * map_bits(encode_signal(word | crc8(word, 34) << 34, 42), legacy.TONES)

    mcs = MCS[mode.mcs % 8]
    bits = scrambled_data(psdu, mode.n_sym(len(psdu)) * mode.n_dbps, scrambler_seed)
    bits[N_SERVICE + 8 * len(psdu) :][:N_TAIL] = 0
    data = map_bits(bcc_encode(bits, mcs.rate), TONES, mcs.n_bpscs, mode.streams)
    add_pilots(data, TONES, _PSI[mode.streams], z=3, rotate=True)

    fields = [
        legacy.l_training(mode.streams),
        legacy.legacy_field(np.concatenate([l_sig, ht_sig], axis=1), mode.streams),
        *training(mode.streams),
        to_field(data, TONES.n_st, STREAM_SHIFTS[mode.streams], mode.guard),
    ]
    return assemble(fields, window_ns)


@cache
def training(streams: int, common_pilots: tuple[int, ...] = ()) -> tuple[Field, Field]:
    """HT-STF and the HT-LTFs. With the pilots common to all streams they are those of VHT."""
    return (
        to_field(legacy.STF, 12, STREAM_SHIFTS[streams]),
        long_training(_LTF, common_pilots, TONES.n_st, streams),
    )
