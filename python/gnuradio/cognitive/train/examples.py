"""Generated scenes as windows of features, with what the network should say of each token."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray

from ..core import frontend
from ..core.labels import CLASSES, UNKNOWN
from ..core.native import dsp
from ..nets.features import SLOTS, describe
from ..nets.preamble import TOKEN
from ..synth.scene import Burst, make_scene
from ..synth.units import IQ, SAMPLE_RATE, Rng, log_uniform
from .curriculum import TRAINING, draw_air

#: Target channels: class (-1 if idle), holds a preamble, then busy, starts and valid by slot.
TARGET_SIZES = [1, 1, SLOTS, SLOTS, SLOTS]

Shard = tuple[NDArray[np.float16], NDArray[np.float16]]

_SLOT = TOKEN // SLOTS
_WINDOWS_A_SCENE = 4
_HEAD = 1024  # the samples of a packet whose tokens must name it by its preamble
_L_SIG = 320  # a preamble counts as seen if nothing from here on is missing


def targets(bursts: Sequence[Burst], start: int, valid: int, window: int) -> NDArray[np.float32]:
    """(tokens, channels) for the window whose `valid` real samples begin at `start`."""
    edges = np.arange(0, window, _SLOT)
    tokens = window // TOKEN
    busy, starts = np.zeros(len(edges)), np.zeros(len(edges))
    label, preamble, owned = np.full(tokens, -1), np.zeros(tokens), np.zeros(tokens)
    for burst in bursts:
        first = burst.start - start
        last = min(first + burst.count, valid)
        if last <= max(first, 0):
            continue
        covered = (np.minimum(edges + _SLOT, last) - np.maximum(edges, first)).clip(0) / _SLOT
        busy += covered
        if first >= 0:
            starts += (1 - np.abs(edges - first) / _SLOT).clip(0)
        share = covered.reshape(tokens, SLOTS).sum(1)
        mine = share > owned
        owned[mine], label[mine] = share[mine], CLASSES.index(burst.label)
        origin = first - burst.missing
        legible = burst.label not in ("802.11b", UNKNOWN) and not burst.offset_hz
        seen = legible and max(first, 0) - origin <= _L_SIG
        preamble[mine] = seen & (edges[::SLOTS][mine] + TOKEN // 2 < first + _HEAD)
    label[owned < 2] = -1
    slots = [
        values.reshape(tokens, SLOTS).clip(0, 1) for values in (busy, starts, 1.0 * (edges < valid))
    ]
    return np.column_stack([label, preamble, *slots]).astype(np.float32)


def _span(
    bursts: Sequence[Burst], start: int, window: int, samples: int, rng: Rng
) -> tuple[int, int]:
    """A window's start and real length: some begin or end as short files do, hard by a packet."""
    inside = [burst for burst in bursts if start <= burst.start < start + window]

    def margin() -> int:
        return int(rng.choice([0, 20, 400]) * rng.random())

    valid = window if rng.random() < 0.85 else round(log_uniform(400, window, rng))
    if inside and rng.random() < 0.15:
        burst = inside[rng.integers(len(inside))]
        start = max(burst.start - margin(), 0)
        if rng.random() < 0.5:
            valid = burst.start + burst.count + margin() - start
    return start, min(valid, window, samples - start)


def _drop_out(iq: IQ, bursts: Sequence[Burst], rng: Rng) -> list[Burst]:
    """Lose a stretch of samples, as NaN or zeros. Returns what is left of the bursts."""
    first = int(rng.integers(len(iq)))
    end = first + round(log_uniform(300, 30_000, rng))
    iq[first:end] = rng.choice([0, np.nan])
    left = []
    for burst in bursts:
        lost = max(end - burst.start, 0)
        if burst.start < first:
            left.append(replace(burst, count=min(burst.count, first - burst.start)))
        if burst.count > lost:
            left.append(
                replace(
                    burst,
                    start=burst.start + lost,
                    count=burst.count - lost,
                    missing=burst.missing + lost,
                )
            )
    return left


def _windows(window: int, rng: Rng) -> Iterator[tuple[IQ, NDArray[np.float32]]]:
    while True:
        iq, bursts = make_scene(_WINDOWS_A_SCENE * window, draw_air(rng), rng)
        if rng.random() < 0.08:
            bursts = _drop_out(iq, bursts, rng)
        for nominal in range(0, len(iq), window):
            start, valid = _span(bursts, nominal, window, len(iq), rng)
            piece = iq[start : start + valid]
            (batch,) = frontend.windows([piece], SAMPLE_RATE, SAMPLE_RATE, window, window, True, 1)
            yield batch.iq, targets(bursts, start, valid, window)


def make_shard(seed: int, index: int, count: int, window: int, stream: int = TRAINING) -> Shard:
    """Features and targets, each (count, tokens, channels). The same arguments give the same."""
    windows = _windows(window, np.random.default_rng([seed, stream, index]))
    measured, wanted = [], []
    for _ in range(count):
        iq, target = next(windows)
        measured.append(dsp.measure_wifi(iq))
        wanted.append(target)
    features = describe(torch.from_numpy(np.concatenate(measured)))
    return features.transpose(1, 2).half().contiguous().numpy(), np.array(wanted, np.float16)
