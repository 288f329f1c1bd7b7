"""`wifi-stream` as one ONNX graph, which computes only what its inputs ask for."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper
from torch import Tensor, nn

from ..core.model import Model
from ..core.tensors import EVIDENCE, FEATURES, GATHER, INPUT, LOOKS, MEASUREMENTS, OUTPUT, SUMS
from ..nets import looks
from ..nets.features import SLOTS, describe, measure
from ..nets.neighbours import NAME_SIZES, Namer, describe_side
from ..nets.wifi_stream import TRACK_SIZES, TRACKS, WifiStream, tracks_of
from ..synth.units import IQ
from . import export
from .branches import branch, empty_tensor, if_given, private, tensor_info
from .stream_int8 import Coarse

_SENDING = 0.75  # a window's neighbour is named if it is this busy for a token
_HEARD = 0.05  # and then in each token that is this busy


def _rows(part: str, tracks: slice) -> Tensor:
    """For each of the tracks, ones under that part, among the rows after the first classes."""
    rows = torch.eye(sum(TRACK_SIZES))[None, :, NAME_SIZES[0] :]
    return torch.cat([getattr(track, part).sum(1) for track in tracks_of(rows)[tracks]])


_MARKS = torch.cat([_rows(part, slice(3)) for part in ("holds", "busy", "starts")]).sum(0)[:, None]
_SIDE_BUSY = _rows("busy", slice(1, 3)) / SLOTS


class Stages(nn.Module):
    """The trained parts. temperature softens or sharpens the probabilities of the classes."""

    def __init__(self, net: WifiStream, temperature: float, namer: Namer) -> None:
        super().__init__()
        self.net, self.temperature, self.namer = net, temperature, namer
        self.weigher: looks.Weigher | None = None

    def state(self, measurements: Tensor) -> Tensor:
        return self.net.state(describe(measurements))

    def first(self, state: Tensor) -> tuple[Tensor, ...]:
        """Logits, probabilities with no neighbour named, and the sides that have one."""
        logits = self.net.logits(state)
        own = tracks_of(logits)[0]
        marks = logits[:, NAME_SIZES[0] :].sigmoid() * _MARKS
        unnamed = torch.cat([(own.classes / self.temperature).softmax(1), marks], 1)
        return (
            logits,
            unnamed,
            ((_SIDE_BUSY @ marks).amax(2).reshape(-1) > _SENDING).nonzero()[:, 0],
        )

    def name(
        self, iq: Tensor, measurements: Tensor, logits: Tensor, unnamed: Tensor, some: Tensor
    ) -> Tensor:
        """The probabilities, with some sides named. Window n has the sides 2n and 2n + 1."""
        own_rows, side_rows, tokens = *TRACK_SIZES[:2], int(logits.shape[2])

        def by_side(rows: Tensor) -> Tensor:
            return rows[:, own_rows:].reshape(-1, side_rows, tokens)

        windows, sides = some // 2, by_side(unnamed)
        (own,) = tracks_of(logits[:, :own_rows][windows], TRACKS[:1])
        (side,) = tracks_of(by_side(logits)[some], TRACKS[1:2])
        signs = (some - 2 * windows).float() * 2 - 1
        features = describe_side(iq[windows], signs, measurements[windows], own, side)
        share = side.busy_share
        heard = ((share > _HEARD) & (share.amax(2, keepdim=True) > _SENDING)).float()
        parts = self.namer(*features).split(NAME_SIZES, -1)
        rows = [part.softmax(-1).transpose(1, 2) * heard for part in parts]
        named = torch.cat([*rows, sides[some][:, sum(NAME_SIZES) :]], 1)
        sides = sides.index_put((some,), named).reshape(-1, 2 * side_rows, tokens)
        return torch.cat([unnamed[:, :own_rows], sides], 1)

    def weigh(self, sums: Tensor) -> Tensor:
        assert self.weigher
        return torch.cat([p.softmax(1) for p in self.weigher(sums).split(looks.LOOK_SIZES, 1)], 1)


def build_graph(stages: Stages, window: int, coarse: Coarse) -> onnx.ModelProto:
    """docs/models.md lists the tensors. With no weigher yet, it only gathers evidence."""
    iq = torch.zeros(2, window, 2)
    with torch.no_grad():
        measured = measure(iq)
        logits, unnamed, _ = stages.first(state := stages.eval().state(measured))
        evidence = looks.gather(iq, measured, state, logits)
    known = {INPUT: iq, "measured": measured, "logits": logits, "state": state, "unnamed": unnamed}
    known |= {"sides": torch.arange(2), SUMS: evidence.sum(1)}
    shapes = {
        MEASUREMENTS: measured.shape[1:],
        FEATURES: coarse.typical.shape[1:],
        "state": state.shape[1:],
        OUTPUT: unnamed.shape[1:],
        EVIDENCE: evidence.shape[1:],
        LOOKS: (sum(looks.LOOK_SIZES),),
        SUMS: evidence.shape[2:],
        GATHER: (),
    }

    def part(function: Callable[..., object], inputs: list[str], *outputs: str) -> onnx.GraphProto:
        graph = export.trace(function, {name: known[name] for name in inputs}, outputs, stages)
        return private(export.folded(graph), f"{outputs[0]}_")

    measuring = if_given(
        MEASUREMENTS,
        ["measured"],
        branch("given_", [], {MEASUREMENTS: MEASUREMENTS}, shapes),
        branch("own_", [part(measure, [INPUT], "own")], {MEASUREMENTS: "own"}, shapes),
    )
    in_8_bits = private(coarse.graph("coarse"), "coarse_")
    floats = part(stages.state, ["measured"], "fine")
    # Kept outside their branch, these stop a change of layout that crashes runtimes before 1.15.
    weights = helper.make_graph([], "weights", [], [], floats.initializer)
    del floats.initializer[:]
    thinking = if_given(
        FEATURES,
        ["state"],
        branch("int8_", [in_8_bits], {"state": "coarse"}, shapes),
        branch("float_", [floats], {"state": "fine"}, shapes),
    )
    first = part(stages.first, ["state"], "logits", "unnamed", "sides")
    second = part(stages.name, [INPUT, "measured", "logits", "unnamed", "sides"], "named")
    naming = if_given(
        "sides",
        ["judged"],
        branch("some_", [second], {OUTPUT: "named"}, shapes),
        branch("none_", [], {OUTPUT: "unnamed"}, shapes),
    )
    found = part(looks.gather, [INPUT, "measured", "state", "logits"], "found")
    either = if_given(
        GATHER,
        ["told", "gathered"],
        branch("gather_", [found], {OUTPUT: None, EVIDENCE: "found"}, shapes),
        branch("bursts_", [naming], {OUTPUT: "judged", EVIDENCE: None}, shapes),
    )
    results = {OUTPUT: "told", EVIDENCE: "gathered", LOOKS: None}
    windows = branch("windows_", [weights, measuring, thinking, first, either], results, shapes)
    weighing = [part(stages.weigh, [SUMS], "weighed")] if stages.weigher else []
    results = {OUTPUT: None, EVIDENCE: None, LOOKS: "weighed" if weighing else None}

    optional = (MEASUREMENTS, FEATURES, GATHER, SUMS)
    graph = helper.make_graph(
        if_given(SUMS, list(results), branch("looks_", weighing, results, shapes), windows).node,
        "wifi-stream",
        [tensor_info(INPUT, (window, 2)), *(tensor_info(name, shapes[name]) for name in optional)],
        [tensor_info(name, shapes[name]) for name in results],
        [empty_tensor(name, shapes[name]) for name in optional],
    )
    return export.as_model(graph)


def check_against_torch(path: Path, stages: Stages, windows: IQ) -> float:
    """The largest difference in any probability, by the graph alone. 8 bits are checked too.

    A rounding error can move a preamble search by one sample, so the worst token in a thousand
    is let off; anything more than that is an error.
    """
    with torch.no_grad():
        iq = torch.view_as_real(torch.from_numpy(windows))
        measured = measure(iq)
        logits, unnamed, some = stages.first(stages.eval().state(measured))
        expected = (
            stages.name(iq, measured, logits, unnamed, some) if len(some) else unnamed
        ).numpy()
    fine, coarse = (
        np.abs(Model(path, kernel=kernel, provider="cpu").run(windows) - expected)
        for kernel in (False, True)
    )
    export.check_difference(float(coarse.mean()))
    return export.check_difference(float(np.quantile(fine.max(1), 0.999)))
