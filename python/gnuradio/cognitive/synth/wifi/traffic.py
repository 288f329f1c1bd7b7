"""Random packets, as varied as those of real stations.

Each function returns complex64 (chains, samples) at 20 MS/s, with unit mean power summed over
the chains.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Protocol, TypeVar

import numpy as np

from ...core.labels import WIFI
from ..units import IQ
from . import dsss, he, ht, legacy, mac, vht
from .checks import check_choice
from .coding import ceil_div
from .pulses import FilteredRectangle, Gaussian, Pulse, RaisedCosine, RootRaisedCosine

CONTROL_KINDS = ("ack", "cts", "rts", "block_ack")

_TWO_STREAM_SHARE = 0.3
_MIDAMBLE_SHARE = 0.1
_WINDOWS_NS = (0, 0, 100, 100, 100, 200, 300)
_ROLLOFFS = (0.25, 0.35, 0.5, 0.65, 0.8, 1.0)

# All of these meet the spectral mask (16.3.7.4).
_PULSE_FAMILIES: tuple[Sequence[Pulse], ...] = (
    [RootRaisedCosine(rolloff) for rolloff in _ROLLOFFS],
    [RaisedCosine(rolloff) for rolloff in _ROLLOFFS],
    [Gaussian(bt) for bt in (0.35, 0.4, 0.45, 0.5)],
    [FilteredRectangle(cutoff, order) for cutoff in (0.5, 0.6, 0.7, 0.75) for order in (4, 5, 7)],
)

# A rate is listed as often as it should be drawn.
_CONTROL_RATES_B = (1, 1, 1, 1, 2, 2, 2, 5.5, 11, 11)
_CONTROL_RATES_G = (6,) * 8 + (12,) * 5 + (24,) * 12 + (9, 18, 36, 48, 54)
_BEACON_RATES_B = (1,) * 16 + (2, 5.5, 11, 11)
_BEACON_RATES_G = (6,) * 16 + (12, 12, 18, 24)

_SHORTEST_AMPDU = mac.DELIMITER_BYTES + mac.QOS_DATA_OVERHEAD
_LONGEST_LONE_HT_FRAME = 3839
_BLOCK_ACK_WINDOW = 64
_MAX_BYTES_PER_SAMPLE = 2  # HE at MCS 11 with two streams carries 1.8


class _Mode(Protocol):
    def samples(self, length: int) -> int: ...


_M = TypeVar("_M", bound=_Mode)
_T = TypeVar("_T")


def data_packet(label: str, samples: int, rng: np.random.Generator) -> IQ:
    """A data packet that lasts as nearly `samples` as its format allows.

    The rate is drawn from those that can reach that duration, so the shortest packets are fast
    ones and the longest are slow. The same holds for the 802.11b preamble. Streams, guard, LTF
    size, midambles and packet padding are drawn whatever the duration.
    """
    check_choice("label", label, WIFI)
    builders = (_dsss_data, _legacy_data, _ht_data, _vht_data, _he_data)
    return builders[WIFI.index(label)](max(0, int(samples)), rng)


def control_packet(label: str, rng: np.random.Generator, kind: str = "ack") -> IQ:
    """An 802.11b or 802.11g control frame, mostly at a basic rate."""
    check_choice("label", label, WIFI[:2])
    check_choice("kind", kind, CONTROL_KINDS)
    receiver, transmitter = _addresses(rng)
    if kind == "ack":
        frame = mac.ack(receiver)
    elif kind == "cts":
        frame = mac.cts(receiver, _below(5000, rng))
    elif kind == "rts":
        frame = mac.rts(receiver, transmitter, _below(5000, rng))
    else:
        bitmap = (2 << _below(_BLOCK_ACK_WINDOW, rng)) - 1
        frame = mac.block_ack(receiver, transmitter, _below(4096, rng), bitmap)
    if label == "802.11b":
        return _send_dsss(frame, _dsss_mode(_pick(_CONTROL_RATES_B, rng), 0.4, rng), rng)
    return _send_legacy(frame, legacy.LegacyMode(_pick(_CONTROL_RATES_G, rng)), rng)


def beacon_packet(label: str, rng: np.random.Generator) -> IQ:
    """An 802.11b or 802.11g beacon of 60 to 350 bytes, mostly at the lowest rate."""
    check_choice("label", label, WIFI[:2])
    ssid = bytes(ord("a") + byte % 26 for byte in _random_bytes(3 + _below(17, rng), rng))
    vendor = [mac.element(221, _payload(4 + _below(40, rng), rng)) for _ in range(_below(7, rng))]
    frame = mac.beacon(
        _addresses(rng)[0],
        ssid,
        channel=1 + _below(13, rng),
        timestamp_us=_below(1 << 40, rng),
        sequence=_below(4096, rng),
        elements=b"".join(vendor),
    )
    if label == "802.11b":
        return _send_dsss(frame, _dsss_mode(_pick(_BEACON_RATES_B, rng), 0.2, rng), rng)
    return _send_legacy(frame, legacy.LegacyMode(_pick(_BEACON_RATES_G, rng)), rng)


def _dsss_data(samples: int, rng: np.random.Generator) -> IQ:
    choices = [(rate, False) for rate in dsss.RATES] + [(rate, True) for rate in dsss.RATES[1:]]
    modes = (dsss.DsssMode(*choice) for choice in _shuffled(choices, rng))
    mode, length = _fit(modes, samples, mac.DATA_OVERHEAD, dsss.MAX_LENGTH, rng)
    return _send_dsss(_lone_frame(length, rng), mode, rng)


def _legacy_data(samples: int, rng: np.random.Generator) -> IQ:
    modes = map(legacy.LegacyMode, _shuffled(legacy.RATES, rng))
    mode, length = _fit(modes, samples, mac.DATA_OVERHEAD, legacy.MAX_LENGTH, rng)
    return _send_legacy(_lone_frame(length, rng), mode, rng)


def _ht_data(samples: int, rng: np.random.Generator) -> IQ:
    first, short_guard = 8 * (_streams(rng) - 1), rng.random() < 0.5
    modes = (ht.HtMode(first + mcs, short_guard) for mcs in _shuffled(range(8), rng))
    mode, length = _fit(modes, samples, mac.DATA_OVERHEAD, ht.MAX_LENGTH, rng, legacy.MAX_SAMPLES)
    aggregate = length > _LONGEST_LONE_HT_FRAME or (
        length >= _SHORTEST_AMPDU and rng.random() < 0.5
    )
    return ht.ht_packet(
        mac.ampdu(_subframes(length, rng)) if aggregate else _lone_frame(length, rng),
        mode,
        scrambler_seed=1 + _below(127, rng),
        window_ns=_pick(_WINDOWS_NS, rng),
        aggregation=aggregate,
        smoothing=rng.random() < 0.7,
    )


def _vht_data(samples: int, rng: np.random.Generator) -> IQ:
    streams, short_guard = _streams(rng), rng.random() < 0.5
    modes = (vht.VhtMode(mcs, streams, short_guard) for mcs in _shuffled(range(9), rng))
    mode, length = _fit(modes, samples, _SHORTEST_AMPDU, vht.MAX_LENGTH, rng, legacy.MAX_SAMPLES)
    uplink = rng.random() < 0.5
    return vht.vht_packet(
        mac.ampdu(_subframes(length, rng, uplink), vht=True),
        mode,
        scrambler_seed=1 + _below(127, rng),
        window_ns=_pick(_WINDOWS_NS, rng),
        uplink=uplink,
        partial_aid=_below(512, rng),
        txop_ps_not_allowed=uplink or rng.random() < 0.5,
    )


def _he_data(samples: int, rng: np.random.Generator) -> IQ:
    ltf_size, guard_ns = _pick(list(he.LTF_AND_GUARD), rng)
    drawn = he.HeMode(
        streams=_streams(rng),
        ltf_size=ltf_size,
        guard_ns=guard_ns,
        ldpc=rng.random() < 0.5,
        padding_us=_pick(list(he.EXTENSIONS_US), rng),
        midamble_period=_pick((10, 20), rng) if rng.random() < _MIDAMBLE_SHARE else 0,
    )
    modes = (
        replace(drawn, mcs=mcs, ldpc=drawn.ldpc or mcs >= he.FIRST_LDPC_ONLY_MCS)
        for mcs in _shuffled(range(12), rng)
    )
    mode, length = _fit(modes, samples, _SHORTEST_AMPDU, he.MAX_LENGTH, rng, legacy.MAX_SAMPLES)
    uplink = rng.random() < 0.5
    return he.he_packet(
        mac.ampdu(_subframes(length, rng, uplink), vht=True),
        mode,
        scrambler_seed=1 + _below(127, rng),
        window_ns=_pick(_WINDOWS_NS, rng),
        uplink=uplink,
        bss_color=1 + _below(63, rng),
        spatial_reuse=_pick((0, 15), rng),
        txop=_below(128, rng),
    )


def _fit(
    modes: Iterable[_M],
    samples: int,
    shortest: int,
    longest: int,
    rng: np.random.Generator,
    max_samples: int | None = None,
) -> tuple[_M, int]:
    """Take the first mode that reaches a duration, or else the nearest, and a length for it."""
    if max_samples is not None:
        samples = min(samples, max_samples)
    misses = []
    for mode in modes:
        miss = max(0, mode.samples(shortest) - samples, samples - mode.samples(longest))
        misses.append((miss, mode))
        if not miss:
            break
    mode = min(misses, key=lambda entry: entry[0])[1]

    enough = _MAX_BYTES_PER_SAMPLE * max(samples, mode.samples(shortest))
    lengths = range(shortest, min(longest, enough) + 1)
    edge = bisect_right(lengths, samples, key=mode.samples)
    under, over = (
        mode.samples(lengths[i]) for i in (max(edge - 1, 0), min(edge, len(lengths) - 1))
    )
    over_is_legal = max_samples is None or over <= max_samples
    if edge == 0 or (over > samples and over - samples < samples - under and over_is_legal):
        equals = lengths[edge : bisect_right(lengths, over, lo=edge, key=mode.samples)]
    else:
        equals = lengths[bisect_left(lengths, under, hi=edge, key=mode.samples) : edge]
    return mode, _pick(equals, rng)


def _dsss_mode(rate_mbps: float, short_share: float, rng: np.random.Generator) -> dsss.DsssMode:
    return dsss.DsssMode(rate_mbps, rate_mbps > 1 and rng.random() < short_share)


def _send_dsss(psdu: bytes, mode: dsss.DsssMode, rng: np.random.Generator) -> IQ:
    seed_is_free = mode.rate_mbps <= 2 and not mode.short_preamble  # clause 15 covers these
    return dsss.dsss_packet(
        psdu,
        mode,
        pulse=_pick(_pick(_PULSE_FAMILIES, rng), rng),
        scrambler_seed=1 + _below(126, rng) if seed_is_free and rng.random() < 0.5 else None,
        locked_clocks=rng.random() < 0.7,
    )


def _send_legacy(psdu: bytes, mode: legacy.LegacyMode, rng: np.random.Generator) -> IQ:
    return legacy.legacy_packet(
        psdu, mode, scrambler_seed=1 + _below(127, rng), window_ns=_pick(_WINDOWS_NS, rng)
    )


def _lone_frame(length: int, rng: np.random.Generator) -> bytes:
    qos = length >= mac.QOS_DATA_OVERHEAD and rng.random() < 0.7
    body = _payload(length - (mac.QOS_DATA_OVERHEAD if qos else mac.DATA_OVERHEAD), rng)
    station, bssid = _addresses(rng)
    uplink = rng.random() < 0.5
    return mac.data(body, station, bssid, uplink=uplink, sequence=_below(4096, rng), qos=qos)


def _subframes(length: int, rng: np.random.Generator, uplink: bool = False) -> list[bytes]:
    """Frames of about equal size that make an A-MPDU of exactly `length` bytes."""
    count = min(_BLOCK_ACK_WINDOW, ceil_div(length, _pick((256, 1544, 1544, 3000), rng)))
    size = length // count // 4 * 4 - _SHORTEST_AMPDU
    payload = _payload(length - count * _SHORTEST_AMPDU, rng)
    bodies = [payload[i * size : (i + 1) * size] for i in range(count - 1)]
    bodies.append(payload[(count - 1) * size :])
    station, bssid = _addresses(rng)
    return [
        mac.data(body, station, bssid, uplink=uplink, sequence=sequence, qos=True)
        for sequence, body in enumerate(bodies, _below(4096, rng))
    ]


def _payload(length: int, rng: np.random.Generator) -> bytes:
    """Random bytes, as if encrypted, or at times the runs of zeros that test traffic has."""
    style = rng.random()
    if style < 0.1:
        return bytes(length)
    payload = _random_bytes(length, rng)
    if style < 0.25:
        start, end = sorted((_below(length + 1, rng), _below(length + 1, rng)))
        return payload[:start] + bytes(end - start) + payload[end:]
    return payload


def _addresses(rng: np.random.Generator) -> tuple[bytes, bytes]:
    """Two unicast addresses."""
    octets = bytearray(_random_bytes(12, rng))
    octets[0] &= 0xFE
    octets[6] &= 0xFE
    return bytes(octets[:6]), bytes(octets[6:])


def _streams(rng: np.random.Generator) -> int:
    return 2 if rng.random() < _TWO_STREAM_SHARE else 1


def _shuffled(items: Iterable[_T], rng: np.random.Generator) -> Iterator[_T]:
    left = list(items)
    while left:
        yield left.pop(_below(len(left), rng))


def _pick(items: Sequence[_T], rng: np.random.Generator) -> _T:
    return items[_below(len(items), rng)]


def _below(limit: int, rng: np.random.Generator) -> int:
    """A whole number from 0 to limit - 1, several times faster than `rng.integers`."""
    return int(rng.random() * limit)


def _random_bytes(length: int, rng: np.random.Generator) -> bytes:
    words = rng.integers(1 << 64, size=ceil_div(length, 8), dtype=np.uint64)
    return words.astype("<u8", copy=False).tobytes()[:length]
