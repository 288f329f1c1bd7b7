"""A burst model's outputs for a stretch's windows, without running it on plainly idle ones."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .frontend import IQ
from .heap import keep_freed_memory
from .idle_gate import IdleGate
from .model import Model
from .native import dsp

#: Normalised windows, their gains, and the real samples of the last if it ends the stretch.
Windows = tuple[IQ, NDArray[np.float64], int | None]


class Heard(NamedTuple):
    outputs: NDArray[np.float32]  # zero for a window that was passed over
    energies: NDArray[np.float64]
    valid: int | None


class _Draft(NamedTuple):
    heard: Heard
    windows: IQ
    signs: list[tuple[Any, ...]]  # by window: its index, level and unevenness
    said: dict[int, list[float]]  # for those that ran: what `IdleGate.learn` takes


def _busy_shares(tracks: list[range], rows: int) -> NDArray[np.float32]:
    """(tracks, rows), which takes the mean of each track's slots."""
    return np.array(
        [[(row in track) / len(track) for row in range(rows)] for track in tracks], np.float32
    )


class Listener:
    """Threads work ahead on the gate's likely answers, and its real ones are applied in order.

    So the outputs depend on neither the threads nor the batches.
    """

    def __init__(self, model: Model, passes_over_idle: bool) -> None:
        keep_freed_memory()
        self._shares = _busy_shares(model.contract.busy_rows, model.contract.output_shape[0])
        self._model, self._is_gated = model, passes_over_idle
        self._gate, self._count = IdleGate(), 0

    def hear(self, batches: Iterable[Windows]) -> Iterator[Heard]:
        return map(self._settle, self._model.map(self._draft, map(self._numbered, batches)))

    def _numbered(self, batch: Windows) -> tuple[Windows, int]:
        first, self._count = self._count, self._count + len(batch[0])
        return batch, first

    def _busy(self, outputs: NDArray[np.float32]) -> list[list[float]]:
        busy = (self._shares @ outputs).max(1)  # of the busiest track
        end = -1 - self._model.contract.context // self._model.contract.token
        said: list[list[float]] = np.stack([busy.mean(1), busy.max(1), busy[:, end]], 1).tolist()
        return said

    def _draft(self, numbered: tuple[Windows, int]) -> _Draft:
        (windows, gains, valid), first = numbered
        model, contract, count = self._model, self._model.contract, len(windows)
        energies = dsp.slot_energies(windows, gains, contract.slot)
        if not self._is_gated:
            return _Draft(Heard(model.run(windows), energies, valid), windows, [], {})
        powers, unevenness = dsp.steadiness(windows)
        signs = first + np.arange(count), powers * gains**2, unevenness
        wanted = np.flatnonzero(~self._gate.is_idle(*signs))
        if len(wanted) == count:
            outputs = ran = model.run(windows)
        else:
            outputs = np.zeros((count, *contract.output_shape), np.float32)
            outputs[wanted] = ran = model.run(windows[wanted]) if len(wanted) else outputs[:0]
        return _Draft(
            Heard(outputs, energies, valid),
            windows,
            list(zip(*(sign.tolist() for sign in signs), strict=True)),
            dict(zip(wanted.tolist(), self._busy(ran), strict=True)),
        )

    def _settle(self, draft: _Draft) -> Heard:
        outputs, said = draft.heard.outputs, draft.said
        for at, signs in enumerate(draft.signs):
            if not self._gate.is_idle(*signs):
                if at not in said:
                    outputs[at] = late = self._model.run(draft.windows[at : at + 1])
                    (said[at],) = self._busy(late)
                self._gate.learn(*signs, *said[at])
            elif at in said:
                outputs[at] = 0
        return draft.heard
