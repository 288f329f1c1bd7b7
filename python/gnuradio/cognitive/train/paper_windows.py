"""Labelled windows under the paper's protocol: fixed bursts, faded and made noisy at each draw."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft, signal

from ..core.errors import RecordingError
from ..data import tprime_sets
from ..synth import paper
from ..synth.paper import PAPER, PAPER_CHANNELS, PROTOCOLS, REACH, Conditions
from ..synth.units import IQ, SAMPLE_RATE, Rng, amplitude, noise, phasor, power, shift
from .curriculum import CALIBRATION, TRAINING
from .field_windows import Examples

Indices = NDArray[np.int64]

TRAINING_SNR_DB = (-20.0, 30.0)

_TAPS = 2 * REACH + 1
_BINS = 64  # at least 2 * _TAPS - 1, which makes the faded power exact
_FULL_SCALE = 32767
_CHUNK_SAMPLES = 1 << 16  # worked on at a time, so that temporaries stay in the processor's cache


class Source(NamedTuple):
    """A burst that is built or read only when a window first needs it."""

    samples: int
    build: Callable[[], IQ]


class _Cache:
    """Bursts end to end as 16-bit I and Q, with REACH zeros around each."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self._sources = sources
        edges = np.cumsum([0, *(source.samples + REACH for source in sources)])
        self._origins = edges[:-1]
        self._pairs = np.zeros(edges[-1] + REACH, np.int32)  # takes memory only once written
        self._scales = np.zeros(len(sources), np.float32)  # zero until built
        self._spectra = np.zeros((len(sources), _BINS), np.float32)

    def faded(self, bursts: Indices, starts: Indices, window: int, taps: IQ) -> tuple[IQ, NDArray]:
        """Windows through their filters, and the mean power of each whole filtered burst."""
        for index in np.unique(bursts[self._scales[bursts] == 0]):
            self._build(index)
        rows = sliding_window_view(self._pairs, window + 2 * REACH)[self._origins[bursts] + starts]
        padded = (rows.view(np.int16) * self._scales[bursts, None]).view(np.complex64)
        iq = padded[:, REACH:-REACH] * taps[:, REACH, None]
        spread = np.count_nonzero(taps, axis=1) > 1
        if spread.any():
            iq[spread] = signal.fftconvolve(padded[spread], taps[spread], "valid", axes=1)
        return iq, (self._spectra[bursts] * np.abs(fft.fft(taps, _BINS)) ** 2).mean(axis=1)

    def _build(self, index: int) -> None:
        iq = self._sources[index].build()
        parts = iq.view(np.float32)
        scale = np.abs(parts).max() / _FULL_SCALE or 1.0
        stored = self._pairs[self._origins[index] + REACH :][: len(iq)]
        stored.view(np.int16)[:] = np.rint(parts / scale)
        correlation = [np.vdot(iq[: -lag or None], iq[lag:]) for lag in range(_TAPS)]
        self._spectra[index] = fft.hfft(correlation, _BINS) / len(iq)
        self._scales[index] = scale


