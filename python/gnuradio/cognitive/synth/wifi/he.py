"""802.11ax: the HE single-user format at 20 MHz, without DCM or STBC (clause 27)."""

from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..units import IQ
from . import ht, legacy
from .bits import Bits, crc8, pack_fields
from .checks import check_choice
from .coding import (
    MCS,
    N_SERVICE,
    N_TAIL,
    bcc_encode,
    ceil_div,
    encode_signal,
    scrambled_data,
    scrambler_sequence,
)
from .ldpc import Codewords, ldpc_encode, plan_codewords
from .mac import pad_ampdu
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

TONES = TonePlan(
    256, range(2, 123), (-116, -90, -48, -22, 22, 48, 90, 116), n_col=26, n_rot=58, d_tm=9
)
MAX_LENGTH = 6500631
FIRST_LDPC_ONLY_MCS = 10

# (HE-LTF size, guard in ns): the GI+LTF field of HE-SIG-A.
LTF_AND_GUARD = {(1, 800): 0, (2, 800): 1, (2, 1600): 2, (4, 3200): 3, (4, 800): 3}

# Nominal packet padding in µs: the packet extension in µs for a = 1 to 4 (27.3.13).
EXTENSIONS_US = {0: (0, 0, 0, 0), 8: (0, 0, 4, 8), 16: (4, 8, 12, 16)}

_SAMPLES_BEFORE_LTF = legacy.PREAMBLE_SAMPLES + 4 * 80  # RL-SIG, HE-SIG-A and HE-STF
_N_SD_SHORT = 60  # the data subcarriers in each of the last symbol's first three segments
_PSI = ("+++--+++",)  # 27.3.12.13
_EDGE_TONES = (-28, -27, 27, 28)  # of L-SIG and RL-SIG (27.3.11.5)
_EDGE_SIGNS = signs("---+")
_STF_SIGNS = "---+++-0++-++-+"  # every 16th subcarrier (27.3.11.9)

# Every fourth, every second and every subcarrier, centred on DC (27.3.11.10).
_LTF_SIGNS = {
    1: "-++-+-++++--+++---+--++--+--+-0-++++++-----+---+--+--+-+-----",
    2: (
        "---++-+----+-+--++-+++++-+-+--++-+----+-+++--+-----+---+++--+0"
        "+-++-++-++--+-++++-+-++--+-----+-++--++-+----+-+++--+-----+-+"
    ),
    4: (
        "--+-+-+++-+++--+-----++----++-+-++++-+--++-++++--+---++++-++-"
        "---+--++-+----+-+------++-----+--+++-+++-+-+-----+++---+-+++000"
        "-+-+-++-+++--+--+-+-+++-+++--+-----++------+-+----+-++--+----"
        "++-+++++++-++----+--++-+----+-+--++++--+++++-++---+---+-+-++"
    ),
}


class Layout(NamedTuple):
    """How an A-MPDU fills the data symbols (27.3.12.2, 27.3.12.5)."""

    n_sym: int
    a: int  # the pre-FEC padding factor: how many of the last symbol's four segments are coded
    n_pld: int  # bits into the encoder
    n_avbits: int  # bits out of it
    codewords: Codewords | None  # None for BCC


