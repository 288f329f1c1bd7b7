"""Generated scenes as windows of features, with what the network should say of each token."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from ..core import frontend
from ..core.labels import CLASSES, UNKNOWN
from ..core.native import dsp
from ..nets.features import SLOTS, describe
from ..nets.preamble import TOKEN
from ..nets.wifi_stream import OFFSETS_HZ
from ..synth.scene import Air, Burst, drop_out, make_scene
from ..synth.units import IQ, SAMPLE_RATE, Rng, log_uniform
from .curriculum import COARSE, FAINTEST_DB, POLISH, TRAINING, draw_air, draw_polishing_air
from .feed import Shard

#: A track's targets: class (-1 if idle), offset, holds a preamble; busy, starts and valid by slot.
TARGET_SIZES = [1, 1, 1, SLOTS, SLOTS, SLOTS]

_SLOT = TOKEN // SLOTS
_WINDOWS_A_SCENE = 4
_HEAD = 1024  # the samples of a packet whose tokens must name it by its preamble
_L_SIG = 320  # a preamble counts as seen if nothing from here on is missing


def offset_step(burst: Burst) -> int:
    """0 on this channel; otherwise the place in OFFSETS_HZ, from 1 and with the offset's sign."""
    return max(-len(OFFSETS_HZ), min(round(burst.offset_hz / OFFSETS_HZ[0]), len(OFFSETS_HZ)))


def targets(bursts: Sequence[Burst], start: int, valid: int, window: int) -> NDArray[np.float32]:
    """(tokens, tracks, channels) for the window whose `valid` real samples begin at `start`."""
    sides = ([b for b in bursts if np.sign(offset_step(b)) == side] for side in (0, -1, 1))
    tracks = np.stack([_track(some, start, valid, window) for some in sides], 1)
    if any(burst.snr_db < FAINTEST_DB for burst in bursts):
        tracks[..., -SLOTS:] = 0
    return tracks


def _track(bursts: Sequence[Burst], start: int, valid: int, window: int) -> NDArray[np.float32]:
    edges = np.arange(0, window, _SLOT)
    tokens = window // TOKEN
    busy, starts = np.zeros(len(edges)), np.zeros(len(edges))
    label, (offset, preamble, owned) = np.full(tokens, -1), np.zeros((3, tokens))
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
        offset[mine] = max(abs(offset_step(burst)) - 1, 0)
        origin = first - burst.missing
        legible = burst.label not in ("802.11b", UNKNOWN) and not burst.offset_hz
        seen = legible and max(first, 0) - origin <= _L_SIG
        preamble[mine] = seen & (edges[::SLOTS][mine] + TOKEN // 2 < first + _HEAD)
    label[owned < 2] = -1
    slots = [
        values.reshape(tokens, SLOTS).clip(0, 1) for values in (busy, starts, 1.0 * (edges < valid))
    ]
    return np.column_stack([label, offset, preamble, *slots]).astype(np.float32)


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


def _windows(
    window: int, draw: Callable[[Rng], Air], rng: Rng
) -> Iterator[tuple[IQ, NDArray[np.float32]]]:
    while True:
        iq, bursts = make_scene(_WINDOWS_A_SCENE * window, draw(rng), rng)
        if rng.random() < 0.08:
            bursts = drop_out(iq, bursts, rng)
        for nominal in range(0, len(iq), window):
            start, valid = _span(bursts, nominal, window, len(iq), rng)
            piece = iq[start : start + valid]
            (batch,) = frontend.windows([piece], SAMPLE_RATE, SAMPLE_RATE, window, window, True, 1)
            yield batch.iq, targets(bursts, start, valid, window)


def make_shard(seed: int, index: int, count: int, window: int, stream: int = TRAINING) -> Shard:
    """Features and targets, each (count, tokens, ...). The same arguments give the same."""
    draw = draw_polishing_air if stream in (POLISH, COARSE) else draw_air
    windows = _windows(window, draw, np.random.default_rng([seed, stream, index]))
    measured, wanted = [], []
    for _ in range(count):
        iq, target = next(windows)
        measured.append(dsp.measure_wifi(iq))
        wanted.append(target)
    features = describe(torch.from_numpy(np.concatenate(measured)))
    return features.transpose(1, 2).half().contiguous().numpy(), np.array(wanted, np.float16)
