"""Cut one plain graph for one job out of a model, in the form that a GPU runs well.

The shipped graphs suit a CPU. They branch on which inputs are given and on what is heard, which
makes a GPU wait for the host and TensorRT build again, and some use unsigned 8-bit values with an
offset, which TensorRT refuses and CUDA has no fast kernels for.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import GraphProto, NodeProto, helper, numpy_helper

_MARKS_A_ROW = {"sides": 2}  # by the name of what a branch tests, where it is not one


def is_quantized(model: onnx.ModelProto) -> bool:
    return any(node.op_type == "DequantizeLinear" for node in model.graph.node)


def for_job(
    source: onnx.ModelProto,
    inputs: Collection[str],
    outputs: Sequence[str],
    rows: int | None,
    keep_8_bits: bool = False,
) -> onnx.ModelProto:
    """A copy with only these inputs and outputs; with rows, their first axis is fixed."""
    model = onnx.ModelProto()
    model.CopyFrom(source)
    graph = model.graph
    while branching := next(_inlined(graph, inputs, rows), None):
        _keep(graph.node, branching)
    if not keep_8_bits:
        _dequantize(graph)
    _keep(graph.output, [next(t for t in graph.output if t.name == name) for name in outputs])
    needed, nodes = set(outputs), []
    for node in reversed(graph.node):
        if needed.intersection(node.output):
            needed.update(_reads(node))
            node.name = ""  # branches may have used the same names
            nodes.append(node)
    _keep(graph.node, nodes[::-1])
    kept = needed.intersection(inputs) if rows else inputs  # some only chose a branch
    _keep(graph.input, [tensor for tensor in graph.input if tensor.name in kept])
    needed -= set(inputs)  # an optional input has an empty default
    _keep(graph.initializer, [tensor for tensor in graph.initializer if tensor.name in needed])
    del graph.value_info[:]
    if rows:
        for tensor in (*graph.input, *graph.output):
            tensor.type.tensor_type.shape.dim[0].dim_value = rows
    return model


def in_half(model: onnx.ModelProto) -> onnx.ModelProto:
    """With float16 inside, and float32 at its inputs and outputs."""
    from onnxruntime.transformers.float16 import convert_float_to_float16

    half: onnx.ModelProto = convert_float_to_float16(
        model, min_positive_val=6e-8, max_finite_val=65504.0, keep_io_types=True
    )
    return half


def _keep(field: Any, items: list[Any]) -> None:
    del field[:]
    field.extend(items)


def _reads(node: NodeProto) -> Iterator[str]:
    yield from node.input
    for attribute in node.attribute:
        for inner in attribute.g.node:
            yield from _reads(inner)


def _constant(graph: GraphProto, name: str, value: NDArray[Any]) -> str:
    graph.initializer.append(numpy_helper.from_array(value, name))
    return name


def _inlined(
    graph: GraphProto, given: Collection[str], rows: int | None
) -> Iterator[list[NodeProto]]:
    """The nodes, with one more `If` of train/branches.py replaced by what it would run."""
    nodes = list(graph.node)
    makers = {name: node for node in nodes for name in node.output}
    for at, node in enumerate(nodes):
        if node.op_type != "If" or not node.input[0].startswith("has_"):
            continue
        tested = node.input[0].removeprefix("has_")
        branches = {attribute.name: attribute.g for attribute in node.attribute}
        then, otherwise = branches["then_branch"], branches["else_branch"]
        if tested not in makers:
            taken = [then if tested in given else otherwise]
            joins = [
                helper.make_node("Identity", [inner.name], [outer])
                for inner, outer in zip(taken[0].output, node.output, strict=True)
            ]
        elif rows and (mask := _mask_behind(tested, makers)):
            # The branch works on the rows that a mask picks: work on all, and pick afterwards.
            makers[tested].output[0] = f"{tested}_picked"
            each, (result,) = _MARKS_A_ROW.get(tested, 1), then.output
            _constant(graph, tested, np.arange(rows * each, dtype=np.int64))
            if each > 1:  # such a branch leaves the unmarked parts as they were
                taken, joins = [then], [helper.make_node("Identity", [result.name], node.output)]
            else:
                axes, column = len(result.type.tensor_type.shape.dim), f"{tested}_column"
                shape = _constant(
                    graph, f"{column}s", np.array([rows] + [1] * (axes - 1), np.int64)
                )
                choices = [column, result.name, otherwise.output[0].name]
                taken = [then, otherwise]
                joins = [
                    helper.make_node("Reshape", [mask, shape], [column]),
                    helper.make_node("Where", choices, node.output),
                ]
        else:
            continue
        graph.initializer.extend(tensor for branch in taken for tensor in branch.initializer)
        inner = [each for branch in taken for each in branch.node]
        yield [*nodes[:at], *inner, *joins, *nodes[at + 1 :]]


def _mask_behind(name: str, makers: dict[str, NodeProto]) -> str | None:
    while (node := makers.get(name)) and node.op_type in ("Gather", "Transpose"):
        name = node.input[0]
    return node.input[0] if node and node.op_type == "NonZero" else None


def _dequantize(graph: GraphProto) -> None:
    """8-bit weights become the floats that they stand for. Values are clipped but not rounded."""
    stored = {tensor.name: tensor for tensor in graph.initializer}
    clipped: set[str] = set()
    nodes = []
    for node in graph.node:
        coded = node.op_type in ("QuantizeLinear", "DequantizeLinear") and len(node.input) == 3
        if not (coded and stored.keys() >= set(node.input[1:])):
            nodes.append(node)
            continue
        source, (result,) = node.input[0], node.output
        scale, zero = (numpy_helper.to_array(stored[name]) for name in node.input[1:])
        if node.op_type == "QuantizeLinear" and scale.size == 1:
            levels = np.iinfo(zero.dtype)
            ends = {n: scale.item() * (n - zero.item()) for n in (levels.min, levels.max)}
            limits = [
                _constant(graph, f"{result}_{n}", np.array(end, np.float32))
                for n, end in ends.items()
            ]
            nodes.append(helper.make_node("Clip", [source, *limits], [result]))
            clipped.add(result)
        elif source in clipped:
            nodes.append(helper.make_node("Identity", [source], [result]))
        elif node.op_type == "DequantizeLinear" and source in stored:
            codes = numpy_helper.to_array(stored[source]).astype(np.float64)
            shape = [1] * codes.ndim
            if scale.size > 1:
                shape[next((a.i for a in node.attribute if a.name == "axis"), 1)] = -1
            weights = (codes - zero.reshape(shape)) * scale.reshape(shape)
            _constant(graph, result, weights.astype(np.float32))
        else:
            nodes.append(node)
    _keep(graph.node, nodes)
