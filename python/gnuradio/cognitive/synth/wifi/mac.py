"""MAC frames with their FCS, and A-MPDU aggregation (clause 9). Addresses are six bytes."""

import struct
import zlib
from collections.abc import Sequence
from functools import cache

from .bits import crc8
from .checks import check_choice

BROADCAST = b"\xff" * 6
DATA_OVERHEAD = 28  # header and FCS
QOS_DATA_OVERHEAD = 30
DELIMITER_BYTES = 4
MAX_MPDU = 11454

# The first octet of Frame Control: subtype and type (9.2.4.1.3).
_BEACON, _BLOCK_ACK, _RTS, _CTS, _ACK, _DATA = 0x80, 0x94, 0xB4, 0xC4, 0xD4, 0x08
_NO_BODY, _QOS = 0x40, 0x80  # subtype bits of a data frame
_TO_DS, _FROM_DS = 0x100, 0x200


def ack(receiver: bytes, duration_us: int = 0) -> bytes:
    """An Ack frame, 14 bytes."""
    return _frame(_ACK, duration_us, [receiver])


def cts(receiver: bytes, duration_us: int = 0) -> bytes:
    """A CTS frame, 14 bytes."""
    return _frame(_CTS, duration_us, [receiver])


def rts(receiver: bytes, transmitter: bytes, duration_us: int = 0) -> bytes:
    """An RTS frame, 20 bytes."""
    return _frame(_RTS, duration_us, [receiver, transmitter])


def block_ack(receiver: bytes, transmitter: bytes, sequence: int, bitmap: int) -> bytes:
    """A compressed BlockAck, 32 bytes. Bit i of the bitmap confirms frame sequence + i."""
    check_choice("bitmap", bitmap, range(1 << 64))
    body = struct.pack("<H", 0x0004) + _sequence_control(sequence) + struct.pack("<Q", bitmap)
    return _frame(_BLOCK_ACK, 0, [receiver, transmitter], body)


def data(
    body: bytes,
    station: bytes,
    bssid: bytes,
    *,
    uplink: bool = False,
    sequence: int = 0,
    duration_us: int = 44,
    qos: bool = False,
) -> bytes:
    """A data frame between a station and its access point; a null frame if the body is empty."""
    control = _DATA | (_QOS if qos else 0) | (0 if body else _NO_BODY)
    control |= _TO_DS if uplink else _FROM_DS
    addresses = [bssid, station, bssid] if uplink else [station, bssid, bssid]
    rest = _sequence_control(sequence) + (b"\0\0" if qos else b"") + body
    return _frame(control, duration_us, addresses, rest)


def beacon(
    bssid: bytes,
    ssid: bytes,
    *,
    channel: int = 1,
    timestamp_us: int = 0,
    sequence: int = 0,
    elements: bytes = b"",
) -> bytes:
    """A beacon of 57 bytes plus the SSID and any further elements (9.3.3.2)."""
    check_choice("The SSID length", len(ssid), range(33))
    check_choice("channel", channel, range(1, 234))
    body = (
        struct.pack("<QHH", timestamp_us % (1 << 64), 100, 0x0401)  # every 100 TU; ESS, short slot
        + element(0, ssid)
        + element(1, bytes([0x82, 0x84, 0x8B, 0x96]))  # basic rates of 1 to 11 Mb/s
        + element(3, bytes([channel]))
        + element(5, bytes([0, 1, 0, 0]))  # a TIM with no traffic waiting
    )
    return _frame(
        _BEACON, 0, [BROADCAST, bssid, bssid], _sequence_control(sequence) + body + elements
    )


def element(identifier: int, content: bytes) -> bytes:
    """An element of a management frame (9.4.2.1)."""
    check_choice("The element length", len(content), range(256))
    return bytes([identifier, len(content)]) + content


def ampdu(mpdus: Sequence[bytes], *, vht: bool = False) -> bytes:
    """Aggregate frames (9.7.1). The last subframe is left unpadded.

    vht: for a VHT or HE packet, where frames may be longer and a lone one is marked EOF.
    """
    if not mpdus:
        raise ValueError("An A-MPDU cannot be empty. Pass at least one frame.")
    parts = []
    for mpdu in mpdus:
        check_choice("The MPDU length", len(mpdu), range(1, (MAX_MPDU if vht else 4095) + 1))
        parts += [_delimiter(len(mpdu), vht and len(mpdus) == 1), mpdu, bytes(-len(mpdu) % 4)]
    return b"".join(parts[:-1])


def pad_ampdu(aggregate: bytes, length: int) -> bytes:
    """Fill a VHT or HE A-MPDU to `length` bytes with EOF padding (10.12.6).

    The last one to three octets may hold anything; here they are the start of one more delimiter.
    """
    aligned = aggregate + bytes(-len(aggregate) % 4)
    return (aligned + _delimiter(0, True) * ((length - len(aligned)) // 4 + 1))[:length]


@cache
def _delimiter(length: int, eof: bool) -> bytes:
    word = eof | length >> 12 << 2 | (length & 0xFFF) << 4
    return struct.pack("<HBB", word, crc8(word, 16), 0x4E)


def _sequence_control(sequence: int) -> bytes:
    return struct.pack("<H", sequence % 4096 << 4)


def _frame(control: int, duration_us: int, addresses: Sequence[bytes], rest: bytes = b"") -> bytes:
    check_choice("duration_us", duration_us, range(32768))
    for address in addresses:
        if len(address) != 6:
            raise ValueError(f"The address {address!r} has {len(address)} bytes. Use six.")
    frame = struct.pack("<HH", control, duration_us) + b"".join(addresses) + rest
    return frame + struct.pack("<I", zlib.crc32(frame))
