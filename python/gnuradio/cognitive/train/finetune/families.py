"""For each kind of classifier: where it is tapped, what it rehearses and how a head joins it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from onnx import ModelProto
from torch import Tensor, nn

from ...core.classify import model_windows
from ...core.contract import NAMING, Contract
from ...core.labels import NOISE
from ...core.model import Model
from ...core.session import Feed
from ...core.stretches import find_stretches, read_symbols
from ...core.tensors import INPUT, OUTPUT, stage_tensor
from ...nets import tuning
from ...synth.units import IQ, Rng, unit_power
from . import air, graft
from .excerpts import Excerpt

Spans = NDArray[np.int64]


class Family(ABC):
    """A row is what the model names at once: a window, a token or a segment of symbols."""

    joins_rows = True  # whether a verdict is the mean of a burst's rows
    skips = False  # whether its head is spared the windows under `Tuned.least_doubt`
    wideband = True
    gap = 64  # samples that a burst may pause for
    bar = 0.5  # the probability at which a class is named
    examples = 1  # for each step
    allowed = 0.03  # the share of the signals in no class that the head may take

    def __init__(self, graph: ModelProto, contract: Contract) -> None:
        """Both are those of a model with no head."""
        self.graph, self.contract, self.margin = graph, contract, min(contract.window, 8192)
        self.classes = list(dict.fromkeys([*contract.labels, NOISE]))
        self.inputs, self.taps = self._tensors()
        self._session = graft.tapped(graph, self.inputs, self.taps)

    @abstractmethod
    def _tensors(self) -> tuple[list[str], list[str]]:
        """The graph's inputs, and the tensors that `describe` takes after the first of them."""

    @abstractmethod
    def feed(self, iq: IQ) -> tuple[Feed, Spans]:
        """The inputs for these samples, and each row's samples as from and to."""

    @abstractmethod
    def describe(self, *tensors: Tensor) -> tuple[Tensor, Tensor]:
        """The head's features, and the model's own probabilities of `classes`, on the last axis."""

    @abstractmethod
    def generated(self, testing: bool, rng: Rng) -> Excerpt: ...

    @abstractmethod
    def attach(self, graph: ModelProto, tuned: "Tuned", tensors: dict[str, Tensor]) -> Contract: ...

    @abstractmethod
    def compare(self, model: Model, tuned: "Tuned", feed: Feed) -> Tensor:
        """How far a written file's outputs are from torch's."""

    def tap(self, feed: Feed) -> dict[str, Tensor]:
        values = [feed[self.inputs[0]], *self._session.run(self.taps, feed)]
        return dict(zip([self.inputs[0], *self.taps], map(torch.from_numpy, values), strict=True))

    def windows(self, iq: IQ) -> tuple[NDArray[np.float32], Spans]:
        """Normalised, as pairs, and where each starts."""
        batches = model_windows([iq], self.contract.stated_rate, self.contract, 64)
        windows = np.concatenate([batch.iq for batch in batches])
        pairs = windows.view(np.float32).reshape(len(windows), -1, 2)
        return pairs, np.arange(len(windows)) * self.contract.hop


class Tuned(nn.Module):
    """A head, and the labels that it may give."""

    #: The head runs on a window only if the model gives `unknown` this much in one of its rows.
    least_doubt = 0.0

    def __init__(self, family: Family, head: tuning.Head, taught: Sequence[str]) -> None:
        super().__init__()
        self.family, self.head, self.taught = family, head, list(taught)
        self.new = [label for label in taught if label not in family.classes]
        self.labels = (*family.contract.labels, *self.new)
        self.classes = list(dict.fromkeys([*self.labels, NOISE]))

    def placing(self, names: Sequence[str]) -> Tensor:
        """The matrix that takes values of these names to their places in `classes`."""
        return torch.tensor([[float(name == each) for each in self.classes] for name in names])

    def overrule(self, gates: Tensor, own: Tensor) -> Tensor:
        """gates: the head's probabilities. own: the model's, of the family's classes."""
        kept = gates[..., :1] * own @ self.placing(self.family.classes)
        return kept + gates[..., 1:] @ self.placing(self.taught)

    def forward(self, *tensors: Tensor) -> Tensor:
        features, own = self.family.describe(*tensors)
        return self.overrule(self.head.gates(features), own)


