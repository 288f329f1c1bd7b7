"""A score as figures that can be printed, plotted or saved as JSON."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from ..core.labels import NOISE, UNKNOWN
from .scoring import MISSED, Score


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def _totals(score: Score, named: Sequence[str], unit: str) -> dict[str, Any]:
    right, count = score.right(named)
    false = {
        "false_bursts": score.false_bursts,
        "false_share": _share(score.false_bursts, score.named_verdicts),
    }
    return {
        unit: count,
        "right": _share(right, count),
        **(false if unit == "bursts" else {}),
        "other_airtime_named": _share(score.other_samples_named, score.other_samples),
    }


def figures(
    sources: Mapping[str, Score], labels: Sequence[str], unit: str = "bursts"
) -> dict[str, Any]:
    """Shares run from 0 to 1, and are None where there is nothing to count.

    Totals and means cover the named classes; `unknown` and `noise` have their own rows.
    unit: what the scores count, bursts or samples.
    """
    total = Score()
    for score in sources.values():
        total += score
    named = [label for label in labels if label not in (UNKNOWN, NOISE)]
    present = [label for label in dict.fromkeys([*labels, UNKNOWN]) if total.right([label])[1]]
    said: Counter[tuple[str, str]] = Counter()
    for outcome, count in total.outcomes.items():
        said[outcome.label, outcome.said] += count
    answers = [*labels, *sorted({answer for _, answer in said} - {*labels, MISSED})]
    answers += [MISSED] * (unit == "bursts")
    snrs = sorted({o.snr_db for o in total.outcomes if o.snr_db is not None and o.label in named})
    return {
        "total": _totals(total, named, unit),
        "sources": {name: _totals(score, named, unit) for name, score in sources.items()},
        "classes": {
            label: {
                unit: total.right([label])[1],
                "right": _share(*total.right([label])),
                "precision": _share(
                    said[label, label], sum(said[other, label] for other in present)
                ),
            }
            for label in present
        },
        "confusion": {
            label: {answer: said[label, answer] for answer in answers} for label in present
        },
        "snr_db": {
            snr: {
                "mean": total.mean_accuracy(named, snr),
                **{label: _share(*total.right([label], snr)) for label in present},
            }
            for snr in snrs
        },
    }
