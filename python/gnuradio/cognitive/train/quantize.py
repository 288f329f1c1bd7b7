"""A float model's weight matrices, and their inputs, in 8 bits."""

import logging
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import torch
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from onnxruntime import quantization

from ..synth.units import IQ
from . import export

Floats = NDArray[np.float32]

_PRODUCTS = ("MatMul", "Gemm")
_SMALLEST = 10_000  # weights; a matrix with fewer is not worth it
_WIDEST = 4096  # inputs; the covariance of more would not fit in memory
LEVELS = 64  # on each side of zero: processors without VNNI saturate on more than 7 bits
_BLOCK = 128


class _Feeds(quantization.CalibrationDataReader):
    def __init__(self, model: onnx.ModelProto, rows: Floats) -> None:
        self._name = model.graph.input[0].name
        self._parts: Iterator[Floats] = (rows[at : at + 8] for at in range(0, len(rows), 8))

    def get_next(self) -> dict[str, Floats] | None:
        return next(({self._name: part} for part in self._parts), None)


def round_with_feedback(weights: Floats, covariance: Floats) -> Floats:
    """Weights (inputs, outputs) on each output's grid, given the inputs' second moments.

    Each row's rounding error is made up for by the rows after it, as in GPTQ (Frantar et al.,
    2023). Plain rounding wipes out the many small weights that stand beside a few large ones.
    """
    w, moments = torch.tensor(weights), torch.tensor(covariance).double()
    moments.diagonal().add_(0.01 * moments.diagonal().mean() + 1e-12)
    factor = torch.linalg.cholesky(moments.inverse(), upper=True).float()
    step = w.abs().amax(0).clamp(min=1e-30) / LEVELS
    pinned = torch.where(w.abs() == w.abs().amax(0), w, torch.nan)  # so that the grid stays
    for first in range(0, len(w), _BLOCK):
        end, errors = min(first + _BLOCK, len(w)), []
        for row in range(first, end):
            rounded = (w[row] / step).round().clamp(-LEVELS, LEVELS) * step
            rounded = torch.where(pinned[row].isnan(), rounded, pinned[row])
            errors.append((w[row] - rounded) / factor[row, row])
            w[row] = rounded
            w[row + 1 : end] -= factor[row, row + 1 : end, None] * errors[-1]
        w[end:] -= factor[first:end, end:].T @ torch.stack(errors)
    return w.numpy()


def _covariances(model: onnx.ModelProto, names: list[str], inputs: Floats) -> dict[str, Floats]:
    probe = export.as_model(model.graph)
    probe.graph.output.extend(helper.make_empty_tensor_value_info(name) for name in names)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(
        probe.SerializeToString(), options, ["CPUExecutionProvider"]
    )
    sums: dict[str, torch.Tensor] = {}
    for feed in iter(_Feeds(model, inputs).get_next, None):
        for name, values in zip(names, session.run(names, feed), strict=True):
            rows = torch.from_numpy(values).flatten(0, -2)
            sums[name] = rows.T @ rows + sums.get(name, 0)
    return {name: total.numpy() for name, total in sums.items()}


def quantized(path: Path, windows: IQ) -> onnx.ModelProto:
    """windows: typical inputs. They fix the scales, so a window's result is free of its batch."""
    model, pairs = onnx.load(path), windows.view(np.float32).reshape(len(windows), -1, 2)
    tensors = {tensor.name: tensor for tensor in model.graph.initializer if len(tensor.dims) == 2}
    products = [node for node in model.graph.node if node.op_type in _PRODUCTS]
    large = [
        node
        for node in products
        if node.input[1] in tensors and np.prod(tensors[node.input[1]].dims) >= _SMALLEST
    ]
    narrow = [node for node in large if max(tensors[node.input[1]].dims) <= _WIDEST]
    covariances = _covariances(model, sorted({node.input[0] for node in narrow}), pairs)
    for node in narrow:
        tensor = tensors[node.input[1]]
        axes = (1, 0) if any(a.name == "transB" and a.i for a in node.attribute) else (0, 1)
        weights = numpy_helper.to_array(tensor).transpose(axes)
        rounded = round_with_feedback(weights, covariances[node.input[0]]).transpose(axes)
        tensor.CopyFrom(numpy_helper.from_array(rounded, tensor.name))
    return in_8_bits(model, pairs, large, OpTypesToExcludeOutputQuantization=list(_PRODUCTS))


def in_8_bits(
    model: onnx.ModelProto, inputs: Floats, nodes: Sequence[onnx.NodeProto], **options: Any
) -> onnx.ModelProto:
    """These nodes quantised, at the scales that typical rows of the model's one input give."""
    with tempfile.TemporaryDirectory() as folder:
        logging.disable(logging.WARNING)  # advice to fuse operators, which the runtime does itself
        try:
            quantization.quantize_static(
                model,
                Path(folder, "int8.onnx"),
                _Feeds(model, inputs),
                op_types_to_quantize=sorted({node.op_type for node in nodes}),
                nodes_to_quantize=[node.name for node in nodes],
                per_channel=True,
                reduce_range=True,
                activation_type=quantization.QuantType.QUInt8,
                calibration_providers=["CPUExecutionProvider"],
                extra_options=options,
            )
        finally:
            logging.disable(logging.NOTSET)
        return export.as_model(onnx.load(Path(folder, "int8.onnx")).graph)