class BurstWindows:
    """Windows every `hop` samples of each burst, split 80/20 at random, and not normalised.

    Where the conditions are not aligned, each draw moves its window by up to one hop.
    """

    labels = PROTOCOLS

    def __init__(
        self,
        bursts: Mapping[str, Sequence[Source]],
        window: int,
        hop: int,
        seed: int,
        conditions: Conditions = PAPER,
    ) -> None:
        if min(window, hop) < 1:
            raise ValueError(f"The window is {window} and the hop {hop}. Make both at least 1.")
        self.window, self.hop, self.conditions, self._seed = window, hop, conditions, seed
        sources = [source for label in self.labels for source in bursts[label]]
        self._classes = np.repeat(range(len(self.labels)), [len(bursts[k]) for k in self.labels])
        self._lengths = np.array([source.samples for source in sources], np.int64)
        self._cache = _Cache(sources)
        self._check_fit(self._lengths, "burst")
        order = np.random.default_rng([seed, TRAINING]).permutation(
            int(self._counts(self._lengths).sum())
        )
        #: The training windows in an epoch.
        self.size = len(order) * 4 // 5
        self._training, self._held_out = order[: self.size], order[self.size :]

    @classmethod
    def generated(
        cls,
        window: int,
        hop: int,
        seed: int,
        per_class: int = 2000,
        conditions: Conditions = PAPER,
        stream: int = TRAINING,
    ) -> "BurstWindows":
        """Bursts made as the paper made them. Each stream of a seed has its own."""

        def source(label: str, index: int) -> Source:
            return Source(
                paper.burst_samples(label, index, conditions),
                lambda: paper.burst(label, index, (seed, stream), conditions)[0],
            )

        bursts = {label: [source(label, i) for i in range(per_class)] for label in PROTOCOLS}
        return cls(bursts, window, hop, seed, conditions)

    @classmethod
    def from_folder(cls, folder: str | Path, window: int, hop: int, seed: int) -> "BurstWindows":
        """The authors' own bursts: DATASET1_1 or DATASET1_1_TEST."""

        def source(path: Path) -> Source:
            return Source(tprime_sets.burst_samples(path), partial(tprime_sets.read_burst, path))

        found = tprime_sets.find_bursts(folder)
        return cls({label: [*map(source, found[label])] for label in found}, window, hop, seed)

    def draw(self, count: int, rng: Rng) -> Examples:
        """Training windows, each through any of the channels and at any training SNR."""
        return self._mixed(self._training[rng.integers(self.size, size=count)], rng)

    def validation(self, count: int) -> Examples:
        """Up to count held-out windows, treated like training ones, the same on every call."""
        return self._mixed(self._held_out[:count], np.random.default_rng([self._seed, CALIBRATION]))

    def test(
        self, count: int, channel: str, snr_db: float, rng: Rng, first_half: bool = False
    ) -> Examples:
        """Windows from both splits, the classes in turn; none repeats unless a class runs out.

        first_half: only windows within the first half of their burst, which is all that the
        authors' test script shows to their transformers.
        """
        ends = self._lengths // 2 if first_half else self._lengths
        self._check_fit(ends, "burst's first half")
        totals = np.bincount(self._classes, self._counts(ends)).astype(np.int64)
        picks = np.empty(count, np.int64)
        for index, total in enumerate(totals):
            share = picks[index :: len(totals)]
            some = rng.choice(total, min(total, len(share)), replace=False)
            share[:] = totals[:index].sum() + np.resize(some, len(share))
        taps = paper.draw_taps(channel, count, rng, self.conditions)
        return self._examples(picks, ends, taps, np.full(count, snr_db), rng)

    def _counts(self, ends: Indices) -> Indices:
        return np.maximum((ends - self.window) // self.hop + 1, 0)

    def _check_fit(self, ends: Indices, part: str) -> None:
        for index, label in enumerate(self.labels):
            longest = ends[self._classes == index].max(initial=0)
            if longest < self.window:
                raise RecordingError(
                    f"The longest {label} {part} has {longest} samples, too few for a window of "
                    f"{self.window}. Use a shorter window."
                )

    def _mixed(self, picks: Indices, rng: Rng) -> Examples:
        channels = rng.integers(len(PAPER_CHANNELS), size=len(picks))
        taps = np.empty((len(picks), _TAPS), np.complex64)
        for index, channel in enumerate(PAPER_CHANNELS):
            rows = np.flatnonzero(channels == index)
            taps[rows] = paper.draw_taps(channel, len(rows), rng, self.conditions)
        snr_db = rng.uniform(*TRAINING_SNR_DB, len(picks))
        return self._examples(picks, self._lengths, taps, snr_db, rng)

    def _examples(
        self, picks: Indices, ends: Indices, taps: IQ, snr_db: NDArray, rng: Rng
    ) -> Examples:
        """picks count through the windows that lie before each burst's entry in ends."""
        bursts, starts = locate(picks, self._counts(ends), self.hop)
        if not self.conditions.aligned:
            starts += rng.integers(np.minimum(self.hop, ends[bursts] - self.window - starts + 1))
        iq = np.empty((len(picks), self.window), np.complex64)
        step = max(_CHUNK_SAMPLES // self.window, 1)
        for first in range(0, len(picks), step):
            rows = slice(first, first + step)
            faded, powers = self._cache.faded(bursts[rows], starts[rows], self.window, taps[rows])
            if not self.conditions.no_offset:
                seconds = np.add.outer(starts[rows], np.arange(self.window)) / SAMPLE_RATE
                faded *= phasor(paper.draw_offsets_hz(len(faded), rng)[:, None] * seconds)
            sigma = np.sqrt(powers * 10 ** (-snr_db[rows] / 10)).astype(np.float32)
            iq[rows] = faded + noise(faded.size, rng).reshape(faded.shape) * sigma[:, None]
        return iq, np.eye(len(self.labels), dtype=np.float32)[self._classes[bursts]]


def locate(picks: Indices, counts: Indices, hop: int) -> tuple[Indices, Indices]:
    """The signal and first sample of each pick, where windows are numbered signal by signal."""
    edges = counts.cumsum()
    signals = edges.searchsorted(picks, side="right")
    return signals, (picks - edges[signals] + counts[signals]) * hop


def faded_burst(
    label: str, channel: str, snr_db: float, rng: Rng, conditions: Conditions = PAPER
) -> tuple[IQ, list[int]]:
    """A fresh whole burst, faded and noisy, and where each of its packets starts."""
    iq, starts = paper.burst(label, int(rng.integers(2)), int(rng.integers(1 << 63)), conditions)
    iq = np.convolve(iq, paper.draw_taps(channel, 1, rng, conditions)[0], "same")
    if not conditions.no_offset:
        iq = shift(iq, paper.draw_offsets_hz(1, rng)[0])
    return iq + noise(len(iq), rng) * np.float32(power(iq) ** 0.5 * amplitude(-snr_db)), starts
