"""802.11b: Barker spreading at 1 and 2 Mb/s, and CCK at 5.5 and 11 Mb/s (clauses 15 and 16).

Phases are counted in quarter turns.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ..units import IQ, SAMPLE_RATE
from .bits import Bits, crc16, from_int, pack_fields
from .checks import check_choice
from .coding import ceil_div
from .ofdm import signs, unit_power
from .pulses import Pulse, RootRaisedCosine, shape_chips

RATES = (1, 2, 5.5, 11)
MAX_LENGTH = 4095

_DEFAULT_PULSE = RootRaisedCosine()
_TURNS = np.array([1, 1j, -1, -1j], np.complex64)
_BARKER = np.outer(_TURNS, signs("+-++-+++---"))  # by phase (15.4.4.4)

# SYNC and SFD with their width, and the scrambler's cells with Z1 as the highest bit (16.2.3).
_LONG_PREAMBLE = (0xF3A0 << 128 | (1 << 128) - 1, 144, 0b1101100)
_SHORT_PREAMBLE = (0x05CF << 56, 72, 0b0011011)
_HEADER_BITS = 48


@dataclass(frozen=True)
class DsssMode:
    """The data rate and preamble of an 802.11b packet."""

    rate_mbps: float = 1
    short_preamble: bool = False

    def __post_init__(self) -> None:
        check_choice("rate_mbps", self.rate_mbps, RATES)
        if self.short_preamble and self.rate_mbps == 1:
            raise ValueError(
                "The short preamble cannot carry 1 Mb/s. Use the long one, or a higher rate."
            )

    def samples(self, length: int) -> int:
        """The packet's duration at 20 MS/s, for a PSDU of `length` bytes."""
        preamble_us = 96 if self.short_preamble else 192
        return 20 * preamble_us + ceil_div(320 * length, round(2 * self.rate_mbps))


def dsss_packet(
    psdu: bytes,
    mode: DsssMode,
    *,
    pulse: Pulse = _DEFAULT_PULSE,
    sample_rate: float = SAMPLE_RATE,
    scrambler_seed: int | None = None,
    locked_clocks: bool = True,
) -> IQ:
    """An 802.11b packet, as (1, samples) at the given rate. See `dsss_chips` for the options."""
    chips = dsss_chips(psdu, mode, scrambler_seed=scrambler_seed, locked_clocks=locked_clocks)
    return unit_power(shape_chips(chips, pulse, sample_rate)[None])


def dsss_chips(
    psdu: bytes, mode: DsssMode, *, scrambler_seed: int | None = None, locked_clocks: bool = True
) -> IQ:
    """The chips of a packet, at 11 Mchip/s.

    scrambler_seed: clause 16 fixes it, which is the default; clause 15 allows any but all ones.
    locked_clocks: the SERVICE bit that says that carrier and chip clock share an oscillator.
    """
    check_choice("The PSDU length", len(psdu), range(1, MAX_LENGTH + 1))
    preamble, n_preamble, seed = _SHORT_PREAMBLE if mode.short_preamble else _LONG_PREAMBLE
    if scrambler_seed is not None:
        check_choice("scrambler_seed", scrambler_seed, range(1, 127))
        seed = int(scrambler_seed)
    n_plcp = n_preamble + _HEADER_BITS
    word = pack_fields(
        (preamble, n_preamble),
        (_header(len(psdu), mode.rate_mbps, locked_clocks), _HEADER_BITS),
        (int.from_bytes(psdu, "little"), 8 * len(psdu)),
    )
    bits = _scramble(word, n_plcp + 8 * len(psdu), seed)

    end_dbpsk = len(bits) if mode.rate_mbps == 1 else n_preamble if mode.short_preamble else n_plcp
    end_dqpsk = len(bits) if mode.rate_mbps <= 2 else n_plcp
    dibits = bits[end_dbpsk:end_dqpsk].reshape(-1, 2)
    phases = np.concatenate([2 * bits[:end_dbpsk], _dqpsk(dibits)]).cumsum(dtype=np.uint8) & 3
    chips: IQ = _BARKER.take(phases, axis=0).ravel()
    if mode.rate_mbps <= 2:
        return chips
    symbols = bits[n_plcp:].reshape(-1, 8 if mode.rate_mbps == 11 else 4)
    return np.concatenate([chips, _cck(symbols, phases[-1])])


def _header(length: int, rate_mbps: float, locked_clocks: bool) -> int:
    """SIGNAL, SERVICE, LENGTH and CRC (16.2.3.4 to 16.2.3.7)."""
    signal = round(10 * rate_mbps)
    length_us = ceil_div(80 * length, signal)
    extension = signal * length_us - 80 * length >= 80  # LENGTH alone suggests one more byte
    word = pack_fields((signal, 8), (locked_clocks << 2 | extension << 7, 8), (length_us, 16))
    return word | crc16(word, 32) << 32


def _scramble(word: int, width: int, seed: int) -> Bits:
    """Divide by G(z) = 1 + z^-4 + z^-7 (16.2.4).

    Over GF(2), G(z)^2 = G(z^2), so 1 / G(z) = G(z) G(z^2) G(z^4) ..., and the factors stop
    mattering once their delays pass the end of the packet.
    """
    word ^= seed ^ seed >> 3
    mask = (1 << width) - 1
    delay = 1
    while 4 * delay < width:
        word = (word ^ word << 4 * delay ^ word << 7 * delay) & mask
        delay *= 2
    return from_int(word, width)


def _dqpsk(symbols: Bits) -> Bits:
    """The phase step that the first two bits of each row ask for (15.4.4.5)."""
    steps: Bits = 3 * symbols[:, 0] ^ symbols[:, 1]
    return steps


def _cck(symbols: Bits, reference: int) -> IQ:
    """Spread rows of 4 or 8 bits, going on from the header's last phase (16.3.6.6)."""
    steps = _dqpsk(symbols)
    steps[1::2] += 2
    phi1 = (steps.cumsum(dtype=np.uint8) + reference) & 3
    labels = np.packbits(symbols, axis=1)[:, 0] & 63 | phi1 << 6
    chips: IQ = _cck_codewords(symbols.shape[1]).take(labels, axis=0).ravel()
    return chips


@cache
def _cck_codewords(bits_per_symbol: int) -> IQ:
    """The codewords, indexed by an octet that holds phi1 and then the bits from d2 on."""
    label = np.arange(256)[:, None]
    if bits_per_symbol == 8:
        phi2, phi3, phi4 = label >> 4 & 3, label >> 2 & 3, label & 3
    else:
        phi2, phi3, phi4 = 2 * (label >> 5 & 1) + 1, 0 * label, 2 * (label >> 4 & 1)
    chip = np.arange(8)
    phases = (label >> 6) + phi2 * (chip & 1 == 0) + phi3 * (chip & 2 == 0) + phi4 * (chip < 4)
    codewords: IQ = _TURNS[phases % 4] * signs("+++-++-+")
    return codewords
