"""Every experiment of the study, in the order that they run."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ..core.model import Model
from ..core.shipped import DEFAULT_MODEL
from ..train.evaluate import score_recordings, scored_labels
from ..train.figures import figures
from ..train.window_scores import LOOK
from . import curves, overlaps
from .latency import latency
from .levels import levels
from .study import PROTOCOLS, Study


def _models(study: Study) -> dict[str, Model]:
    models: dict[str, Model] = {}
    for protocol in PROTOCOLS:
        some = {name: study.model(protocol, name) for name in study.size.steps}
        some |= overlaps.variants(study, protocol)
        models |= {f"{protocol}/{name}": model for name, model in some.items()}
    return models


def _on_captures(
    study: Study, models: dict[str, Model], paths: Sequence[Path]
) -> dict[str, dict[str, Any]]:
    """By model and class, the share of labelled time that is right."""
    look_ms = LOOK / study.default_model.contract.stated_rate * 1e3
    runs = {f"{DEFAULT_MODEL}, looks": (study.default_model, look_ms)}
    runs |= {name: (model, 0.0) for name, model in models.items()}
    scores = {}
    for name, (model, window_ms) in runs.items():
        sources = score_recordings(paths, model, window_ms)
        result = figures(sources, scored_labels(model, window_ms), "samples")
        scores[name] = {"all": result["total"]["right"]}
        scores[name] |= {label: row["right"] for label, row in result["classes"].items()}
    return scores


def run_all(study: Study, captures: Sequence[Path]) -> dict[str, Any]:
    """captures: labelled recordings, or folders of them, to score every model on."""
    for path in captures:  # a mistake shows now, and not after the training
        score_recordings([path], study.default_model)
    results: dict[str, Any] = {
        "snrs_db": study.size.snrs_db,
        "curves": {protocol: curves.snr_curves(study, protocol) for protocol in PROTOCOLS},
        "overlaps": {
            protocol: study.result(
                f"{protocol}/overlaps", partial(overlaps.tables, study, protocol)
            )
            for protocol in PROTOCOLS
        },
    }
    for measure in (
        curves.conditions,
        curves.duel,
        curves.looks,
        overlaps.streams,
        levels,
        latency,
    ):
        results[measure.__name__] = study.result(measure.__name__, partial(measure, study))
    models = _models(study)
    results["training"] = {name: model.contract.provenance for name, model in models.items()}
    results["captures"] = _on_captures(study, models, captures) if captures else {}
    return results
