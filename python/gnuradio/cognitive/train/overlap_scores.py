"""Scores for two protocols at once."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from ..core.labels import TPRIME_CLASSES, merged
from ..core.verdicts import Verdict
from ..core.window_judge import PRESENT
from ..synth.scene import Burst


def _auc(scores: NDArray[Any], truth: NDArray[np.bool_]) -> float:
    """The area under the ROC curve, from the Mann-Whitney statistic."""
    present, absent = int(truth.sum()), int((~truth).sum())
    return float((rankdata(scores)[truth].mean() - (present + 1) / 2) / absent)


def multi_label_scores(probabilities: NDArray[Any], classes: NDArray[Any]) -> dict[str, Any]:
    """The paper's Tables VI and VII. Both arguments are (windows, TPRIME_CLASSES).

    exact: every output is right. single: one true class or more fires. false_alarm: an absent
    class fires, which `single` does not notice.
    """
    truth, fired = classes > 0.5, probabilities > PRESENT
    hits = truth & fired
    occurring = [c for c in range(truth.shape[1]) if truth[:, c].any()]
    areas = [_auc(probabilities[:, c], truth[:, c]) for c in occurring if not truth[:, c].all()]
    return {
        "exact": float((truth == fired).all(1).mean()),
        "single": float(hits.any(1).mean()),
        "false_alarm": float((fired & ~truth).any(1).mean()),
        "auc": float(np.mean(areas)) if areas else None,
        "classes": {
            TPRIME_CLASSES[c]: {
                "precision": float(hits[:, c].sum() / max(fired[:, c].sum(), 1)),
                "recall": float(hits[:, c].sum() / truth[:, c].sum()),
                "windows": int(truth[:, c].sum()),
            }
            for c in occurring
        },
    }


def _cover(spans: Iterable[tuple[int, int]], samples: int) -> NDArray[np.bool_]:
    covered = np.zeros(samples, bool)
    for start, count in spans:
        covered[start : start + count] = True
    return covered


def both_named(bursts: Sequence[Burst], verdicts: Sequence[Verdict], samples: int) -> list[int]:
    """(named, exact, placed, all) samples in which two networks of different protocols both send.

    named: each protocol has a verdict there. exact: and no other label has. placed: and each
    has its network's offset.
    """
    sent, named, placed = np.ones((3, samples), bool)
    for offset_hz, label in {(burst.offset_hz, merged(burst.label)) for burst in bursts}:
        sent &= _cover(((b.start, b.count) for b in bursts if b.offset_hz == offset_hz), samples)
        right = [verdict for verdict in verdicts if merged(verdict.label) == label]
        named &= _cover((v[:2] for v in right), samples)
        placed &= _cover((v[:2] for v in right if v.offset_hz == offset_hz), samples)
    labels = {merged(burst.label) for burst in bursts}
    exact = named & ~_cover((v[:2] for v in verdicts if merged(v.label) not in labels), samples)
    return [int((sent & right).sum()) for right in (named, exact, exact & placed, sent)]
