"""From labelled recordings to a fine-tuned file and its scores."""

import hashlib
import logging
from collections import Counter
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ...core.errors import RecordingError
from ...core.model import Model
from ...data import replacing
from .. import export, ranks
from . import fit, stored
from .excerpts import Excerpt
from .families import Family, Tuned
from .rows import KEEP, Rows, joined, lessons, rehearsal
from .scores import confusions
from .split import read_split

logger = logging.getLogger(__name__)

_STREAM = 100  # of a seed; train/curriculum.py has the others
_READING, _LEARNING, _CALIBRATION, _TESTING = range(4)


def _examples(
    family: Family, excerpts: Sequence[Excerpt], count: int, rng: np.random.Generator
) -> list[Rows]:
    """count: in proportion to the steps, so that a trial run stays short."""
    labels, rows = sorted({excerpt.kind for excerpt in excerpts}), list[Rows]()
    for label in labels:
        some = [excerpt for excerpt in excerpts if excerpt.kind == label]
        rows += lessons(family, some, max(count // (2 + len(labels) // 2), len(some)), rng)
        if not any(label in each.label for each in rows):
            raise RecordingError(
                f"{family.contract.name} hears nothing where the label is {label!r}. "
                "Record it again with more gain, or nearer."
            )
    return [*rows, *rehearsal(family, count + 20, rng)]


@torch.no_grad()
def _write(tuned: Tuned, excerpts: Sequence[Excerpt], notes: dict[str, Any], path: Path) -> float:
    """Returns the file's difference from torch."""
    family, graph = tuned.family, deepcopy(tuned.family.graph)
    feeds = [feed for feed, spans in map(family.feed, (e.iq for e in excerpts[:20])) if len(spans)]
    contract = family.attach(graph, tuned, family.tap(feeds[0]))
    contract = replace(contract, name=f"{contract.name}-tuned", provenance=notes)
    export.save(graph, contract, path)
    model = Model(path, provider="cpu")
    errors = torch.cat([family.compare(model, tuned, feed).abs().flatten() for feed in feeds])
    return export.check_difference(float(np.quantile(errors.numpy(), 0.999)))


def finetune(
    model: Model,
    paths: Sequence[Path],
    held_out: Sequence[Path],
    seed: int,
    steps: int,
    output: Path,
    guesses: bool = False,
) -> dict[str, Any]:
    """held_out: the recordings to test on; if empty, a quarter of `paths`. Returns the report.

    guesses: whether a model's labels count as true.
    """

    def rng(purpose: int, rank: int = 0) -> np.random.Generator:
        return np.random.default_rng([seed, _STREAM, purpose, rank])

    torch.set_num_threads(1)  # the batches are tiny
    family, earlier = stored.open_family(model)
    learnt, tested = read_split(model, family, paths, held_out, guesses, rng(_READING))
    excerpts = [excerpt for some in learnt.values() for excerpt in some]
    counts = Counter(excerpt.kind for excerpt in excerpts)
    logger.info("Learning from %s.", ", ".join(f"{n} of {label}" for label, n in counts.items()))

    fresh = _examples(family, excerpts, steps * family.examples, rng(_LEARNING, ranks.rank()))
    rows = joined([*earlier, *fresh])
    unseen = joined(rehearsal(family, steps // 2 + 20, rng(_CALIBRATION)))
    labels = set(rows.label.tolist()) - {KEEP}
    taught = [
        label
        for label in dict.fromkeys([*model.contract.labels, *sorted(labels)])
        if label in labels
    ]
    alike = fit.look_alikes(fit.fit(family, rows, taught, seed, steps // 8 + 1), unseen)
    rows = rows.where(~np.isin(rows.kind, alike) | (rows.label != KEEP))
    tuned = fit.fit(family, rows, taught, seed, steps)
    lift = fit.calibrate(tuned, unseen.where(~np.isin(unseen.kind, alike)))
    if family.skips:
        tuned.least_doubt = fit.least_doubt(family, rows)

    logger.info("Exporting and scoring.")
    notes = {
        "command": f"gr-cognitive finetune --seed {seed} --steps {steps}",
        "data": [path.name for path in learnt],
        "start": {"sha256": hashlib.sha256(model.path.read_bytes()).hexdigest()}
        | model.contract.provenance,
        "calibration": lift,
        "least_doubt": tuned.least_doubt,
        **export.VERSIONS,
    }
    with replacing(output) as temporary:
        difference = _write(tuned, excerpts, notes, temporary)
        stored.remember(temporary, family.contract, rows, rng(_LEARNING))
        models, testing = [model, Model(temporary, provider="cpu")], rng(_TESTING)
        scenes = (family.generated(True, testing) for _ in range(steps // 3 + 5))
        generated = confusions(models, (scene for scene in scenes if scene.kind not in alike))
        recorded = confusions(models, (excerpt for some in tested.values() for excerpt in some))
    return {
        "labels": list(tuned.labels),
        "learnt_from": dict(counts),
        "held_out": [str(path) for path in tested],
        "tested_on": dict(Counter(each.kind for some in tested.values() for each in some)),
        "before": recorded[0],
        "after": recorded[1],
        "old_classes": {
            label: {"before": row.get(label, 0.0), "after": generated[1][label].get(label, 0.0)}
            for label, row in generated[0].items()
        },
        "taken_over": alike,
        "calibration": lift,
        "difference_from_torch": difference,
    }
