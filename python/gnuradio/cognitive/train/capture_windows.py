"""Labelled windows of the T-PRIME paper's over-the-air captures, read from disk as needed."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..core.errors import RecordingError
from ..core.labels import TPRIME_CLASSES
from ..core.native import dsp
from ..data.tprime_sets import Capture
from ..synth.units import IQ, Rng
from .curriculum import CALIBRATION, TRAINING
from .field_windows import Examples, classes_row
from .paper_windows import Indices, locate


class CaptureWindows:
    """Windows every `hop` samples, each scaled to unit RMS.

    A tenth of the captures, spread over labels and groups, is held out whole for validation.
    """

    labels = TPRIME_CLASSES

    def __init__(self, captures: Sequence[Capture], window: int, hop: int, seed: int) -> None:
        if min(window, hop) < 1:
            raise ValueError(f"The window is {window} and the hop {hop}. Make both at least 1.")
        if not captures:
            raise RecordingError(
                "This side of the split has no captures. Add more files, or split another way."
            )
        self.captures = [capture for capture in captures if capture.samples >= window]
        if not self.captures:
            raise RecordingError(
                f"The longest capture has {max(c.samples for c in captures)} samples, too few for "
                f"a window of {window}. Use a shorter window."
            )
        self.window, self.hop, self._seed = window, hop, seed
        self.multi_label = any(len(capture.labels) > 1 for capture in self.captures)
        self._normalizer = dsp.Normalizer(False)
        self._rows = np.array([classes_row(capture.labels) for capture in self.captures])
        self._counts = np.array([(c.samples - window) // hop + 1 for c in self.captures])
        held_out = _hold_out(self.captures, np.random.default_rng([seed, TRAINING]))
        self._training, self._held_out = self._counts * ~held_out, self._counts * held_out
        #: The training windows in an epoch.
        self.size = int(self._training.sum())

    def draw(self, count: int, rng: Rng) -> Examples:
        """Random training windows."""
        return self._examples(rng.integers(self.size, size=count), self._training)

    def validation(self, count: int) -> Examples:
        """Up to count windows of the held-out captures, the same on every call."""
        total = int(self._held_out.sum())
        rng = np.random.default_rng([self._seed, CALIBRATION])
        return self._examples(rng.choice(total, min(count, total), replace=False), self._held_out)

    def _examples(self, picks: Indices, counts: Indices) -> Examples:
        indices, starts = locate(picks, counts, self.hop)
        iq = np.empty((len(picks), self.window), np.complex64)
        for row, index, start in zip(iq, indices, starts, strict=True):
            row[:] = self.captures[index].read(start, self.window)
        return self._normalised(iq), self._rows[indices]

    def _normalised(self, iq: IQ) -> IQ:
        if len(iq):
            self._normalizer.apply(iq, self.window)
        return iq


def _hold_out(captures: Sequence[Capture], rng: Rng) -> NDArray[np.bool_]:
    """A mask that takes evenly spaced captures from a list sorted by kind, and shuffled within."""
    total = len(captures)
    order = sorted(rng.permutation(total), key=lambda i: (captures[i].labels, captures[i].group))
    count = max(round(total / 10), 1) if total > 1 else 0
    places = (np.arange(count) * total + rng.integers(total)) // max(count, 1)
    return np.isin(np.arange(total), np.take(order, places))
