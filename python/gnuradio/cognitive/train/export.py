"""A trained network as one ONNX file, checked against torch."""

import io
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import TensorProto, compose, helper, numpy_helper
from torch import Tensor, nn

from ..core.contract import METADATA_KEY, Contract
from ..core.errors import ModelError
from ..core.model import INPUT, MEASUREMENTS, OUTPUT, Model
from ..nets.features import describe, measure
from ..nets.wifi_stream import OUTPUT_SIZES, WifiStream
from ..synth.units import IQ

# The newest that ONNX Runtime 1.10, on the first AIR-T, can load.
OPSET, IR_VERSION = 15, 8


class Head(nn.Module):
    """Measurements to probabilities. temperature softens or sharpens those of the classes."""

    def __init__(self, net: WifiStream, temperature: float) -> None:
        super().__init__()
        self.net, self.temperature = net, temperature

    def forward(self, measurements: Tensor) -> Tensor:
        logits = self.net(describe(measurements))
        classes, marks = logits[:, : OUTPUT_SIZES[0]], logits[:, OUTPUT_SIZES[0] :]
        return torch.cat([(classes / self.temperature).softmax(1), marks.sigmoid()], 1)


class _Measure(nn.Module):
    forward: Callable[..., Tensor] = staticmethod(measure)


def _trace(module: nn.Module, example: Tensor, source: str, result: str) -> onnx.GraphProto:
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that constants are constant, and this exporter is old
        torch.onnx.export(
            module.eval(),
            (example,),
            buffer,  # type: ignore[arg-type]
            input_names=[source],
            output_names=[result],
            dynamic_axes={source: {0: "batch"}, result: {0: "batch"}},
            opset_version=OPSET,
            dynamo=False,  # the newer exporter starts at opset 18
        )
    return onnx.load_from_string(buffer.getvalue()).graph


def build_graph(head: Head, contract: Contract) -> onnx.ModelProto:
    """The graph measures `iq` itself, unless a kernel's result is fed to `measurements`."""
    iq = torch.zeros(2, contract.window, 2)
    measured = measure(iq)
    first = _trace(_Measure(), iq, INPUT, "own")
    first = compose.add_prefix_graph(first, "measure", rename_inputs=False)
    rest = _trace(head, measured, "measured", OUTPUT)

    def tensor(name: str, *shape: int) -> onnx.ValueInfoProto:
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", *shape])

    shape = tuple(measured.shape[1:])
    own = helper.make_graph(
        first.node, "measure", [], [tensor("measureown", *shape)], first.initializer
    )
    copy = helper.make_node("Identity", [MEASUREMENTS], ["given"])
    given = helper.make_graph([copy], "given", [], [tensor("given", *shape)])
    choose = [
        helper.make_node("Size", [MEASUREMENTS], ["given_size"]),
        helper.make_node("Cast", ["given_size"], ["is_given"], to=TensorProto.BOOL),
        helper.make_node("If", ["is_given"], ["measured"], then_branch=given, else_branch=own),
    ]
    optional = helper.make_tensor_value_info(MEASUREMENTS, TensorProto.FLOAT, ["rows", *shape])
    graph = helper.make_graph(
        [*choose, *rest.node],
        contract.name,
        [tensor(INPUT, contract.window, 2), optional],
        [tensor(OUTPUT, *contract.output_shape)],
        [
            numpy_helper.from_array(np.zeros((0, *shape), np.float32), MEASUREMENTS),
            *rest.initializer,
        ],
    )
    opsets = [helper.make_opsetid("", OPSET)]
    return helper.make_model(
        graph, opset_imports=opsets, ir_version=IR_VERSION, producer_name="gr-cognitive"
    )


def save(graph: onnx.ModelProto, contract: Contract, path: Path) -> None:
    helper.set_model_props(graph, {METADATA_KEY: contract.to_json()})
    onnx.checker.check_model(graph)
    path.write_bytes(graph.SerializeToString())


def check_against_torch(path: Path, head: Head, windows: IQ) -> float:
    """The largest difference in any probability, by the graph alone and with the kernel.

    A rounding error can move a preamble search by one sample, so the worst token in a thousand
    is let off; anything more than that is an error.
    """
    with torch.no_grad():
        expected = head.eval()(measure(torch.view_as_real(torch.from_numpy(windows)))).numpy()
    outputs = np.array([Model(path, kernel=kernel).run(windows) for kernel in (False, True)])
    error = float(np.quantile(np.abs(outputs - expected).max(2), 0.999))
    if not error < 0.02:
        raise ModelError(
            f"The exported model differs from torch by {error:.3g}, so it was not kept. "
            "Install the versions of torch and onnx that the project tests with, and run again."
        )
    return error
