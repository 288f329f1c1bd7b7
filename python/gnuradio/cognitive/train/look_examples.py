"""Looks of every length as sums of evidence, with what each should be called."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..core.classify import model_windows
from ..core.labels import CLASSES, NOISE, TPRIME_CLASSES
from ..core.look_judge import run_of
from ..core.model import Model
from ..nets.looks import BINS
from ..nets.preamble import TOKEN
from ..nets.wifi_stream import OFFSETS_HZ
from ..synth.field import steady_air
from ..synth.scene import Air, Burst, make_scene, noiseless
from ..synth.units import IQ, SAMPLE_RATE, Rng, amplitude, log_uniform, noise
from .curriculum import LOOKS, draw_air, draw_neighbourly_air
from .examples import offset_step
from .feed import Shard

_LOOPED = 40_000  # samples of traffic that a long, weak scene repeats under fresh noise

_load = lru_cache(1)(Model)


def _faintest_db(samples: int) -> float:
    """Under this, a look of that length holds nothing that tells a signal from noise."""
    return float(-11 - 5 * np.log10(min(samples, 500_000) / 8192))


def _steady(snr_db: float, plain: bool, rng: Rng) -> Air:
    label = TPRIME_CLASSES[rng.choice(5, p=(0.19, 0.1, 0.27, 0.24, 0.2))]
    return replace(steady_air(label, snr_db, plain=plain), stocked=True)


def _scenes(rng: Rng) -> Iterator[tuple[IQ, list[Burst]]]:
    while True:
        draw = rng.random()
        if draw < 0.07:
            air = draw_neighbourly_air(rng)
            alone = replace(air, labels=()) if air.overlap and rng.random() < 0.7 else air
            yield make_scene(round(log_uniform(10_000, 60_000, rng)), alone, rng)
        elif draw < 0.27:
            yield make_scene(
                round(log_uniform(10_000, 100_000, rng)), replace(draw_air(rng), stocked=True), rng
            )
        elif draw < 0.55:
            samples = round(log_uniform(3000, 120_000 if draw < 0.545 else 1_000_000, rng))
            snr_db = _faintest_db(samples) + log_uniform(3, 50, rng)
            yield make_scene(samples, _steady(snr_db, False, rng), rng)
        else:
            clean, bursts = noiseless(_LOOPED, _steady(0, True, rng), rng)
            for low, high in ((2000, 12_000), (5000, 20_000), (20_000, 140_000), (70_000, 100_000)):
                samples = round(log_uniform(low, high, rng) * (8 if rng.random() < 0.02 else 1))
                snr_db = _faintest_db(samples) + log_uniform(3, 25, rng) - 3
                iq = np.resize(np.roll(clean, rng.integers(_LOOPED)), samples)
                whole = [replace(b, start=0, count=samples, snr_db=snr_db) for b in bursts[:1]]
                yield iq * np.float32(amplitude(snr_db)) + noise(samples, rng), whole


def _main_burst(bursts: Sequence[Burst], start: int, end: int) -> Burst | None:
    """One of the signal with the most airtime, on this channel if it has any."""
    for own in (True, False):
        airtime, example = Counter[tuple[str, int]](), {}
        for burst in bursts:
            shared = min(burst.start + burst.count, end) - max(burst.start, start)
            if shared > 0 and (offset_step(burst) == 0) == own:
                key = burst.label, offset_step(burst)
                airtime[key] += shared
                example[key] = burst
        if airtime.total() >= 160:
            return example[airtime.most_common(1)[0][0]]
    return None


def evidence_of(iq: IQ, model: Model) -> NDArray[np.float32]:
    """(tokens, values) for a whole signal."""
    batches = model_windows([iq], SAMPLE_RATE, model.contract, 8)
    rows = np.concatenate([model.gather(batch.iq) for batch in batches])
    return run_of(rows, model.contract, TOKEN)[: round(len(iq) / TOKEN)]


def mirror(sums: NDArray[np.float32], which: NDArray[np.bool_]) -> None:
    """Turn some looks' spectra over, in place. A mirrored channel is as likely as the original."""
    sums[which, 2 : 1 + BINS] = sums[which, 2 : 1 + BINS][:, ::-1]


def _looks(model: Model, rng: Rng) -> Iterator[tuple[NDArray[np.float32], int, int]]:
    for iq, bursts in _scenes(rng):
        evidence = evidence_of(iq, model)
        lengths = [
            log_uniform(3, len(evidence), rng) for _ in range(len(evidence).bit_length() - 3)
        ]
        for tokens in map(round, [len(evidence), len(evidence), *lengths]):
            first = int(rng.integers(len(evidence) - tokens + 1))
            burst = _main_burst(bursts, first * TOKEN, (first + tokens) * TOKEN)
            if burst and burst.snr_db < _faintest_db(tokens * TOKEN):
                continue
            sums, step = evidence[first : first + tokens].sum(0), offset_step(burst) if burst else 0
            if not any(map(offset_step, bursts)) and rng.random() < 0.5:
                mirror(sums[None], np.ones(1, bool))
            label = burst.label if burst else NOISE
            yield sums, (*CLASSES, NOISE).index(label), step + len(OFFSETS_HZ)


def make_shard(seed: int, index: int, count: int, model_path: Path) -> Shard:
    """Sums, classes and offsets. The same arguments give the same."""
    looks = _looks(_load(model_path), np.random.default_rng([seed, LOOKS, index]))
    return tuple(map(np.array, zip(*(next(looks) for _ in range(count)), strict=True)))
