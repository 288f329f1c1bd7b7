"""Score a model on labelled recordings or on fresh generated scenes."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..core.classify import classify, classify_chunks
from ..core.model import Model
from ..core.verdicts import Verdict
from ..data import Recording
from ..synth.scene import Air, make_scene
from ..synth.units import SAMPLE_RATE
from .curriculum import EVALUATION
from .scoring import Score, score

_CHUNK = 1 << 17
_SCENE = 250_000


def _verdicts(recording: Recording, model: Model) -> Iterator[Verdict]:
    for segment in recording.segments:
        end = segment.start + segment.count
        chunks = (
            recording.read(at, min(_CHUNK, end - at)) for at in range(segment.start, end, _CHUNK)
        )
        for verdict in classify_chunks(chunks, recording.sample_rate, model):
            yield verdict._replace(sample_start=segment.start + verdict.sample_start)


def score_recording(recording: Recording, model: Model) -> Score:
    return score(recording.annotations, _verdicts(recording, model), model.contract.labels)


def score_air(air: Air, scenes: int, seed: Sequence[int], model: Model) -> Score:
    """Scenes of 12.5 ms that neither training nor calibration can have drawn."""
    rng = np.random.default_rng([seed[0], EVALUATION, *seed[1:]])
    total = Score()
    for _ in range(scenes):
        iq, bursts = make_scene(_SCENE, air, rng)
        total += score(bursts, classify(iq, SAMPLE_RATE, model), model.contract.labels)
    return total
