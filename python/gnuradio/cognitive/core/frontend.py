"""Resampling, slicing and normalising on NumPy arrays, without GNU Radio.

These run the kernels of the blocks `resampler`, `iq_slicer` and `rms_normalize`, so on one machine
they give the same bits. The kernels release the GIL. A bad argument raises ValueError.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import RecordingError
from .native import dsp

IQ = NDArray[np.complex64]

_PIECE = 1 << 16  # samples converted or resampled at a time


@dataclass(frozen=True)
class Batch:
    """Consecutive normalised windows of one segment. The arrays are the caller's to keep.

    iq: complex64 (n, window), n >= 1.
    gains: float64 (n,), the amplitudes taken out: input = iq * gain + DC. Silence has gain 1.
    start: offset of the first window in the resampled segment; the rest follow a hop apart.
    valid: real samples in the last window if this batch ends the segment, otherwise None.
    bad_samples: NaN and infinite samples that became zeros, summed over the windows.
    """

    iq: IQ
    gains: NDArray[np.float64]
    start: int
    valid: int | None
    bad_samples: int


def complex_samples(iq: ArrayLike) -> NDArray[Any]:
    """A user's samples as an array, unless they are not complex and in one dimension."""
    samples = np.asarray(iq)
    if samples.ndim != 1 or samples.dtype.kind != "c":
        raise RecordingError(
            f"iq is {samples.dtype} with shape {samples.shape}, not complex samples in one "
            "dimension. Combine I and Q first, as in `i + 1j * q`."
        )
    return samples


def ratio(in_rate: float, out_rate: float) -> tuple[int, int]:
    """Return the (interpolation, decimation) used between two rates; it is off by under 8 ppm."""
    return dsp.nearest_ratio(in_rate, out_rate)


def resample(iq: NDArray[Any], in_rate: float, out_rate: float, offset_hz: float = 0.0) -> IQ:
    """Resample a whole signal with no delay: output k lies at input position k * D / I.

    iq: (samples,). Returns a new complex64 array of ceil(samples * I / D), with I, D from `ratio`.
    An offset_hz other than zero is moved to the centre, after DC is taken out.
    """
    iq = _one_dimensional(iq)
    interpolation, decimation = ratio(in_rate, out_rate)
    out = np.empty(-(-len(iq) * interpolation // decimation), np.complex64)
    filled = 0
    for piece in _resampled(_pieces([iq]), dsp.Resampler(in_rate, out_rate, offset_hz)):
        out[filled : filled + len(piece)] = piece
        filled += len(piece)
    return out


def windows(
    chunks: Iterable[NDArray[Any]],
    in_rate: float,
    out_rate: float,
    window: int,
    hop: int,
    remove_dc: bool,
    batch: int,
    offset_hz: float = 0.0,
) -> Iterator[Batch]:
    """Resample, slice and normalise one segment, in flat memory.

    chunks: its samples in order, as 1-D arrays of any size; how they are split changes nothing.
    window and hop count samples at out_rate. Every batch but the last holds `batch` windows, and
    an empty segment gives none.
    """
    if batch < 1:
        raise ValueError(f"batch is {batch}. Give the number of windows per batch, at least 1.")
    pieces = _pieces(chunks)
    if offset_hz or ratio(in_rate, out_rate) != (1, 1):
        pieces = _resampled(pieces, dsp.Resampler(in_rate, out_rate, offset_hz))
    return _batches(
        pieces, dsp.Slicer(window, hop), dsp.Normalizer(remove_dc), (batch, window), hop
    )


def _one_dimensional(iq: NDArray[Any]) -> NDArray[Any]:
    iq = np.asarray(iq)
    if iq.ndim != 1:
        raise ValueError(f"The samples have shape {iq.shape}. Give one channel, as a 1-D array.")
    return iq


def _pieces(chunks: Iterable[NDArray[Any]]) -> Iterator[IQ]:
    """Yield short contiguous complex64 arrays, which are views where the chunk allows."""
    for chunk in map(_one_dimensional, chunks):
        for start in range(0, len(chunk), _PIECE):
            yield np.require(chunk[start : start + _PIECE], np.complex64, ["C", "A"])


def _resampled(pieces: Iterable[IQ], resampler: dsp.Resampler) -> Iterator[IQ]:
    """Yield the resampled stream as views of one buffer, each good until the next."""
    out = np.empty(_PIECE, np.complex64)

    def drain(rest: IQ) -> Iterator[IQ]:
        while len(rest) or resampler.ready():
            consumed, produced = resampler.process(rest, out)
            rest = rest[consumed:]
            yield out[:produced]

    for piece in pieces:
        yield from drain(piece)
    resampler.finish()
    yield from drain(np.empty(0, np.complex64))


def _batches(
    pieces: Iterable[IQ],
    slicer: dsp.Slicer,
    normalizer: dsp.Normalizer,
    shape: tuple[int, int],
    hop: int,
) -> Iterator[Batch]:
    batch, window = shape
    iq = np.empty(shape, np.complex64)
    filled = start = 0
    for piece in pieces:
        used = 0
        while used < len(piece):
            consumed, produced = slicer.process(piece[used:], iq[filled:])
            used += consumed
            filled += produced
            if filled == batch:
                gains, bad_samples = normalizer.apply(iq, window)
                yield Batch(iq, gains, start, None, bad_samples)
                iq = np.empty(shape, np.complex64)
                filled = 0
                start += batch * hop

    if valid := slicer.finish(iq[filled:]):
        iq = iq[: filled + 1]
        gains, bad_samples = normalizer.apply(iq, valid)
        yield Batch(iq, gains, start, valid, bad_samples)