@dataclass(frozen=True)
class HeMode:
    """The modulation, coding and timing of an HE packet.

    ltf_size: 1, 2 or 4, for HE-LTF symbols of 3.2, 6.4 or 12.8 µs. ldpc: MCS 10 and 11 need it.
    padding_us: the receiver's nominal packet padding, which sets the packet extension.
    midamble_period: repeat the HE-LTFs after every 10 or 20 data symbols, or 0 for never.
    """

    mcs: int = 0
    streams: int = 1
    ltf_size: int = 2
    guard_ns: int = 800
    ldpc: bool = False
    padding_us: int = 0
    midamble_period: int = 0

    def __post_init__(self) -> None:
        check_choice("mcs", self.mcs, range(12))
        check_choice("streams", self.streams, (1, 2))
        check_choice("(ltf_size, guard_ns)", (self.ltf_size, self.guard_ns), LTF_AND_GUARD)
        check_choice("padding_us", self.padding_us, EXTENSIONS_US)
        check_choice("midamble_period", self.midamble_period, (0, 10, 20))
        if self.mcs >= FIRST_LDPC_ONLY_MCS and not self.ldpc:
            raise ValueError(f"MCS {self.mcs} has no BCC form. Use ldpc=True, or MCS 0 to 9.")

    @property
    def guard(self) -> int:
        """The guard interval of the HE-LTF and data symbols, in samples."""
        return self.guard_ns // 50

    def layout(self, length: int) -> Layout:
        """The symbols and padding for an A-MPDU of `length` bytes."""
        mcs = MCS[self.mcs]
        n_dbps = mcs.data_bits(TONES.n_sd * self.streams)
        n_dbps_short = mcs.data_bits(_N_SD_SHORT * self.streams)
        whole, excess = divmod(N_SERVICE + 8 * length + (0 if self.ldpc else N_TAIL), n_dbps)
        segments = 4 * whole + min(4, ceil_div(excess, n_dbps_short))
        n_pld = mcs.data_bits(self._subcarriers(segments))
        codewords = None
        if self.ldpc:
            codewords = plan_codewords(n_pld, self._subcarriers(segments) * mcs.n_bpscs, mcs.rate)
            segments += codewords.needs_more_room
        n_avbits = self._subcarriers(segments) * mcs.n_bpscs
        return Layout(ceil_div(segments, 4), (segments - 1) % 4 + 1, n_pld, n_avbits, codewords)

    def extension(self, layout: Layout) -> int:
        """The packet extension, in samples."""
        return 20 * EXTENSIONS_US[self.padding_us][layout.a - 1]

    def midambles(self, layout: Layout) -> range:
        """The data symbols that follow a midamble. The last one never does (27.3.12.16)."""
        period = self.midamble_period
        return range(period, layout.n_sym - 1, period) if period else range(0)

    def samples(self, length: int) -> int:
        """The packet's duration at 20 MS/s, with its extension."""
        layout = self.layout(length)
        n_ltf = self.streams * (1 + len(self.midambles(layout)))
        return (
            _SAMPLES_BEFORE_LTF
            + n_ltf * (64 * self.ltf_size + self.guard)
            + layout.n_sym * (256 + self.guard)
            + self.extension(layout)
        )

    def _subcarriers(self, segments: int) -> int:
        return self.streams * (segments // 4 * TONES.n_sd + segments % 4 * _N_SD_SHORT)


def he_packet(
    psdu: bytes,
    mode: HeMode,
    *,
    scrambler_seed: int = 93,
    window_ns: float = 0,
    uplink: bool = False,
    bss_color: int = 0,
    spatial_reuse: int = 0,
    txop: int = 127,
) -> IQ:
    """An HE single-user packet, as (streams, samples) at 20 MS/s.

    psdu: an A-MPDU; its EOF padding is added here. uplink, bss_color, spatial_reuse and txop are
    the HE-SIG-A fields of those names; a txop of 127 gives no duration.
    """
    check_choice("The PSDU length", len(psdu), range(1, MAX_LENGTH + 1))
    check_choice("bss_color", bss_color, range(64))
    check_choice("spatial_reuse", spatial_reuse, range(16))
    check_choice("txop", txop, range(128))
    layout = mode.layout(len(psdu))
    samples = mode.samples(len(psdu))
    symbol = 256 + mode.guard

    # A length of 1 modulo 3 marks the single-user format (27.3.11.5).
    l_sig = legacy.l_sig(legacy.spoofed_length(samples) - 2)
    l_sig[..., _EDGE_TONES] = _EDGE_SIGNS

    # DCM and STBC together apply neither, and select the 4x HE-LTF with the 0.8 µs guard.
    escape = (mode.ltf_size, mode.guard_ns) == (4, 800)
    word = pack_fields(  # 27.3.11.7.2
        (1, 1),  # not trigger based
        (1, 1),  # beam change: the legacy preamble has its own cyclic shifts
        (uplink, 1),
        (mode.mcs, 4),
        (escape, 1),  # DCM
        (bss_color, 6),
        (1, 1),  # reserved
        (spatial_reuse, 4),
        (0, 2),  # 20 MHz
        (LTF_AND_GUARD[mode.ltf_size, mode.guard_ns], 2),
        (mode.streams - 1, 2),
        (mode.midamble_period == 20, 1),
        (txop, 7),
        (mode.ldpc, 1),
        (layout.codewords is None or layout.codewords.needs_more_room, 1),  # extra LDPC segment
        (escape, 1),  # STBC
        (0, 1),  # not beamformed
        (layout.a % 4, 2),
        (mode.extension(layout) + -samples % 80 >= symbol, 1),  # PE disambiguity
        (1, 1),  # reserved
        (mode.midamble_period > 0, 1),  # Doppler
    )
    sig_a = map_bits(encode_signal(word | (crc8(word, 42) & 0xF) << 42, 46), ht.TONES)

    # The post-FEC padding and the packet extension may hold anything of the data's power and
    # spectrum. Here they are scrambler output, modulated like the data.
    n_bpscs = MCS[mode.mcs].n_bpscs
    n_sym = layout.n_sym + ceil_div(mode.extension(layout), symbol)
    n_filler = n_sym * TONES.n_sd * mode.streams * n_bpscs - layout.n_avbits
    coded = _encode(psdu, mode, layout, scrambler_seed)
    coded = np.concatenate([coded, scrambler_sequence(scrambler_seed, n_filler)])
    data = map_bits(coded, TONES, n_bpscs, mode.streams, mode.ldpc)
    add_pilots(data, TONES, _PSI, z=4, rotate=True)

    signals = np.concatenate([l_sig, l_sig, sig_a], axis=1)
    stf, ltf = _training(mode.streams, mode.ltf_size, mode.guard)
    fields = [
        legacy.l_training(mode.streams, ht.TONES.n_st),
        legacy.legacy_field(signals, mode.streams, ht.TONES.n_st),
        stf,
    ]
    for first, end in pairwise([0, *mode.midambles(layout), n_sym]):
        run = to_field(data[:, first:end], TONES.n_st, STREAM_SHIFTS[mode.streams], mode.guard)
        fields += [ltf, run]
    return assemble(fields, window_ns, samples)


def _encode(psdu: bytes, mode: HeMode, layout: Layout, scrambler_seed: int) -> Bits:
    rate = MCS[mode.mcs].rate
    padded = pad_ampdu(psdu, (layout.n_pld - N_SERVICE - (0 if mode.ldpc else N_TAIL)) // 8)
    bits = scrambled_data(padded, layout.n_pld, scrambler_seed)
    if layout.codewords is not None:
        return ldpc_encode(bits, layout.codewords, layout.n_avbits, rate)
    bits[-N_TAIL:] = 0
    return bcc_encode(bits, rate)


@cache
def _training(streams: int, ltf_size: int, guard: int) -> tuple[Field, Field]:
    """HE-STF and the HE-LTFs. Their sparse subcarriers fit a shorter transform."""
    stf = training_grid(64, range(-28, 29, 4), signs(_STF_SIGNS) * (1 + 1j) / np.sqrt(2))
    step = 4 // ltf_size
    edge = TONES.occupied[-1] // step
    ltf = training_grid(64 * ltf_size, range(-edge, edge + 1), signs(_LTF_SIGNS[ltf_size]))
    pilots = [k // step for k in TONES.pilots if k % step == 0]
    return (
        to_field(stf, 14, STREAM_SHIFTS[streams]),
        long_training(ltf, pilots, TONES.n_st / step, streams, guard),
    )
