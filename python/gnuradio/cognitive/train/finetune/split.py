"""The user's recordings, parted into those to learn from and those to test on."""

import logging
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from ...core.classify import classify
from ...core.contract import SINGLE_LABEL
from ...core.errors import RecordingError
from ...core.labels import N_OR_AC, NOISE, spelt_as
from ...core.model import Model
from ...data import Recording
from ...synth.units import Rng
from ..evaluate import each_labelled, recording_files
from ..scoring import MISSED
from .excerpts import Excerpt, cut
from .families import Family

logger = logging.getLogger(__name__)

Recordings = dict[Path, list[Excerpt]]

_EXCERPTS = 2000  # in all, which bounds the memory


def _named(labels: Sequence[str], label: str) -> str:
    """The model's own spelling, if it has the class."""
    name = spelt_as(labels, label)
    if not name.isprintable() or name == MISSED or (name == N_OR_AC and name not in labels):
        raise RecordingError(f"{label!r} cannot be a class of this model. Change that label.")
    return name


def _read(
    model: Model, family: Family, paths: Sequence[Path], guesses: bool, most: int, rng: Rng
) -> dict[tuple[Path, tuple[int, ...]], tuple[Path, list[Excerpt]]]:
    """By where the samples lie, since a recording has several names."""
    contract, named = model.contract, partial(_named, model.contract.labels)
    # A window model calls every other signal noise, so it cannot say whether there is one.
    listener = Model(provider="cpu") if contract.kind == SINGLE_LABEL else model

    def is_heard(excerpt: Excerpt) -> bool:
        return not excerpt.steady or bool(classify(excerpt.iq, contract.sample_rate or 1, listener))

    def read(recording: Recording) -> tuple[Recording, list[Excerpt]]:
        try:
            model.check_rate(recording.sample_rate)
        except RecordingError as error:
            raise RecordingError(f"{recording.path}: {error}") from error
        excerpts = cut(recording, contract, named, (family.gap, family.margin), most, rng)
        if not (heard := list(filter(is_heard, excerpts))):
            raise RecordingError(
                f"{recording.path} has only idle air under its labels. Record it again with more "
                f"gain, or label it {NOISE}."
            )
        return recording, heard

    return {
        (recording.storage.file.resolve(), recording.storage.offsets): (path, excerpts)
        for path, (recording, excerpts) in each_labelled(paths, read, guesses)
    }


def _labels(recordings: Recordings) -> Counter[str]:
    """In how many recordings each occurs."""
    return Counter(label for some in recordings.values() for label in {each.kind for each in some})


def _hold_out(learnt: Recordings, rng: Rng) -> Recordings:
    """Takes a quarter of each label's recordings, but never the last of any."""
    paths, total, tested = list(learnt), _labels(learnt), Recordings()
    for path in (paths[at] for at in rng.permutation(len(paths))):
        own, left = _labels({path: learnt[path]}), _labels(learnt)
        wanted = any(4 * (total[label] - left[label]) + 2 <= total[label] for label in own)
        if wanted and all(left[label] > 1 for label in own):
            tested[path] = learnt.pop(path)
    return tested


def read_split(
    model: Model,
    family: Family,
    paths: Sequence[Path],
    held_out: Sequence[Path],
    guesses: bool,
    rng: Rng,
) -> tuple[Recordings, Recordings]:
    most = max(_EXCERPTS // max(len(recording_files([*paths, *held_out])), 1), 4)
    given, named = (_read(model, family, some, guesses, most, rng) for some in (paths, held_out))
    learnt = dict(found for place, found in given.items() if place not in named)
    if not learnt:
        raise RecordingError(
            "There is nothing to learn from. Name SigMF recordings whose annotations have "
            "core:label, and do not hold them all out."
        )
    tested = dict(named.values()) if held_out else _hold_out(learnt, rng)
    if not tested:
        raise RecordingError(
            "No recording is left to test on. Give at least two recordings of each label."
        )
    for label in sorted(_labels(learnt).keys() - _labels(tested).keys()):
        logger.warning("No held-out recording has %s, so it is not tested. Record another.", label)
    return learnt, tested
