"""Score a model on the data released with the T-PRIME paper."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from ..core.contract import BURSTS, MULTI_LABEL
from ..core.errors import ModelError, RecordingError
from ..core.labels import TPRIME_CLASSES
from ..core.model import Model
from ..core.window_judge import judge_windows
from ..data import tprime_sets
from ..synth.paper import PAPER_CHANNELS
from .field_windows import classes_row
from .overlap_scores import multi_label_scores
from .paper_windows import BurstWindows
from .window_scores import labels_of, name_windows, window_of

_SNRS_DB = range(-30, 31, 5)
_WINDOWS_A_CHANNEL = 200


def _score_bursts(folder: Path, model: Model, seed: int) -> dict[str, dict[str, Any]]:
    bursts = BurstWindows.from_folder(folder, window_of(model), window_of(model), seed)
    rng, count = np.random.default_rng(seed), min(_WINDOWS_A_CHANNEL, bursts.size)
    scores = {}
    for snr_db in tqdm(_SNRS_DB, unit="SNR", leave=False, disable=None):
        tests = [bursts.test(count, channel, snr_db, rng) for channel in PAPER_CHANNELS]
        right = np.concatenate([name_windows(model, iq) == labels_of(rows) for iq, rows in tests])
        scores[f"{snr_db} dB"] = {"windows": len(right), "right": float(right.mean())}
    return scores


def _score_captures(captures: list[tprime_sets.Capture], model: Model) -> dict[str, dict[str, Any]]:
    """As in the paper, samples go in at their own rate."""
    window, multi_label = window_of(model), model.contract.kind == MULTI_LABEL
    groups = defaultdict(list)
    for capture in tqdm(captures, unit="file", leave=False, disable=None):
        if not (count := capture.samples // window):
            continue
        iq = capture.read(0, count * window).reshape(count, window)
        if multi_label:
            said = np.zeros((count, len(TPRIME_CLASSES)), np.float32)
            said[:, list(map(TPRIME_CLASSES.index, model.contract.labels))] = judge_windows(
                model, iq
            )
        else:
            said = np.array([classes_row([label]) for label in name_windows(model, iq)])
        for name in ("all", capture.group):
            groups[name].append((said, np.tile(classes_row(capture.labels), (count, 1))))
    if not groups:
        raise RecordingError(f"No test capture has {window} samples. Add longer files.")
    joined = {
        name: list(map(np.concatenate, zip(*parts, strict=True))) for name, parts in groups.items()
    }
    return {
        name: {"windows": len(rows[0]), **multi_label_scores(*rows)}
        for name, rows in joined.items()
    }


def score_folder(
    folder: Path, hold_out: str | None, model: Model, seed: int
) -> dict[str, dict[str, Any]]:
    """Bursts by SNR, or the captures of the test split by group."""
    if model.contract.kind != BURSTS and not set(model.contract.labels) <= set(TPRIME_CLASSES):
        raise ModelError(f"{model.path} has other classes than the paper's. Use another model.")
    if not tprime_sets.holds_bursts(folder):
        return _score_captures(tprime_sets.split(folder, hold_out)[1], model)
    if hold_out:
        raise RecordingError(f"{folder} holds bursts and no rooms. Leave out --hold-out.")
    return _score_bursts(folder, model, seed)
