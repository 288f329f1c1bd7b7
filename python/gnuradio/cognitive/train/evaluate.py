"""Score a model on labelled recordings or on fresh generated scenes."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import TypeVar

import numpy as np
from tqdm import tqdm

from ..core.classify import classify
from ..core.contract import BURSTS
from ..core.errors import RecordingError
from ..core.labels import CLASSES, N_OR_AC, NOISE, merged, spelt_as
from ..core.model import Model
from ..core.verdicts import Verdict
from ..data import Recording
from ..data.classifying import classify_recording
from ..data.opening import open_labelled
from ..data.sigmf_files import ARCHIVE, META, sidecar
from ..synth.scene import Air, Burst, make_scene
from ..synth.units import SAMPLE_RATE
from .curriculum import EVALUATION
from .scoring import Score, Truth, score, score_time

logger = logging.getLogger(__name__)

_SCENE = 250_000
_Result = TypeVar("_Result")


def counts_time(model: Model, window_ms: float | None) -> bool:
    """Whether verdicts are on windows or looks, and so are scored by time and not by burst."""
    return bool(window_ms) or model.contract.kind != BURSTS


def scored_labels(model: Model, window_ms: float | None = None) -> tuple[str, ...]:
    labels = model.contract.labels
    if not counts_time(model, window_ms):
        return labels
    return tuple(dict.fromkeys([*map(merged, labels), NOISE]))


def score_verdicts(
    truths: Iterable[Truth],
    verdicts: Iterable[Verdict],
    model: Model,
    window_ms: float | None = None,
) -> Score:
    rule = score_time if counts_time(model, window_ms) else score
    return rule(truths, verdicts, scored_labels(model, window_ms))


def score_recording(recording: Recording, model: Model, window_ms: float | None = None) -> Score:
    verdicts = classify_recording(recording, model, window_ms)
    named = cache(partial(spelt_as, (*CLASSES, N_OR_AC, *model.contract.labels)))
    truths = [replace(each, label=named(each.label)) for each in recording.annotations]
    return score_verdicts(truths, verdicts, model, window_ms)


def recording_files(paths: Sequence[Path]) -> list[Path]:
    """The files, and the SigMF recordings in the folders; an archive yields to its sidecar."""
    return [
        file
        for path in paths
        for file in (sorted(path.iterdir()) if path.is_dir() else [path])
        if file == path
        or file.suffix.lower() == META
        or (file.suffix.lower() == ARCHIVE and not sidecar(file))
    ]


def each_labelled(
    paths: Sequence[Path], work: Callable[[Recording], _Result], guesses: bool = False
) -> Iterator[tuple[Path, _Result]]:
    """paths: files or folders. A file in a folder that is bad or has no labels is left out."""
    for file in tqdm(recording_files(paths), unit="file", leave=False, disable=None):
        try:
            recording = open_labelled(file, guesses)
            if not any(annotation.label for annotation in recording.annotations):
                cure = ", or add --use-guesses to trust a model's" if recording.guesses else ""
                raise RecordingError(
                    f"{file} has no labels. Add annotations with core:label{cure}."
                )
            yield file, work(recording)
        except RecordingError as error:
            if file in paths:
                raise
            logger.warning("Left out %s: %s", file.name, error)


def score_recordings(
    paths: Sequence[Path], model: Model, window_ms: float | None = None, guesses: bool = False
) -> dict[str, Score]:
    """By source: files whose names agree up to the first underscore."""
    sources: dict[str, Score] = defaultdict(Score)
    work = partial(score_recording, model=model, window_ms=window_ms)
    for file, result in each_labelled(paths, work, guesses):
        sources[file.stem.partition("_")[0]] += result
    if not any(source.outcomes for source in sources.values()):
        raise RecordingError(
            "There is no labelled burst to score. "
            "Name SigMF recordings whose annotations have core:label."
        )
    return sources


def score_air(
    air: Air, scenes: int, seed: Sequence[int], model: Model, window_ms: float | None = None
) -> Score:
    """Scenes of 12.5 ms, or of one longer look, that training and calibration cannot have drawn."""
    rng = np.random.default_rng([seed[0], EVALUATION, *seed[1:]])
    look = round((window_ms or 0) * 1e-3 * SAMPLE_RATE) or _SCENE
    samples = max(_SCENE // look, 1) * look
    total = Score()
    for _ in range(scenes):
        iq, bursts = make_scene(samples, air, rng)
        verdicts = classify(iq, SAMPLE_RATE, model, window_ms=window_ms)
        idle = [] if air.labels else [Burst(0, samples, NOISE, "idle", 0.0)]
        total += score_verdicts(bursts + idle, verdicts, model, window_ms)
    return total
