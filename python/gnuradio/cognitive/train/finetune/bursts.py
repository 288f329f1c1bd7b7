"""Fine-tuning `wifi-stream`, which names tokens, marks where bursts lie and judges looks."""

from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
import torch
from onnx import ModelProto
from torch import Tensor
from torch.nn.functional import pad

from ...core.contract import Contract
from ...core.labels import CLASSES, UNKNOWN
from ...core.model import Model
from ...core.native import dsp
from ...core.session import Feed
from ...core.tensors import EVIDENCE, FEATURES, INPUT, LOOKS, MEASUREMENTS, OUTPUT, SUMS
from ...nets import tuning
from ...nets.pairs import constant
from ...nets.wifi_stream import TRACK_SIZES, TRACKS, Track
from ...synth.units import IQ, Rng
from . import air, graft
from .excerpts import Excerpt
from .families import Family, Spans, Tuned

_STATE, _UNNAMED = "state", "unnamed"
_JUDGED, _GATHERED, _WEIGHED = f"bursts_{OUTPUT}", f"gather_{EVIDENCE}", f"looks_{LOOKS}"


def _tracks(probabilities: Tensor) -> list[Track]:
    """With each part as (batch, tokens, values)."""
    edges = np.cumsum([0, *np.ravel(TRACKS)]).tolist()
    rows = probabilities.transpose(1, 2)
    parts = [rows[..., first:end] for first, end in pairwise(edges)]
    return [Track(*parts[at : at + 5]) for at in range(0, len(parts), 5)]


def _busy(tracks: list[Track]) -> Tensor:
    return torch.cat([tuning.means(track.busy) for track in tracks], 2).amax(2, keepdim=True)


def _pooling(busy: Tensor, starts: Tensor, power: Tensor) -> Tensor:
    """(batch, tokens, tokens): how much each token seems part of the same burst as each other."""
    tokens = int(busy.shape[1])
    steps = (busy - pad(busy, (0, 0, 1, 0))[:, :tokens]).abs()
    place = constant(np.tri(tokens)) @ (3 * steps + 1.5 * starts.sum(2, keepdim=True))
    heard = busy + 0.05 * power.clamp(max=20) + 0.005  # the model may miss a new kind of burst
    weights = (-(place - place.transpose(1, 2)).abs()).exp() * heard.transpose(1, 2)
    return weights / (tokens * tuning.means(weights))


