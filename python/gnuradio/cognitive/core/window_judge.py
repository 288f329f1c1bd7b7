"""Verdicts from a model that names whole windows, as the T-PRIME paper's do."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from .contract import MULTI_LABEL
from .frontend import IQ
from .labels import NOISE
from .model import Model
from .native import dsp
from .verdicts import Findings, Judge, Verdict

#: A multi-label model's window holds each class whose probability is above this.
PRESENT = 0.5


def run_windows(model: Model, windows: IQ, gains: NDArray[np.float64]) -> NDArray[np.float32]:
    """Normalised windows to probabilities; they regain their level if the model learnt with it."""
    if model.contract.normalization.kind == "none":
        windows = windows * gains[:, None].astype(np.float32)
    return model.run(windows)


def judge_windows(model: Model, iq: IQ) -> NDArray[np.float32]:
    """Separate windows (n, samples) at any level, each cut to the model's, to probabilities."""
    contract = model.contract
    windows = np.array(iq[:, : contract.window], np.complex64, order="C")
    gains, _ = dsp.Normalizer(contract.normalization.remove_dc).apply(windows, contract.window)
    return run_windows(model, windows, gains)


class WindowJudge(Judge):
    """One verdict for each window; from a multi-label model, one for each class in it."""

    def __init__(self, model: Model) -> None:
        super().__init__(model, [*model.contract.labels, NOISE])

    def restart(self, offset: int, ratio: tuple[int, int] = (1, 1)) -> None:
        super().restart(offset, ratio)
        self._before = np.empty(0, np.complex64)  # the latest window, at the source's scale

    def push(self, windows: IQ, gains: NDArray[np.float64], valid: int | None) -> list[Verdict]:
        window = self.contract.window
        lengths = np.full(len(windows), window)
        lengths[-1] = valid or window
        power = dsp.slot_energies(windows, gains, window)[:, 0] / lengths
        if lengths[-1] < window:
            windows, gains = self._filled(windows, gains, lengths[-1])
        self._before = windows[-1] * np.float32(gains[-1])

        scores = np.zeros((len(windows), len(self.names)), np.float32)
        scores[:, : len(self.contract.labels)] = run_windows(self.model, windows, gains)
        silent = [row for row in np.flatnonzero(power == 0) if not windows[row].any()]
        scores[silent] = np.array(self.names) == NOISE  # it has no shape to judge
        chosen = (scores > PRESENT) & (self.contract.kind == MULTI_LABEL)
        chosen[np.arange(len(scores)), scores.argmax(1)] = True
        rows, names = np.nonzero(chosen)
        starts = self.offset + rows * window
        found = Findings(
            starts,
            starts + lengths[rows],
            names,
            scores[rows, names],
            power[rows],
            np.zeros(len(rows), bool),
            scores[rows, : len(self.contract.labels)],
            np.zeros(len(rows)),
        )
        return self._advance(len(windows), valid, found)

    def _filled(
        self, windows: IQ, gains: NDArray[np.float64], valid: int
    ) -> tuple[IQ, NDArray[np.float64]]:
        """The networks know no padding, so a short last window reaches back, or else repeats."""
        before = windows[-2] * np.float32(gains[-2]) if len(windows) > 1 else self._before
        last = np.concatenate([before[valid:], windows[-1, :valid] * np.float32(gains[-1])])
        windows = np.vstack([windows[:-1], np.resize(last, self.contract.window)])
        gain, _ = dsp.Normalizer(False).apply(windows[-1:], self.contract.window)
        return windows, np.append(gains[:-1], gain)