def log_of(probabilities: Tensor) -> Tensor:
    return torch.log(probabilities + 1e-12)


class Windows(Family):
    """T-PRIME's networks."""

    joins_rows = False

    def _tensors(self) -> tuple[list[str], list[str]]:
        return [INPUT], [graft.last_features(self.graph, OUTPUT) or "", OUTPUT]

    def feed(self, iq: IQ) -> tuple[Feed, Spans]:
        window = self.contract.window
        pairs, starts = self.windows(np.resize(iq, max(len(iq) // window, 1) * window))
        return {INPUT: pairs}, starts[:, None] + [0, window]

    def describe(self, *tensors: Tensor) -> tuple[Tensor, Tensor]:
        iq, hidden, own = tensors
        return torch.cat([tuning.whole_window(iq), hidden, torch.log(own + 1e-4)], 1), own

    def generated(self, testing: bool, rng: Rng) -> Excerpt:
        if rng.random() < (0.15 if testing else 0.6):
            return air.stranger(NOISE, self.margin, rng)
        return air.steady_wifi(self.contract.window, testing, rng)

    def attach(self, graph: ModelProto, tuned: Tuned, tensors: dict[str, Tensor]) -> Contract:
        graft.append(graph, OUTPUT, tuned, tensors, tuned)
        graft.resize(graph, {OUTPUT: [len(tuned.labels)]})
        return replace(self.contract, labels=tuned.labels)

    def compare(self, model: Model, tuned: Tuned, feed: Feed) -> Tensor:
        found = model.run(feed[INPUT].view(np.complex64)[..., 0])
        difference: Tensor = torch.from_numpy(found) - tuned(*self.tap(feed).values())
        return difference


class Signals(Family):
    """`modulation`."""

    wideband, gap = False, 2048
    _LOGITS = "given_" + stage_tensor(NAMING, "out", 0)

    def _tensors(self) -> tuple[list[str], list[str]]:
        inputs = [stage_tensor(NAMING, "in", n) for n in range(2)]
        hidden = graft.last_features(self.graph, self._LOGITS) or ""
        return inputs, [inputs[1], hidden, self._LOGITS]

    def feed(self, iq: IQ) -> tuple[Feed, Spans]:
        iq, found = unit_power(iq), []
        for stretch in find_stretches(iq)[:8]:
            for start, end in stretch.parts():
                if read := read_symbols(iq[start:end], stretch, not stretch.within):
                    band, symbols = read
                    some = slice(None, None, len(symbols.spans) // 8 + 1)
                    rows = symbols.tokens[some], symbols.facts[some], start + symbols.spans[some]
                    found.append((band.power, rows))
        # A label is for the strongest signal, and not for a spur beside it.
        least = 0.1 * max((power for power, _ in found), default=0)
        strong = [rows for power, rows in found if power >= least]
        if not strong:
            return {}, np.zeros((0, 2), np.int64)
        *inputs, spans = map(np.concatenate, zip(*strong, strict=True))
        return dict(zip(self.inputs, inputs, strict=True)), spans

    def describe(self, *tensors: Tensor) -> tuple[Tensor, Tensor]:
        tokens, facts, hidden, logits = tensors
        own, iq = logits.softmax(1), tokens.reshape(-1, int(tokens.shape[1:].numel()) // 2, 2)
        features = [tuning.whole_window(iq), tuning.constellation(tokens), facts, hidden]
        return torch.cat([*features, torch.log(own + 1e-4)], 1), own

    def generated(self, testing: bool, rng: Rng) -> Excerpt:
        return air.modulated(rng)

    def attach(self, graph: ModelProto, tuned: Tuned, tensors: dict[str, Tensor]) -> Contract:
        graft.append(graph, self._LOGITS, lambda *each: log_of(tuned(*each)), tensors, tuned)
        return replace(self.contract, labels=tuned.labels)

    def compare(self, model: Model, tuned: Tuned, feed: Feed) -> Tensor:
        found = torch.from_numpy(model.stage(NAMING, *feed.values())[0]).softmax(1)
        difference: Tensor = found - tuned(*self.tap(feed).values())
        return difference
