"""Add traced functions to an ONNX graph, wherever in its branches they belong, and remove them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import onnx
import torch
from onnx import GraphProto, ModelProto, helper
from torch import Tensor, nn

from ...core import gpu_graph
from ...core.session import open_session
from .. import export
from ..branches import branch, empty_tensor, if_given, private

_ADDED = "tuned/"

#: The prefix of what a tensor was before a graft took its name.
BEFORE = "untuned/"


def _graphs(graph: GraphProto) -> Iterator[GraphProto]:
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from _graphs(attribute.g)


def _rename(graph: GraphProto, new: Callable[[str], str]) -> None:
    for node in graph.node:
        node.input[:], node.output[:] = list(map(new, node.input)), list(map(new, node.output))


def home_of(model: ModelProto, tensor: str) -> GraphProto | None:
    """The graph or branch that computes it."""
    made = (g for g in _graphs(model.graph) if any(tensor in node.output for node in g.node))
    return next(made, None)


def last_features(model: ModelProto, output: str) -> str | None:
    """The input of the linear layer that leads to this output."""
    home = home_of(model, output)
    return next(
        (n.input[0] for n in reversed(home.node if home else []) if n.op_type == "Gemm"), None
    )


def tapped(model: ModelProto, inputs: Sequence[str], tensors: Sequence[str]) -> Any:
    """A session whose outputs are these inner tensors."""
    probe = export.as_model(model.graph)
    del probe.graph.output[:]
    probe.graph.output.extend(map(helper.make_empty_tensor_value_info, tensors))
    if any(node.op_type == "If" for node in probe.graph.node):
        probe = gpu_graph.for_job(probe, inputs, tensors, None, keep_8_bits=True)
    return open_session(probe.SerializeToString())


def _displace(
    model: ModelProto, output: str, inputs: Mapping[str, Tensor]
) -> tuple[GraphProto, dict[str, Tensor]]:
    """Frees the name `output`. Returns its graph, and the inputs by their names from now on."""
    home = home_of(model, output)
    assert home

    def earlier(name: str) -> str:
        return BEFORE + name if name == output else name

    _rename(home, earlier)
    return home, {earlier(name): example for name, example in inputs.items()}


def _extend(home: GraphProto, *parts: GraphProto) -> None:
    for part in parts:
        for node in part.node:
            node.name = node.name or _ADDED + node.output[0]
        home.node.extend(part.node)
        home.initializer.extend(part.initializer)


def append(
    model: ModelProto,
    output: str,
    function: Callable[..., Tensor],
    inputs: Mapping[str, Tensor],
    owner: nn.Module,
) -> None:
    """`output` becomes the function of these tensors, among which is its own earlier value."""
    home, examples = _displace(model, output, inputs)
    _extend(home, private(export.trace(function, examples, [output], owner), f"{_ADDED}{output}/"))


def append_to_some(
    model: ModelProto,
    output: str,
    choose: Callable[..., tuple[Tensor, Tensor]],
    function: Callable[..., Tensor],
    inputs: Mapping[str, Tensor],
    owner: nn.Module,
) -> None:
    """As `append`, for the rows of a mask. choose: gives that, and `output` for the other rows."""
    home, examples = _displace(model, output, inputs)
    some, rest, done = (f"{_ADDED}{output}/{name}" for name in ("some", "rest", "done"))

    def before(*tensors: Tensor) -> tuple[Tensor, Tensor]:
        mask, others = choose(*tensors)
        return mask.nonzero()[:, 0], others

    def within(rows: Tensor, others: Tensor, *tensors: Tensor) -> Tensor:
        return others.index_put((rows,), function(*(each[rows] for each in tensors)))

    others = choose(*examples.values())[1]
    chosen = {some: torch.arange(len(others)), rest: others}
    first = private(export.trace(before, examples, [some, rest], owner), f"{some}/")
    second = private(export.trace(within, chosen | examples, [done], owner), f"{done}/")
    shapes = {output: others.shape[1:]}
    then = branch(f"{done}_", [second], {output: done}, shapes)
    otherwise = branch(f"{rest}_", [], {output: rest}, shapes)
    _extend(home, first, if_given(some, [output], then, otherwise))


def narrow(model: ModelProto, output: str, tensor: str, columns: int) -> None:
    """On the way to `output`, only the first columns of this input are read."""
    home = home_of(model, output)
    assert home
    _rename(home, lambda name: BEFORE + name if name == tensor else name)
    limits = {f"{_ADDED}{tensor}/{n}": value for n, value in enumerate((0, columns, 1))}
    home.initializer.extend(
        helper.make_tensor(name, onnx.TensorProto.INT64, [1], [at]) for name, at in limits.items()
    )
    slicing = helper.make_node("Slice", [tensor, *limits], [BEFORE + tensor], _ADDED + tensor)
    home.node.insert(0, slicing)


def resize(model: ModelProto, shapes: Mapping[str, Sequence[int]]) -> None:
    """State these inputs' and outputs' shapes, after the first axis, and no longer a branch's."""
    top, *branches = _graphs(model.graph)
    for tensor in (output for inner in branches for output in inner.output):
        for axis in tensor.type.tensor_type.shape.dim[1:]:
            axis.Clear()
    for tensor in (*top.input, *top.output):
        axes = tensor.type.tensor_type.shape.dim[1:]
        for axis, size in zip(axes, shapes.get(tensor.name, ()), strict=False):
            axis.dim_value = size
    for default in top.initializer:
        if default.name in shapes:
            default.CopyFrom(empty_tensor(default.name, shapes[default.name]))


def strip(model: ModelProto) -> None:
    """Undo every `append`, `append_to_some` and `narrow`."""
    for graph in _graphs(model.graph):
        for items in (graph.node, graph.initializer):
            for at in reversed(range(len(items))):
                if items[at].name.startswith(_ADDED):
                    del items[at]
        _rename(graph, lambda name: name.removeprefix(BEFORE))
