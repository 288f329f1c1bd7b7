"""The mix of scenes that `wifi-stream` learns from."""

from dataclasses import replace

from ..core.labels import CLASSES, UNKNOWN, WIFI
from ..synth.scene import Air
from ..synth.units import Rng, log_uniform

# Each purpose draws from its own stream of a seed, so no scene is both learnt and scored.
TRAINING, CALIBRATION, EVALUATION = 1, 2, 3

# Within one window, wide noise-like signals that never stop cannot be told from the noise floor.
_STEADY_KINDS = tuple(kind for kind in Air.kinds if kind not in ("noise_burst", "other_ofdm"))


def _snr_range(rng: Rng) -> tuple[float, float]:
    low, high = ((-7, 2), (2, 25), (25, 60), (80, 110))[rng.choice(4, p=(0.45, 0.34, 0.16, 0.05))]
    weakest = rng.uniform(low, high)
    return weakest, weakest + (0 if rng.random() < 0.45 else log_uniform(3, 45, rng))


def _labels(rng: Rng) -> tuple[str, ...]:
    draw = rng.random()
    if draw < 0.15:
        return (WIFI[rng.integers(len(WIFI))],)
    if draw < 0.30:
        return ("802.11g", "802.11n", "802.11ac", "802.11ax")
    return (UNKNOWN,) if draw < 0.38 else CLASSES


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
    if air.snr_db[0] > 2 and air.labels != (UNKNOWN,) and rng.random() < 0.12:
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
