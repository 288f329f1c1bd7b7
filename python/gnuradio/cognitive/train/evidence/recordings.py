"""The gain on strong real bursts, which are taken as clean and given white noise to 0 dB.

A burst is strong if its power stands far enough over the recording's idle air. That holds whatever
the shape of the noise, which a floor read from the spectrum would not. The burst's own noise counts
as signal, so no method can gain much more than that SNR.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...core.errors import RecordingError
from ...data import Annotation, Recording
from ...data.opening import open_labelled
from ...synth.units import IQ, power
from ..evaluate import recording_files
from .measures import all_gains, merge, ratio_db
from .methods import SHORTEST
from .plan import Plan, progress
from .trial import in_noise

STRONG_DB = 15

_LONGEST = 1 << 18  # samples that are read of a burst
_BLOCK, _MOST_BLOCKS, _FEWEST_BLOCKS = 256, 1000, 4  # of idle air


def _idle_power(recording: Recording) -> float | None:
    """The median over blocks outside every annotation, so that a missed burst does not count."""
    idle = np.ones(recording.samples // _BLOCK, bool)
    for span in recording.annotations:
        idle[span.start // _BLOCK : (span.start + span.count) // _BLOCK + 1] = False
    blocks = np.flatnonzero(idle)
    if len(blocks) < _FEWEST_BLOCKS:
        return None
    blocks = blocks[:: len(blocks) // _MOST_BLOCKS + 1]
    powers = [power(recording.read(int(block) * _BLOCK, _BLOCK)) for block in blocks]
    return float(np.median(np.nan_to_num(powers, nan=np.inf)))


def _snr_db(span: Annotation, iq: IQ, idle: float | None) -> float | None:
    if span.snr_db is not None or idle is None:
        return span.snr_db
    return ratio_db(max(power(iq) - idle, 0), idle)


def _score(plan: Plan, recording: Recording) -> dict[str, Any] | str:
    """Its figures, or why it has none."""
    idle, snrs_db, results = _idle_power(recording), [], []
    for span in recording.annotations:
        iq = recording.read(span.start, min(span.count, _LONGEST))
        if len(iq) < SHORTEST or not 0 < power(iq) < np.inf:
            continue
        if (snr_db := _snr_db(span, iq, idle)) is None:
            return "no idle air or cognitive:snr_db to tell its SNR by"
        snrs_db.append(snr_db)
        if snr_db >= STRONG_DB:
            clean = iq / np.float32(power(iq) ** 0.5)
            rng = plan.rng("recording", recording.path.stem, span.start)
            trials = (in_noise(clean, 0, rng) for _ in range(plan.count(4)))
            results.append(merge(all_gains(trial, plan.methods) for trial in trials))
    if not snrs_db:
        return f"no annotated burst of {SHORTEST} finite samples or more"
    if not results:
        return f"its strongest burst has an SNR of {max(snrs_db):.1f} dB"
    strong = [snr_db for snr_db in snrs_db if snr_db >= STRONG_DB]
    return {"bursts": len(results), "snr_db": float(np.mean(strong)), "methods": merge(results)}


def measure(plan: Plan, paths: Sequence[Path], guesses: bool = False) -> dict[str, Any]:
    """paths: files or folders. Means are in dB: over a recording's bursts, then over recordings."""
    files = recording_files(paths)
    stems = [file.stem for file in files]
    scores: dict[str, Any] = {}
    left_out: dict[str, str] = {}
    for file in progress(files, "Recordings"):
        name = file.stem if stems.count(file.stem) == 1 else str(file)
        try:
            result = _score(plan, open_labelled(file, guesses))
        except RecordingError as error:
            if file in paths:
                raise
            result = str(error)
        if isinstance(result, str):
            left_out[name] = result
        else:
            scores[name] = result
    if not scores:
        cause = "".join(f" ({name}: {why})" for name, why in list(left_out.items())[:1])
        raise RecordingError(
            f"There is no strong burst to take as clean{cause}. Name SigMF recordings with "
            f"annotated bursts at least {STRONG_DB} dB over their idle air."
        )
    mean = merge(score["methods"] for score in scores.values())
    return {"strong_db": STRONG_DB, "scored": scores, "mean": mean, "left_out": left_out}
