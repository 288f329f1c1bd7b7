"""The stretches of a spectrogram's band that each hold one emitter."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray

from .bands import Floats, smoothed
from .frontend import IQ
from .native import dsp
from .sampling import squared, transform

#: Samples in a row of the spectrogram, and so its bins.
ROW = 256

#: The share of neighbouring cells that are independent, under the taper.
INDEPENDENT = 0.55

_PLATEAU = 38  # bins to each side; what is flat over more may be the receiver's noise
_ABOVE = 1.6  # times the floor
_VALLEY = 10.0  # how far the spectrum dips between two emitters
_FAINT = 0.03  # of a lobe's power; under it, a neighbour or an echo is taken for its skirt
_DYNAMIC_RANGE = 1e-6
_MOST_LOBES = 24
_BRIDGED = 2  # bins at the floor, within a slope
_LINE = 4  # bins
_NEAR = 48  # bins
_EXCERPT = 1 << 14
_PILED = 0.2  # the share of a row's I and Q values that sit at full scale in an overloaded receiver
_HARMONIC = 0.2  # of a tone's peak; clipping's strongest harmonic has a ninth of its power


def _extreme(values: Floats, reach: int, pick: np.ufunc) -> Floats:
    around = np.concatenate([values[-reach:], values, values[:reach]])
    return np.asarray(pick.reduce(np.lib.stride_tricks.sliding_window_view(around, len(values))))


def _without_harmonics(cells: Floats, values: Floats, loudest: int) -> None:
    """Where the receiver clips, keep only the strongest bins. values: each row's I and Q."""
    high, low = values[loudest].max() * 0.99999, values[loudest].min() * 0.99999

    def piled(some: Floats) -> NDArray[np.intp]:
        return np.asarray(np.count_nonzero((some > high) | (some < low), axis=-1))

    if low < 0 < high and piled(values[loudest]) > _PILED * 2 * ROW:
        clipped = np.convolve(piled(values), (1, 1, 1), "same") > 0
        peaks = cells[clipped].max(0)
        cells[clipped] *= peaks > _HARMONIC * peaks.max()


