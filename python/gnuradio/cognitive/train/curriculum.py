"""The mix of scenes that `wifi-stream` learns from."""

from dataclasses import replace

import numpy as np

from ..core.labels import CLASSES, UNKNOWN, WIFI
from ..synth.scene import Air
from ..synth.station import draw_offset
from ..synth.units import Rng, log_uniform

# Each purpose draws from its own stream of a seed, so no scene is both learnt and scored.
TRAINING, CALIBRATION, EVALUATION, LOOKS, NEIGHBOURS, POLISH, FRAMES, STAGES, COARSE = range(1, 10)

#: Under this SNR a burst teaches its class, which long looks build on, but is not to be reported.
FAINTEST_DB = -7

# Within one window, wide noise-like signals that never stop cannot be told from the noise floor.
_STEADY_KINDS = tuple(kind for kind in Air.kinds if kind not in ("noise_burst", "other_ofdm"))


def _snr_range(rng: Rng) -> tuple[float, float]:
    low, high = ((FAINTEST_DB, 2), (2, 25), (25, 60), (80, 110))[
        rng.choice(4, p=(0.45, 0.34, 0.16, 0.05))
    ]
    weakest = rng.uniform(low, high)
    return weakest, weakest + (0 if rng.random() < 0.45 else log_uniform(3, 45, rng))


def _labels(rng: Rng) -> tuple[str, ...]:
    draw = rng.random()
    if draw < 0.15:
        return (WIFI[rng.integers(len(WIFI))],)
    if draw < 0.30:
        return ("802.11g", "802.11n", "802.11ac", "802.11ax")
    return (UNKNOWN,) if draw < 0.38 else CLASSES


def _neighbour(air: Air, offset_hz: float, rng: Rng) -> Air:
    spread_db = rng.choice([4, 12], p=(0.7, 0.3))
    snr_db = max(air.snr_db[0] - 3 + rng.uniform(-1, 1) * spread_db, 0)
    steady = air.steady if rng.random() < 0.8 else not air.steady
    return replace(
        air,
        snr_db=(snr_db, snr_db + 3 * (not steady)),
        labels=_steady_labels(rng) if steady else WIFI,
        mean_gap=log_uniform(200, 12_000, rng),
        steady=steady,
        offset_hz=offset_hz,
    )


def _steady_labels(rng: Rng) -> tuple[str, ...]:
    return (WIFI[rng.choice(5, p=(0.16, 0.32, 0.15, 0.15, 0.22))],)


def _overlapping(air: Air, rng: Rng) -> Air:
    """Another network sends at the same time, or one on each side."""
    snr_db = rng.uniform(3, 40) if rng.random() < 0.5 else rng.uniform(12, 28)
    air = replace(air, snr_db=(snr_db, snr_db + 3), plain=rng.random() < 0.35, harsh=False)
    if rng.random() < 0.55:
        air = replace(air, steady=True, labels=_steady_labels(rng))
    offsets_hz = [draw_offset(rng) if rng.random() < 0.7 else rng.choice([-10e6, 10e6])]
    if rng.random() < 0.1:
        offsets_hz.append(-np.sign(offsets_hz[0]) * abs(draw_offset(rng)))
    overlap = tuple(_neighbour(air, hz, rng) for hz in offsets_hz if abs(hz) > 2e6)
    return replace(air, overlap=overlap, labels=air.labels if rng.random() < 0.9 else ())


def draw_air(rng: Rng) -> Air:
    air = Air(
        snr_db=_snr_range(rng),
        labels=_labels(rng),
        mean_gap=log_uniform(200, 12_000, rng),
        ideal=rng.random() < 0.15,
        harsh=rng.random() < 0.3,
        whole=False,
    )
    if rng.random() < 0.15:
        air = replace(air, channels=("none",))
    draw = rng.random()
    if draw < 0.22:
        return _overlapping(air, rng)
    if draw < 0.27:
        snr_db = rng.uniform(-12, 0)
        air = replace(air, snr_db=(snr_db, snr_db), plain=rng.random() < 0.6)
        return replace(air, steady=True, labels=_steady_labels(rng))
    if air.snr_db[0] > -2 and air.labels != (UNKNOWN,) and rng.random() < 0.12:
        air = replace(air, neighbours=int(rng.integers(1, 5)))
    draw = rng.random()
    if draw < 0.08:
        return replace(air, labels=())
    if draw < 0.14:
        return replace(air, labels=(), kinds=_STEADY_KINDS, steady_db=rng.uniform(2, 40))
    if draw < 0.18:  # Wi-Fi over a steady interferer
        steady_db = rng.uniform(2, 25)
        weakest = steady_db + rng.uniform(2, 20)
        return replace(
            air,
            labels=WIFI,
            kinds=_STEADY_KINDS,
            steady_db=steady_db,
            snr_db=(weakest, weakest + 10),
        )
    if draw < 0.44 and air.snr_db[0] > 0:  # a capture whose idle time was cut out
        return replace(air, packed=True, cut_share=rng.choice([0, 0.15, 0.4]))
    return air


def draw_polishing_air(rng: Rng) -> Air:
    """For the last third of training, with more of what is hardest: weak bursts on this channel."""
    if rng.random() < 0.6:
        air = draw_air(rng)
        if air.snr_db[0] >= FAINTEST_DB:
            return air
    snr_db = rng.uniform(FAINTEST_DB + 1, 1)
    mean_gap = log_uniform(500, 6000, rng)
    return Air((snr_db, snr_db), _labels(rng), mean_gap=mean_gap, stocked=True, whole=False)


def draw_neighbourly_air(rng: Rng) -> Air:
    """As `draw_air`, but always with a neighbour."""
    while True:
        air = draw_air(rng)
        share = (
            (1 if air.steady else 0.6) if air.overlap else 0.4 * bool(air.neighbours and air.labels)
        )
        if rng.random() < share:
            overlap = tuple(replace(network, stocked=True) for network in air.overlap)
            return replace(air, stocked=True, overlap=overlap)
