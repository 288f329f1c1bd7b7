"""Bit strings in transmit order, one bit to a byte, and the CRCs that protect PHY headers."""

import numpy as np
from numpy.typing import NDArray

Bits = NDArray[np.uint8]


def from_bytes(data: bytes) -> Bits:
    """Unpack octets, least significant bit first."""
    return np.unpackbits(np.frombuffer(data, np.uint8), bitorder="little")


def from_int(word: int, width: int) -> Bits:
    """Unpack the `width` bits of a word, least significant first."""
    return from_bytes(word.to_bytes(-(-width // 8), "little"))[:width]


def pack_fields(*fields: tuple[int, int]) -> int:
    """Join (value, width) fields into one word, the first field in the lowest bits."""
    word = 0
    for value, width in reversed(fields):
        word = word << width | int(value)
    return word


def crc8(word: int, width: int) -> int:
    """The CRC of HT-SIG and its successors (19.3.9.4.4): x^8 + x^2 + x + 1.

    Both the word and the result are sent least significant bit first.
    """
    return _crc(word, width, 0xE0, 0xFF)


def crc16(word: int, width: int) -> int:
    """The CRC of the DSSS header (15.3.3.7): x^16 + x^12 + x^5 + 1, in the order of `crc8`."""
    return _crc(word, width, 0x8408, 0xFFFF)


def _crc(word: int, width: int, reflected_polynomial: int, ones: int) -> int:
    register = word ^ ones
    for _ in range(width):
        register = register >> 1 ^ (reflected_polynomial if register & 1 else 0)
    return register ^ ones
