"""The T-PRIME paper's simulated bursts and channels, with a switch for each of their shortcuts."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from ..core.labels import N_OR_AC, TPRIME_CLASSES
from .channel import delay_profile
from .units import IQ, SAMPLE_RATE, Rng, amplitude, noise
from .wifi import DsssMode, HeMode, LegacyMode, VhtMode, he_packet, legacy_packet, vht_packet
from .wifi.checks import check_choice
from .wifi.dsss import dsss_chips, dsss_packet
from .wifi.pulses import CHIP_RATE

PROTOCOLS = TPRIME_CLASSES[:4]
PAPER_CHANNELS = ("none", "tgn-b", "tgax-b", "rayleigh")

#: A channel's filter has this many taps on each side of its centre.
REACH = 12

#: In free space, across 3 m at 5.25 GHz.
PATH_LOSS_DB = float(20 * np.log10(4 * np.pi * 3 * 5.25e9 / 299_792_458))

_SCRAMBLER_SEED = 93
_WINDOW_NS = 100
_LOOP_BYTES = 125
_MAX_OFFSET_HZ = 100e3
_RAYLEIGH_NS, _RAYLEIGH_DB = 1.5, -3

Mode = DsssMode | LegacyMode | VhtMode | HeMode

# For each class, its settings as (mode, packets, bytes in a packet). The paper's 802.11n is VHT.
_SETTINGS: dict[str, tuple[tuple[Mode, int, int], ...]] = {
    "802.11ax": (
        (HeMode(3, ltf_size=4, guard_ns=3200, ldpc=True), 5, 1035),
        (HeMode(4, ltf_size=4, guard_ns=3200, ldpc=True), 6, 1035),
    ),
    "802.11b": ((DsssMode(5.5), 1, 1000),),
    N_OR_AC: ((VhtMode(3, short_guard=True), 5, 1024), (VhtMode(4), 6, 1024)),
    "802.11g": ((LegacyMode(18), 4, 1000), (LegacyMode(24), 4, 1000)),
}


@dataclass(frozen=True)
class Conditions:
    """The defaults are the paper's. Each comment says what False gives."""

    fixed_seed: bool = True  # a random scrambler seed for each packet
    looped_payload: bool = True  # fresh bits throughout, not the same 1000 again and again
    chip_rate_b: bool = True  # 802.11b shaped at 20 MS/s, not one sample for each chip
    aligned: bool = True  # windows that start anywhere in the burst
    no_offset: bool = True  # a carrier offset within 100 kHz for each draw
    path_loss: bool = True  # Model B channels of unit mean power


PAPER = Conditions()


def burst(
    label: str, index: int, seed: int | tuple[int, ...], conditions: Conditions = PAPER
) -> tuple[IQ, list[int]]:
    """Packets back to back at unit power, and where each starts.

    An even index takes the class's first setting, and an odd one its second.
    """
    mode, packets, length = _setting(label, index)
    rng = np.random.default_rng([*np.atleast_1d(seed), PROTOCOLS.index(label), index])
    fresh = rng.bytes(_LOOP_BYTES if conditions.looped_payload else packets * length)
    payloads = np.resize(np.frombuffer(fresh, np.uint8), (packets, length))
    iq = np.array([_packet(psdu.tobytes(), mode, conditions, rng) for psdu in payloads])
    return iq.ravel(), list(range(0, iq.size, iq.shape[1]))


def burst_samples(label: str, index: int, conditions: Conditions = PAPER) -> int:
    """The length of a burst, without building it."""
    mode, packets, length = _setting(label, index)
    samples = packets * mode.samples(length)
    if isinstance(mode, DsssMode) and conditions.chip_rate_b:
        return int(samples * CHIP_RATE / SAMPLE_RATE)
    return samples


def draw_taps(channel: str, count: int, rng: Rng, conditions: Conditions = PAPER) -> IQ:
    """Independent fading states, as filters (count, 2 * REACH + 1) with no delay at the centre."""
    check_choice("channel", channel, PAPER_CHANNELS)
    if channel == "none":
        return np.eye(1, 2 * REACH + 1, REACH, np.complex64).repeat(count, axis=0)
    if channel == "rayleigh":
        delays_ns, gains = np.array([_RAYLEIGH_NS]), np.array([amplitude(_RAYLEIGH_DB)])
    else:
        delays_ns, powers = delay_profile(channel, rng)
        gains = np.sqrt(powers) * amplitude(-PATH_LOSS_DB if conditions.path_loss else 0)
    fades = noise(count * len(gains), rng).reshape(count, len(gains)) * gains.astype(np.float32)
    return np.asarray(fades @ _delay_filters(tuple(delays_ns)))


def draw_offsets_hz(count: int, rng: Rng) -> NDArray[np.float64]:
    """Carrier offsets, for conditions that have them."""
    return rng.uniform(-_MAX_OFFSET_HZ, _MAX_OFFSET_HZ, count)


def _setting(label: str, index: int) -> tuple[Mode, int, int]:
    check_choice("label", label, PROTOCOLS)
    return _SETTINGS[label][index % len(_SETTINGS[label])]


def _packet(psdu: bytes, mode: Mode, conditions: Conditions, rng: Rng) -> IQ:
    if isinstance(mode, DsssMode):
        cells = None if conditions.fixed_seed else int(rng.integers(1, 127))
        build = dsss_chips if conditions.chip_rate_b else dsss_packet
        return build(psdu, mode, scrambler_seed=cells).ravel()
    seed = _SCRAMBLER_SEED if conditions.fixed_seed else int(rng.integers(1, 128))
    if isinstance(mode, HeMode):
        return he_packet(psdu, mode, scrambler_seed=seed, window_ns=_WINDOW_NS).ravel()
    if isinstance(mode, VhtMode):
        return vht_packet(psdu, mode, scrambler_seed=seed, window_ns=_WINDOW_NS).ravel()
    return legacy_packet(psdu, mode, scrambler_seed=seed, window_ns=_WINDOW_NS).ravel()


@cache
def _delay_filters(delays_ns: tuple[float, ...]) -> IQ:
    """A tapered sinc for each path. The taper leaves room for delays of up to two samples."""
    lags = np.arange(-REACH, REACH + 1) - np.array(delays_ns)[:, None] * 1e-9 * SAMPLE_RATE
    taper = np.cos(np.pi / 2 * np.clip(lags / (REACH - 2), -1, 1))
    return np.asarray(np.sinc(lags) * taper, np.complex64)
