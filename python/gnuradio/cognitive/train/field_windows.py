"""Labelled windows under the field protocol, for the networks that judge one window at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..core.labels import NOISE, TPRIME_CLASSES, UNKNOWN, merged
from ..core.native import dsp
from ..synth import field
from ..synth.channel import CHANNELS
from ..synth.scene import Burst, drop_out, make_scene
from ..synth.units import IQ, Rng, log_uniform
from .curriculum import TRAINING

#: Windows (n, samples), and for each a row with a one under every class that it holds.
Examples = tuple[IQ, NDArray[np.float32]]

_SHORTEST = 160  # a window with fewer samples of signal is noise


def classes_row(labels: Sequence[str]) -> NDArray[np.float32]:
    return np.isin(TPRIME_CLASSES, labels).astype(np.float32)


def _main_label(bursts: Sequence[Burst], start: int, end: int) -> str:
    airtime = {NOISE: min(_SHORTEST, (end - start) // 2)}
    for burst in bursts:
        shared = min(burst.start + burst.count, end) - max(burst.start, start)
        airtime[merged(burst.label)] = airtime.get(merged(burst.label), 0) + max(shared, 0)
    return max(airtime, key=airtime.__getitem__)


def _single(samples: int, weakest_db: float, rng: Rng) -> tuple[IQ, list[Burst]]:
    """Steady traffic, half of it through an impaired receiver; at times, traffic with pauses."""
    label = TPRIME_CLASSES[rng.choice(5, p=(0.2, 0.11, 0.26, 0.24, 0.19))]
    snr_db = rng.uniform(weakest_db, 15) if rng.random() < 0.65 else log_uniform(15, 80, rng)
    air = field.steady_air(label, snr_db, plain=rng.random() < 0.5)
    if snr_db > 5 and rng.random() < 0.2:
        air = replace(air, steady=False, mean_gap=log_uniform(300, 8000, rng))
    if label == NOISE and rng.random() < 0.2:  # the paper has no class for other signals
        air = replace(air, labels=(UNKNOWN,), steady=False)
    iq, bursts = make_scene(samples, air, rng)
    if rng.random() < 0.05:
        bursts = drop_out(iq, bursts, rng)
    return iq, [burst for burst in bursts if burst.label != UNKNOWN]


def _examples(window: int, overlap: bool, rng: Rng) -> Iterator[tuple[IQ, NDArray[np.float32]]]:
    samples = max(2 * window, 8192)
    while True:
        pair = None
        if overlap and rng.random() < 0.8:
            pair = field.PAIRS[rng.choice(6, p=(0.24, 0.11, 0.13, 0.13, 0.19, 0.2))]
            setting = list(field.SETTINGS.values())[rng.choice(4, p=(0.36, 0.24, 0.2, 0.2))]
            channels = field.INDOOR if rng.random() < 0.5 else CHANNELS
            snr_db = rng.uniform(15, 35)
            iq, _ = field.overlap_scene(samples, pair, setting, snr_db, rng, channels, stocked=True)
        else:
            iq, bursts = _single(samples, 0 if overlap else -12, rng)
        for start in rng.integers(samples - window + 1, size=min(2 * samples // window, 32)):
            labels = pair or [_main_label(bursts, start, start + window)]
            yield iq[start : start + window], classes_row(labels)


def _looped(window: int, rng: Rng) -> Iterator[tuple[IQ, NDArray[np.float32]]]:
    settings = list(field.SETTINGS.values())
    while True:
        labels: Sequence[str] = field.PAIRS[rng.integers(len(field.PAIRS))]
        setting = settings[rng.choice(4, p=(0.35, 0.35, 0.15, 0.15))]
        if rng.random() < 0.2:
            labels, setting = [TPRIME_CLASSES[rng.integers(5)]], settings[0]
        iq = field.looped_scene(3 * window // 2, labels, setting, rng.uniform(15, 35), rng)
        yield from ((part, classes_row(labels)) for part in (iq[:window], iq[-window:]))


def make_shard(
    seed: int,
    index: int,
    count: int,
    window: int,
    overlap: str | None = None,
    stream: int = TRAINING,
) -> Examples:
    """Normalised windows. The same arguments give the same.

    overlap: most hold two protocols, in "field" traffic or in that of the "paper".
    """
    rng = np.random.default_rng([seed, stream, index])
    examples = _looped(window, rng) if overlap == "paper" else _examples(window, bool(overlap), rng)
    iq, classes = map(np.array, zip(*(next(examples) for _ in range(count)), strict=True))
    dsp.Normalizer(True).apply(iq, window)
    return iq, classes
