"""Mend a window before a denoiser sees it: dropouts, impulses and tones. Nothing is learnt."""

from __future__ import annotations

import numpy as np

from .frontend import IQ
from .masks import Mask, covered, run_edges
from .repairs_gaps import fill_gaps
from .repairs_impulses import Envelope, subtract_impulses
from .repairs_tones import interfering_tones

LONGEST_ZEROS = 1024  # a longer run is silence, not a dropout

_SHORTEST_WINDOW = 16
_SILENCE = 16  # zeros in a row; fewer also come by chance from a coarse converter
_LARGEST = float(np.finfo(np.float32).max)


def repair(
    iq: IQ, marked: Mask | None, fill_zeros: bool, remove_impulses: bool, remove_tones: bool
) -> None:
    """In place, at any level. Marked samples must hold zeros; NaN and infinity are filled too."""
    if len(iq) < _SHORTEST_WINDOW:
        return
    missing = np.zeros(len(iq), np.bool_) if marked is None else marked.copy()
    if not np.isfinite(iq.view(np.float32)).all():
        missing |= ~np.isfinite(iq)
        iq[missing] = 0
    lost, silent = _zeros(iq, missing, fill_zeros)
    missing |= lost
    if not (peak := np.abs(iq.view(np.float32)).max()):
        return
    exponent = 0 if 1e-4 < peak < 1e5 else int(np.frexp(peak)[1])  # for squares in single precision
    _scale(iq, -exponent)
    if remove_tones:
        known = ~(missing | silent | Envelope(iq).spikes)
        if known.any() and (tones := interfering_tones(iq, known)) is not None:
            np.subtract(iq, tones, out=iq, where=~(missing | silent))
    if remove_impulses:
        subtract_impulses(iq, missing)
    else:
        fill_gaps(iq, missing)
    iq[silent] = 0
    _scale(iq, exponent)


def _zeros(iq: IQ, missing: Mask, fill: bool) -> tuple[Mask, Mask]:
    """The exact zeros that are to be filled, and those that are silence."""
    starts, ends = run_edges((iq == 0) & ~missing)
    lost = fill & (starts > 0) & (ends < len(iq)) & (ends - starts <= LONGEST_ZEROS)
    silent = ~lost & (ends - starts >= _SILENCE)
    return covered(starts[lost], ends[lost], len(iq)), covered(
        starts[silent], ends[silent], len(iq)
    )


def _scale(iq: IQ, exponent: int) -> None:
    if exponent:
        pairs = iq.view(np.float32)
        pairs[:] = (pairs.astype(np.float64) * 2.0**exponent).clip(-_LARGEST, _LARGEST)