class Spectrogram:
    """Of at least one row, without the receiver's DC. White noise reads as its power."""

    def __init__(self, iq: IQ) -> None:
        self.iq = iq
        rows = iq[: len(iq) // ROW * ROW].reshape(-1, ROW)
        loudness = np.einsum("rs,rs->r", rows.view(np.float32), rows.view(np.float32))
        self.dc = np.complex64(rows[np.argsort(loudness)[: len(rows) // 10 + 1]].mean())
        self.cells: Floats = dsp.spectrogram(iq, ROW, self.dc)
        _without_harmonics(self.cells, rows.view(np.float32), int(loudness.argmax()))
        self.mean: Floats = np.full(len(rows), 1 / len(rows), np.float32) @ self.cells

        calm = np.argsort(smoothed(loudness, min(4, len(rows) // 16)))[: max(len(rows) // 6, 4)]
        reach = 1 + 24 // len(calm)
        quiet = smoothed(np.minimum(self.cells[calm].mean(0), 2 * self.mean), reach)
        quiet = np.maximum(quiet, _DYNAMIC_RANGE * self.mean.max() + 1e-20)
        bias = 1 + 1.5 / (INDEPENDENT * len(calm) * (2 * reach + 1)) ** 0.5
        #: The noise in each bin, if signals are narrow or brief; and if the noise is white.
        self.floor: Floats = _extreme(_extreme(quiet, _PLATEAU, np.minimum), _PLATEAU, np.maximum)
        self.floor *= np.float32(bias)
        self.white = float(np.partition(quiet, ROW // 10)[ROW // 10] * bias)

    def activity(self) -> Floats:
        """The level that each bin surely reaches at some time."""
        rows = len(self.cells)
        levels = [smoothed(self.mean, 1) / dsp.chance_level(3 * INDEPENDENT * rows)]
        means, joined = self.cells, 1
        for step in (4, 8):
            if len(means) >= 2 * step:
                means = means[: len(means) // step * step].reshape(-1, step, ROW).mean(1)
                joined *= step
                peaks = dsp.box_means(means, [(0, 1)])[0].max(0)
                levels.append(peaks / dsp.chance_level(3 * INDEPENDENT * joined))
        return np.asarray(np.max(levels, 0), np.float32)


@dataclass
class Lobe:
    """Bins count on past ROW rather than wrap."""

    low: int
    high: int  # one past the last
    core: NDArray[np.intp]  # the bins that hold most of it, wrapped
    power: float

    def gap(self, other: Lobe) -> tuple[int, int]:
        """The bins between the two, and the shift that brings the other nearest."""
        shift = round((self.low + self.high - other.low - other.high) / (2 * ROW)) * ROW
        return max(other.low + shift - self.high, self.low - other.high - shift), shift

    def take_in(self, other: Lobe) -> None:
        _, shift = self.gap(other)
        self.low, self.high = min(self.low, other.low + shift), max(self.high, other.high + shift)


def _slope_end(levels: list[float], peak: int, step: int) -> int:
    """The last bin on one side of a peak: before the floor, or in the valley before the next."""
    lowest, at, least = peak, peak, levels[peak]
    for ahead in count(peak + step, step):
        if (ahead - at) * step > _BRIDGED + 1 or (at - peak) * step >= ROW // 2 - (step < 0):
            break
        if (level := levels[ahead % ROW]) > _VALLEY * least:
            return lowest
        if level > 0:
            at = ahead
            if level < least:
                lowest, least = at, level
    return at


def _peaks(picture: Spectrogram) -> list[Lobe]:
    """Strongest first."""
    activity = picture.activity()
    left = np.where(activity > _ABOVE * picture.floor, activity, 0)
    excess, lobes = activity - picture.floor, list[Lobe]()
    while left.any() and len(lobes) < _MOST_LOBES:
        peak, levels = int(left.argmax()), left.tolist()
        low, high = _slope_end(levels, peak, -1), _slope_end(levels, peak, 1) + 1
        bins = np.arange(low, min(high, low + ROW)) % ROW
        core = bins[excess[bins] >= min(0.06 * excess[bins].max(), excess[peak])]
        lobes.append(Lobe(low, low + len(bins), core, float(excess[core].sum())))
        left[bins] = 0
    return sorted(lobes, key=lambda lobe: -lobe.power)


def _correlation(a: Floats, b: Floats) -> float:
    x, y = (values.astype(np.float64) - values.mean() for values in (a, b))
    return float(x @ y / (np.sqrt((x @ x) * (y @ y)) + 1e-300))


def _are_one(picture: Spectrogram, strong: Lobe, weak: Lobe) -> bool:
    """They come and go together, or take turns as FSK's tones do."""
    reach = min(8, len(picture.cells) // 16)
    series = [smoothed(picture.cells[:, lobe.core].sum(1), reach) for lobe in (strong, weak)]
    if _correlation(*series) > 0.65:
        return True
    start = max(min(int(series[0].argmax()) * ROW - _EXCERPT // 2, len(picture.iq) - _EXCERPT), 0)
    bins = transform(picture.iq[start : start + _EXCERPT], _EXCERPT).reshape(ROW, -1)
    size = dsp.fast_size(bins.shape[1] * (2 + max(lobe.high - lobe.low for lobe in (strong, weak))))
    bands = (bins[np.arange(lobe.low - 1, lobe.high + 1) % ROW] for lobe in (strong, weak))
    first, second = (squared(transform(band.ravel(), size, inverse=True)) for band in bands)
    on = smoothed(first + second, len(first) // 32)
    on = on > 0.5 * on.max()
    return _correlation(first[on], second[on]) < -0.25


def find_lobes(picture: Spectrogram) -> list[Lobe]:
    """One for each emitter, strongest first."""
    emitters: list[Lobe] = []
    lines: list[bool] = []
    for lobe in _peaks(picture):
        is_line = len(lobe.core) <= _LINE + 1
        for emitter, of_lines in zip(emitters, lines, strict=True):
            gap, _ = emitter.gap(lobe)
            if lobe.power < _FAINT * emitter.power:
                if gap <= len(emitter.core) + 2:
                    emitter.take_in(lobe)
                elif not _are_one(picture, emitter, lobe):
                    continue
            elif _are_one(picture, emitter, lobe) or (is_line and of_lines and gap < _NEAR):
                emitter.take_in(lobe)
                emitter.core = np.union1d(emitter.core, lobe.core)
            else:
                continue
            break
        else:
            emitters.append(lobe)
            lines.append(is_line)
    return emitters
