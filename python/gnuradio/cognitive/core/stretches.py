"""When each emitter is on, and its symbols while it is."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from .bands import Band, Floats, Spectrum, find_band, smoothed
from .clock import find_clock
from .frontend import IQ
from .lobes import INDEPENDENT, ROW, Lobe, Spectrogram, find_lobes
from .masks import Mask, run_edges
from .native import dsp
from .sampling import transform
from .symbols import Symbols

#: Samples. Fewer are not worth naming.
SHORTEST = 64

_FEWEST_ROWS = 24
_GAP, _LONGEST_GAP = 64, 24  # that a burst may hold: rows times bins, and rows
_RAISED = 2.5  # times the noise
_PART, _PART_SYMBOLS = 1 << 15, 2048  # a part of a long stretch holds about this many of both
_FULL_BAND = 0.9


@dataclass(frozen=True)
class Stretch:
    """Samples in which one band may hold a signal. Frequencies are shares of the rate."""

    start: int
    end: int
    noise: float
    within: tuple[float, float] | None = None  # None for the whole band, which may be just noise
    width: float = _FULL_BAND  # roughly
    dc: complex = 0  # the receiver's
    neighbours: tuple[tuple[float, float], ...] = ()
    may_be_carrier: bool = True  # the DC, in a signal that surrounds it and never stops

    def parts(self) -> Iterator[tuple[int, int]]:
        """Short enough that the carrier drifts little in each."""
        count = max(round((self.end - self.start) / max(_PART, _PART_SYMBOLS / self.width)), 1)
        return pairwise(np.linspace(self.start, self.end, count + 1).astype(int).tolist())


def runs(on: Mask, gap: int = 0) -> list[tuple[int, int]]:
    """From and to of each run of True, joined across gaps of up to this many."""
    starts, ends = run_edges(on)
    kept = np.ones(len(starts) + 1, np.bool_)
    kept[1:-1] = starts[1:] - ends[:-1] > gap
    return list(zip(starts[kept[:-1]].tolist(), ends[kept[1:]].tolist(), strict=True))


def _on_rows(levels: Floats, bins: int) -> list[tuple[int, int]]:
    """levels: each row's power in so many bins, over the noise."""
    reach = min(int(12 / bins), len(levels) // 4)
    steady = dsp.box_means(levels[:, None], [(reach, 0)]).ravel()
    values = max(INDEPENDENT * bins, 1) * (2 * reach + 1)
    low = np.partition(steady, len(steady) // 20)[len(steady) // 20]
    base, chance = max(low / max(1 - 1.6 / values**0.5, 0.4), 1), dsp.chance_level(values)
    if base > _RAISED:  # the signal's own swings are no sign that it stops
        chance = 2 * chance + 2
    if steady.max() < chance * base:
        return [(0, len(levels))]
    gap, found = _LONGEST_GAP if bins <= 5 else max(_GAP // bins, 1), []
    for start, end in runs(steady > base * (1 + (chance - 1) / 2), gap):
        if steady[start:end].max() > chance * base:
            excess = levels[start:end] - base
            loud = np.flatnonzero(excess >= min(0.1 * excess.mean(), excess.max()))
            found.append((start + int(loud[0]), start + int(loud[-1]) + 1))
    edges = [0, *(edge for run in found for edge in run), len(levels)]
    between = zip(edges[::2], edges[1::2], strict=True)
    raised = [(a, b) for a, b in between if b - a > gap and np.median(levels[a:b]) > _RAISED]
    return sorted(found + raised)


def _frequencies(lobe: Lobe, margin: float = 0) -> tuple[float, float]:
    return (lobe.low - 0.5 - margin) / ROW, (lobe.high - 0.5 + margin) / ROW


def _stretches_of(picture: Spectrogram, lobe: Lobe, lobes: list[Lobe]) -> Iterator[Stretch]:
    noise, bins = float(picture.floor[lobe.core].mean()), len(lobe.core)
    weights = np.zeros(ROW, np.float32)
    weights[lobe.core] = 1 / (noise * bins)
    rows = _on_rows(picture.cells @ weights, bins)
    others = [other for other in lobes if other is not lobe]
    gaps = [lobe.gap(other)[0] for other in others]
    within = _frequencies(lobe, min([2 + bins / 4, *(max(gap, 0) / 2 for gap in gaps)]))
    near = (_frequencies(other) for other, gap in zip(others, gaps, strict=True) if gap < 3 * bins)
    neighbours = tuple(near)
    idle = sum(end - start for start, end in rows) < 0.9 * len(picture.cells)
    dc, carrier = complex(picture.dc), not idle and within[0] // 1 != within[1] // 1
    for start, end in rows:
        last = end * ROW if end < len(picture.cells) else len(picture.iq)
        yield Stretch(start * ROW, last, noise, within, bins / ROW, dc, neighbours, carrier)


def find_stretches(iq: IQ) -> list[Stretch]:
    """iq: at about unit power. A stretch of the whole band, if there is one, comes first."""
    if len(iq) < _FEWEST_ROWS * ROW:
        if len(iq) < SHORTEST:
            return []
        density = Spectrum(iq).density
        noise = float(np.quantile(smoothed(density, len(density) / 64), 0.15)) * 1.3 + 1e-9
        return [Stretch(0, len(iq), noise, dc=complex(iq.mean()))]
    picture = Spectrogram(iq)
    lobes = find_lobes(picture)
    found = [stretch for lobe in lobes for stretch in _stretches_of(picture, lobe, lobes)]
    excess = picture.mean - picture.floor
    explained = sum(excess[np.arange(lobe.low, lobe.high) % ROW].sum() for lobe in lobes)
    if lobes and explained > 0.5 * (picture.mean.sum() - ROW * picture.white):
        return found
    width = max(float(np.mean(picture.mean > 0.25 * np.quantile(picture.mean, 0.8))), 0.2)
    return [Stretch(0, len(iq), picture.white, width=width, dc=complex(picture.dc)), *found]


def read_symbols(iq: IQ, stretch: Stretch, keep_dc: bool) -> tuple[Band, Symbols] | None:
    """iq: a part of the stretch. None if it is silent, or if its band holds nothing after all."""
    spectrum = Spectrum(iq - np.complex64(stretch.dc) if stretch.dc and not keep_dc else iq)
    band = find_band(spectrum, stretch.noise, stretch.within)
    power = float(spectrum.density.mean())
    if not stretch.within and power > 0 and (not band or band.power < 0.1 * power):
        band = Band(0, _FULL_BAND, power, spectrum.density, (-0.5, 0.5))
    if not band:
        return None
    clock, alone = find_clock(spectrum, band, stretch.noise), spectrum.iq
    if stretch.neighbours:
        size = len(spectrum.bins)
        for low, high in stretch.neighbours:
            spectrum.bins.put(np.arange(round(low * size), round(high * size)), 0, "wrap")
        alone = transform(spectrum.bins, size, inverse=True)[: len(iq)] * np.float32(1 / size)
    return band, Symbols(alone, band, clock, stretch.noise)
