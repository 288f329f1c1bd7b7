"""Train the head, and set its bar against `unknown` and the old classes."""

import logging
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import ndimage
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, one_hot

from ...core.labels import NOISE, UNKNOWN
from ...nets.tuning import MARKS, Head
from ...synth.others import KINDS
from .. import feed, loop, ranks
from .families import Family, Tuned, log_of
from .rows import KEEP, Rows

logger = logging.getLogger(__name__)

_TAUGHT, _REHEARSED = 64, 192  # rows in a batch
_WIDER, _BLUR = 0.3, 0.2  # in a new class's own spread, and in that of all rows
_ALIKE = 0.27  # a class that takes more of a generated kind, though taught not to, is that kind
_BOLDEST = 3.5  # in log-odds
_SURELY_DOUBTED, _UNSEEN = 0.2, 0.005  # see `least_doubt`
_ALLOWED = 0.008  # the share of a class's verdicts that may change


def fit(family: Family, rows: Rows, taught: Sequence[str], seed: int, steps: int) -> Tuned:
    """A few bursts span less than their class does, so a new class's rows are spread wider.

    The head also learns to tell the generated kinds apart, which shows it what matters in a signal.
    """
    torch.manual_seed(seed)
    head = Head(torch.from_numpy(rows.features[:: len(rows.own) // 8000 + 1]).float(), len(taught))
    tuned, kinds = Tuned(family, head, taught), list(dict.fromkeys(["", *KINDS, *taught]))
    kind = np.array([kinds.index(each) for each in rows.kind])
    sorter = nn.Linear(head.out.in_features, len(kinds))
    groups = [np.flatnonzero(rows.label == label) for label in (KEEP, *taught)]
    sizes = [_REHEARSED, *[max(_TAUGHT // len(taught), 16)] * len(taught)]
    wider = np.repeat([_WIDER * (label in tuned.new) for label in (KEEP, *taught)], sizes)
    target = one_hot(torch.repeat_interleave(torch.tensor(sizes))).float().to(loop.device())
    # For each gate but the first, which of the model's classes it stands for.
    same = (tuned.placing(taught) @ tuned.placing(family.classes).T).to(loop.device())

    def batches(first: int) -> feed.Batches:
        for step in range(first, steps):
            rng = feed.step_rng(seed, step)
            picks = np.hstack([rng.choice(g, (3, n)) for g, n in zip(groups, sizes, strict=True)])
            yield rows.features[picks], rows.own[picks[0]], rows.marks[picks[0]], kind[picks[0]]

    def loss(features: Tensor, own: Tensor, marks: Tensor, kind: Tensor) -> Tensor:
        """Where the model is right already, the head may leave it or say the same."""
        row, one, other = features.float()
        row = row + row.new_tensor(wider)[:, None] * (one - other)
        state = head.state(row + _BLUR * head.spread * torch.randn_like(row))
        logits, agreed = head.out(state), own @ same.T
        leaving = target[:, :1] + (target[:, 1:] * agreed).sum(1, keepdim=True)
        right = torch.cat([leaving, target[:, 1:] + target[:, :1] * agreed], 1)
        naming = -(logits[:, :-MARKS].log_softmax(1) + log_of(right)).logsumexp(1).mean()
        marking = logits[_REHEARSED:, -MARKS:], marks[_REHEARSED:].float()
        sorting = cross_entropy(sorter(state), kind)
        return naming + sorting + binary_cross_entropy_with_logits(*marking)

    net = nn.ModuleList([head, sorter]).to(loop.device()).train()
    optimizer = torch.optim.AdamW(net.parameters(), weight_decay=0.1, fused=True)
    recipe = feed.Recipe(seed, steps, learning_rate=2e-3)
    with tempfile.TemporaryDirectory() as folder:  # it is too short a run to resume
        loop.follow(recipe, {}, net, [optimizer], batches, loss, Path(folder, "head"))
    return tuned.eval()


@torch.no_grad()
def _logits(tuned: Tuned, rows: Rows) -> Tensor:
    logits: Tensor = tuned.head(torch.from_numpy(rows.features).float())[:, :-MARKS]
    return logits


def _changed(tuned: Tuned, rows: Rows, logits: Tensor, bar: float) -> NDArray[np.bool_]:
    """For each row, whether the head takes its verdict from the model's own class."""
    first = tuned.placing(tuned.family.classes)[torch.from_numpy(rows.own.argmax(1))]
    _, verdict, counts = torch.from_numpy(rows.verdict).unique(True, True, True)
    means = (
        (torch.zeros_like(logits).index_add(0, verdict, logits)[verdict]) / counts[verdict, None]
    )
    taken = means.softmax(1)[:, 1:] * (1 - first @ tuned.placing(tuned.taught).T)
    return np.asarray(taken.sum(1) > bar)


def look_alikes(tuned: Tuned, unseen: Rows) -> list[str]:
    """The generated kinds that are what the user taught, as Zigbee is if they recorded Zigbee."""
    changed = _changed(tuned, unseen, _logits(tuned, unseen), 0.5)
    kinds = [kind for kind in KINDS if kind in unseen.kind]
    return ranks.from_first([k for k in kinds if changed[unseen.kind == k].mean() > _ALIKE])


def least_doubt(family: Family, rows: Rows) -> float:
    """The most that keeps from the head only a few of each label's examples that need it.

    It is near 0 if the model takes what was taught for idle air, or is sure of a wrong class.
    """
    is_wrong = np.array(family.classes)[rows.own.argmax(1)] != rows.label
    doubts, bars = rows.own[:, family.classes.index(UNKNOWN)], [_SURELY_DOUBTED]
    for label in set(rows.label.tolist()) - {KEEP}:
        mine = rows.label == label
        examples = np.unique(rows.verdict[mine] - rows.own[mine].argmax(1), return_inverse=True)[1]
        each = np.unique(examples)
        needs = ndimage.maximum(is_wrong[mine], examples, each)
        most = np.where(needs, ndimage.maximum(doubts[mine], examples, each), 1)
        bars.append(float(np.quantile(most, _UNSEEN)))
    return min(bars)


@torch.no_grad()
def calibrate(tuned: Tuned, unseen: Rows) -> float:
    """Make the head as bold as it can be while it leaves the old classes and `unknown` alone.

    Its own lessons cannot tell how bold: it knows those too well. Returns the change of its logits.
    """
    own, logits = np.array(tuned.family.classes)[unseen.own.argmax(1)], _logits(tuned, unseen)
    own[unseen.kind != ""] = UNKNOWN
    allowed = {name: tuned.family.allowed if name == UNKNOWN else _ALLOWED for name in set(own)}
    direction = torch.tensor([0.0, *(float(label != NOISE) for label in tuned.taught)])
    for lift in np.arange(_BOLDEST if tuned.new else 0, -4.1, -0.25).tolist():
        changed = _changed(tuned, unseen, logits + lift * direction, tuned.family.bar)
        if all(changed[own == name].mean() <= share for name, share in allowed.items()):
            break
    else:
        logger.warning("One of your labels is much like an old class. See what each lost.")
    tuned.head.out.bias[:-MARKS] += lift * direction
    return float(lift)