def _describe(iq: Tensor, state: Tensor, unnamed: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """As `Family.describe`, and the pooling."""
    tracks, state = _tracks(unnamed), state.transpose(1, 2)
    (traits, slots), own, busy = tuning.token_traits(iq), tracks[0], _busy(tracks)
    pool, levels = _pooling(busy, own.starts, tuning.means(slots)), torch.log(slots + 1e-9)
    doubts = torch.log(torch.cat([own.classes, busy, own.holds], 2) + 1e-4)
    features = [
        tuning.describe(pool @ traits),
        pool @ torch.cat([state, doubts], 2),
        tuning.means(pool * pool).log(),
        levels - pool @ tuning.means(levels),
        state,
        doubts,
    ]
    return torch.cat(features, 2), torch.cat([own.classes * busy, 1 - busy], 2), pool


def _judge(tuned: Tuned, iq: Tensor, state: Tensor, unnamed: Tensor, judged: Tensor) -> Tensor:
    """A new class also mends its bursts, which the model may split or take for a neighbour's."""
    features, _, pool = _describe(iq, state, unnamed)
    logits = tuned.head(features)
    gates, (own, *sides) = logits[..., : -tuning.MARKS].softmax(2), _tracks(judged)
    said = gates[..., 1:] @ tuned.placing(tuned.taught)
    labels = len(tuned.labels)
    heard, widened = 1 - said[..., labels:], partial(pad, pad=(0, len(tuned.new)))
    new = said @ torch.tensor([[float(name in tuned.new)] for name in tuned.classes])
    marks = new * logits[..., -tuning.MARKS :].sigmoid()
    inside = marks[..., :1]
    # A burst needs nearly all its tokens' votes to be named, so they vote together.
    together = (pool @ logits[..., : -tuning.MARKS]).softmax(2)
    votes = (together[..., 1:] @ tuned.placing(tuned.taught))[..., :labels]
    classes = widened(own.classes) * (1 - votes.sum(2, keepdim=True)).relu() + votes
    busy = torch.maximum(own.busy * heard, marks[..., 1:])
    rows = [classes, own.holds, busy, own.starts * (1 - inside)]
    for side in sides:
        busy = side.busy * (heard - new)
        rows += [widened(side.classes), side.offsets, side.holds, busy, side.starts]
    return torch.cat(rows, 2).transpose(1, 2)


def _choose(
    tuned: Tuned, iq: Tensor, state: Tensor, unnamed: Tensor, judged: Tensor
) -> tuple[Tensor, Tensor]:
    """The windows that the head must see, and `judged` with a row of zeros for each new class."""
    tracks, classes = _tracks(unnamed), TRACKS[0][0]
    doubt = tracks[0].classes[..., CLASSES.index(UNKNOWN)] * _busy(tracks)[..., 0]
    parts = [
        part
        for track in judged.split(TRACK_SIZES, 1)
        for part in (pad(track[:, :classes], (0, 0, 0, len(tuned.new))), track[:, classes:])
    ]
    return doubt.amax(1) >= tuned.least_doubt, torch.cat(parts, 1)


def _gather(tuned: Tuned, iq: Tensor, state: Tensor, unnamed: Tensor, evidence: Tensor) -> Tensor:
    """The head's verdict on each busy token joins the evidence."""
    features, own = tuned.family.describe(iq, state, unnamed)
    gates = tuned.head.gates(features)
    return torch.cat([evidence, gates * (1 - own[..., -1:]) * evidence[..., :1]], 2)


def _weigh(tuned: Tuned, sums: Tensor, looks: Tensor) -> Tensor:
    gates, classes = sums[:, tuned.family.contract.evidence :], len(tuned.family.classes)
    # A look that has hardly a busy token is left to the model.
    gates = gates + torch.eye(len(tuned.taught) + 1)[0] * (0.01 * sums[:, :1] + 0.1)
    named = tuned.overrule(gates / gates.sum(1, keepdim=True), looks[:, :classes])
    return torch.cat([named, looks[:, classes:]], 1)


class Bursts(Family):
    skips = True
    examples, allowed = 3, 0.015  # with fewer, the head learns the generated strangers by heart

    def __init__(self, graph: ModelProto, contract: Contract) -> None:
        super().__init__(graph, contract)
        self.margin, self.bar = 4096, contract.thresholds.named

    def _tensors(self) -> tuple[list[str], list[str]]:
        """With 8 bits if the graph has them, since the head will be given what they give."""
        offered = {tensor.name for tensor in self.graph.graph.input}
        return [name for name in (INPUT, MEASUREMENTS, FEATURES) if name in offered], [
            _STATE,
            _UNNAMED,
        ]

    def feed(self, iq: IQ) -> tuple[Feed, Spans]:
        pairs, starts = self.windows(iq)
        token = self.contract.token
        firsts = (starts[:, None] + np.arange(0, self.contract.window, token)).reshape(-1, 1)
        measured = dsp.measure_wifi(pairs.view(np.complex64)[..., 0])
        feed = {INPUT: pairs, MEASUREMENTS: measured}
        if FEATURES in self.inputs:
            feed[FEATURES] = dsp.describe_wifi(measured)
        return feed, firsts + np.array([0, token])

    def describe(self, *tensors: Tensor) -> tuple[Tensor, Tensor]:
        return _describe(*tensors)[:2]

    def generated(self, testing: bool, rng: Rng) -> Excerpt:
        if rng.random() < 0.65:
            return air.stranger(UNKNOWN, self.margin, rng)
        return air.bursty_wifi(testing, rng)

    def attach(self, graph: ModelProto, tuned: Tuned, tensors: dict[str, Tensor]) -> Contract:
        base, (windows, _, tokens) = self.contract, tensors[_UNNAMED].shape
        contract = replace(
            base, labels=tuned.labels, evidence=base.evidence + len(tuned.taught) + 1
        )
        graft.narrow(graph, _WEIGHED, SUMS, base.evidence)
        weighed = {SUMS: torch.ones(2, contract.evidence), _WEIGHED: torch.ones(2, base.look_size)}
        judged = tensors | {_JUDGED: tensors[_UNNAMED].clone()}
        choose, judge = partial(_choose, tuned), partial(_judge, tuned)
        graft.append_to_some(graph, _JUDGED, choose, judge, judged, tuned)
        for output, function, inputs in (
            (_GATHERED, _gather, tensors | {_GATHERED: torch.ones(windows, tokens, base.evidence)}),
            (_WEIGHED, _weigh, weighed),
        ):
            graft.append(graph, output, partial(function, tuned), inputs, tuned)
        shapes = {OUTPUT: contract.output_shape, EVIDENCE: (tokens, contract.evidence)}
        graft.resize(graph, shapes | {SUMS: (contract.evidence,), LOOKS: (contract.look_size,)})
        return contract

    def compare(self, model: Model, tuned: Tuned, feed: Feed) -> Tensor:
        """On this channel's track."""
        tensors, rows = self.tap(feed), model.contract.tracks[-1]
        found = model.run(feed[INPUT].view(np.complex64)[..., 0])
        given = tuned, tensors[INPUT], tensors[_STATE], tensors[_UNNAMED], tensors[_UNNAMED]
        mask, others = _choose(*given)
        expected = torch.where(mask[:, None, None], _judge(*given), others)
        return (torch.from_numpy(found) - expected)[:, :rows]
