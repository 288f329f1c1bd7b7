"""Run a denoiser over a stream or an array, with no flowgraph."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .frontend import IQ, complex_samples
from .heap import keep_freed_memory
from .masks import Mask
from .model import Model
from .native import dsp
from .providers import AUTO
from .repairs_marks import Marks, Span, checked_spans, spans_within
from .shipped import DEFAULT_DENOISER

logger = logging.getLogger(__name__)

#: Rows of interleaved I and Q. They are doubles, in which no level overflows or vanishes.
Pairs = NDArray[np.float64]

_EMPTY: IQ = np.empty(0, np.complex64)
_LARGEST = float(np.finfo(np.float32).max)
_SHARED_RUNS = 4  # for each thread; windows differ in cost, and the last must be waited for


class Denoiser:
    """Cleans unbroken samples: `push` each chunk, then `finish`. It is then ready for more.

    What the calls return, joined, has the input's length, alignment and scale. Window k starts at
    sample k * hop, and the model always gets the same windows together, so the bits depend on
    neither the chunks nor the threads. No window is padded, since a model that learnt from steady
    signals would take that for the signal's end: the last reaches back, and a stream shorter than
    one window repeats, unless the model takes any length.

    warn: is told, once, if a sample is NaN or infinite. Such samples pass through as they came,
    unless they are marked as dropouts. The switches are those of `denoise`. They are attributes
    too, which any thread may set; a change acts from the next batch of windows.
    """

    def __init__(
        self,
        model: Model,
        warn: Callable[[str], object] = logger.warning,
        *,
        fill_zeros: bool = False,
        remove_impulses: bool = False,
        remove_tones: bool = False,
    ) -> None:
        model.require_denoiser()
        keep_freed_memory()
        self.model = model
        self.fill_zeros = fill_zeros
        self.remove_impulses = remove_impulses
        self.remove_tones = remove_tones
        contract = model.contract
        self._window, self._hop, self._overlap = contract.window, contract.hop, 2 * contract.context
        self._batch = contract.run_windows
        runs = _SHARED_RUNS if contract.stages and model.threads > 1 else 1
        #: A push of this many samples keeps every thread busy, for a short time.
        self.step = model.threads * runs * self._batch * self._hop
        angles = np.linspace(0, np.pi / 2, 2 * self._overlap + 1)[1::2]
        self._fade_in = np.repeat(np.sin(angles) ** 2, 2)
        self._normalizer = dsp.Normalizer(False, 0.0)
        self._warn, self._warned = warn, False
        self.reset()

    def reset(self) -> None:
        """Drop the samples that are held and the marks, and begin a new stream."""
        self._marks = Marks()
        self._taken = 0  # samples since this call, which is how the marks count
        self._begin()

    def mark_dropouts(self, dropouts: Iterable[Span]) -> None:
        """Have each (start, count) filled; start 0 is the next sample to be pushed.

        A mark that reaches past `finish` goes on in the next stream.
        """
        for start, count in checked_spans(dropouts):
            self._marks.add(self._taken + start, count)

    def _begin(self) -> None:
        self._held: list[IQ] = []  # from the start of the next window
        self._count = 0  # of those
        self._before = _EMPTY  # the hop before them
        self._fading: Pairs | None = None  # the last window's output where the next overlaps it

    def push(self, iq: ArrayLike) -> IQ:
        """The samples that this chunk completes: whole batches of hops, or none."""
        return np.concatenate([_EMPTY, *self._pushed(iq)])

    def finish(self) -> IQ:
        """The rest of the stream."""
        try:
            recent = np.concatenate([self._before, *self._held])
            marked = self._blanked(recent)
            held = recent[len(self._before) :]
            return self._restored(self._last(recent, marked), held) if len(held) else held
        finally:
            self._begin()

    def stream(self, chunks: Iterable[ArrayLike]) -> Iterator[IQ]:
        """Push and finish a whole stream, in flat memory however long its chunks are."""
        for chunk in chunks:
            yield from self._pushed(chunk)
        yield self.finish()

    def _pushed(self, iq: ArrayLike) -> Iterator[IQ]:
        samples = complex_samples(iq)
        for at in range(0, len(samples), self.step):
            with np.errstate(over="ignore"):
                self._held.append(samples[at : at + self.step].astype(np.complex64))
            self._count += len(self._held[-1])
            self._taken += len(self._held[-1])
            if windows := self._whole_windows(self._count) // self._batch * self._batch:
                held, used = np.concatenate(self._held), windows * self._hop
                marked = self._blanked(held)
                starts = range(0, used, self._hop)
                joined = self._joined(self._cleaned(self._repaired(held, marked, starts)))
                self._before, self._held = held[used - self._hop : used], [held[used:]]
                self._count -= used
                yield self._restored(joined, held[:used])

    def _last(self, recent: IQ, marked: Mask | None) -> Pairs:
        before, held = len(self._before), self._count
        if not before and held <= self._window:
            short = self._repaired(recent, marked, [0])
            if not self.model.contract.stages:
                short = np.resize(short, (1, self._window))
            return self._cleaned(short)[0, : 2 * held]
        windows = self._whole_windows(held)
        starts = [*range(before, before + windows * self._hop, self._hop)]
        reaching_back = len(recent) - self._window
        cleaned = self._cleaned(self._repaired(recent, marked, [*starts, reaching_back]))
        joined = self._joined(cleaned[:-1]) if windows else np.empty(0)
        last = cleaned[-1, 2 * (self._window - held + windows * self._hop) :]
        self._fade(last[: 2 * self._overlap], self._fading)
        return np.append(joined, last)

    def _whole_windows(self, samples: int) -> int:
        return max(samples - self._overlap, 0) // self._hop

    def _blanked(self, latest: IQ) -> Mask | None:
        """Zero the marked ones among the samples that were pushed last, and say which they are."""
        marked = self._marks.mask(self._taken - len(latest), len(latest), keep=self._hop)
        if marked is not None:
            latest[marked] = 0
        return marked

    def _repaired(self, iq: IQ, marked: Mask | None, starts: Sequence[int]) -> IQ:
        """Copies of the windows at `starts`, mended as the marks and switches ask."""
        size = min(self._window, len(iq))
        windows: IQ = np.array([iq[at : at + size] for at in starts])
        switches = self.fill_zeros, self.remove_impulses, self.remove_tones
        if marked is None and not any(switches):
            return windows

        def mend(row: int) -> None:
            own = None if marked is None else marked[starts[row] : starts[row] + size]
            if any(switches) or (own is not None and own.any()):
                from .repairs import repair  # SciPy takes long to import

                repair(windows[row], own, *switches)

        list(self.model.map(mend, range(len(starts))))
        return windows

    def _cleaned(self, windows: IQ) -> Pairs:
        """The model's output at each window's own level. `windows` is used as scratch."""
        gains, _ = self._normalizer.apply(windows, windows.shape[1])
        gains[~(windows.view(np.float32) != 0).any(1)] = 0
        pairs = self.model.run(windows).view(np.float32).astype(np.float64)
        pairs *= gains[:, None]
        return pairs

    def _joined(self, cleaned: Pairs) -> Pairs:
        """The first hop of each window, faded in over the end of the window before it."""
        heads, tails = cleaned[:, : 2 * self._overlap], cleaned[:, 2 * self._hop :]
        self._fade(heads[1:], tails[:-1])
        self._fade(heads[0], self._fading)
        self._fading = tails[-1]
        return cleaned[:, : 2 * self._hop]

    def _fade(self, coming: Pairs, going: Pairs | None) -> None:
        if going is not None:
            coming[:] = going + self._fade_in * (coming - going)

    def _restored(self, pairs: NDArray[Any], original: IQ) -> IQ:
        """As complex64, with the samples that were not finite put back."""
        with np.errstate(over="ignore"):
            values = pairs.astype(np.float32).ravel()
        if not np.isfinite(values).all():
            values = values.clip(-_LARGEST, _LARGEST)
        out: IQ = values.view(np.complex64)
        if not np.isfinite(original.view(np.float32)).all():
            np.copyto(out, original, where=~np.isfinite(original))
            if not self._warned:
                self._warned = True
                self._warn("Some samples are NaN or infinite, and pass through as they came.")
        return out


def denoise(
    iq: ArrayLike,
    model: str | os.PathLike[str] | Model = DEFAULT_DENOISER,
    threads: int = 1,
    *,
    dropouts: Iterable[Span] = (),
    fill_zeros: bool = False,
    remove_impulses: bool = False,
    remove_tones: bool = False,
    provider: str = AUTO,
) -> IQ:
    """The samples that `gr-cognitive denoise` gives: complex64, as long as iq and aligned with it.

    iq: complex samples in one dimension, at any rate and level. model: a shipped model's name, a
    path, or a `Model`, which saves loading it on every call and brings its threads and provider.
    dropouts: (start, count) of samples to estimate from their neighbours, whatever they hold.
    fill_zeros: runs of exact zeros inside a signal are dropouts too.
    remove_impulses, remove_tones: these go even if they are wanted, like an AM carrier.
    """
    samples = complex_samples(iq)
    spans = spans_within(dropouts, len(samples))
    denoiser = Denoiser(
        model if isinstance(model, Model) else Model(model, threads, provider=provider),
        fill_zeros=fill_zeros,
        remove_impulses=remove_impulses,
        remove_tones=remove_tones,
    )
    denoiser.mark_dropouts(spans)
    out, filled = np.empty(len(samples), np.complex64), 0
    for piece in denoiser.stream([samples]):
        out[filled : filled + len(piece)] = piece
        filled += len(piece)
    return out
