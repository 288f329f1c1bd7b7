"""What every export to ONNX shares: tracing, and the contract."""

import io
import tempfile
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import onnx
import torch
from onnx import helper
from torch import Tensor, nn

from .. import __version__
from ..core.contract import METADATA_KEY, Contract
from ..core.errors import ModelError
from ..core.session import QUIET, import_runtime

# The newest that ONNX Runtime 1.10, on the first AIR-T, can load.
OPSET, IR_VERSION = 15, 8

#: For a model's provenance.
VERSIONS = {"gr-cognitive": __version__, "torch": str(torch.__version__)}


class _Function(nn.Module):
    def __init__(self, function: Callable[..., object], owner: nn.Module | None) -> None:
        super().__init__()
        self.function, self.owner = function, owner

    def forward(self, *inputs: Tensor) -> object:
        return self.function(*inputs)


def trace(
    function: Callable[..., object],
    inputs: Mapping[str, Tensor],
    outputs: Sequence[str],
    owner: nn.Module | None = None,
    free_axes: Sequence[int] = (),
) -> onnx.GraphProto:
    """inputs: examples by name, whose first axis and free_axes may later have any size.

    owner: the module that function uses.
    """
    axes = {name: {0: "batch"} for name in (*inputs, *outputs)}
    for name in inputs:
        axes[name] |= {axis: f"{name}_{axis}" for axis in free_axes}
    buffer, fast = io.BytesIO(), torch.backends.mha.get_fastpath_enabled()
    torch.backends.mha.set_fastpath_enabled(False)  # ONNX has no operator for the fused layer
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # that constants are constant, and the exporter is old
            torch.onnx.export(
                _Function(function, owner).eval(),
                tuple(inputs.values()),
                buffer,  # type: ignore[arg-type]
                input_names=list(inputs),
                output_names=list(outputs),
                dynamic_axes=axes,
                opset_version=OPSET,
                dynamo=False,  # the newer exporter starts at opset 18
            )
    finally:
        torch.backends.mha.set_fastpath_enabled(fast)
    return onnx.load_from_string(buffer.getvalue()).graph


def folded(graph: onnx.GraphProto, without: Sequence[str] = ()) -> onnx.GraphProto:
    """With its constants worked out and its repeats merged, which the runtime does at each load.

    without: the runtime's optimisers that are not to be applied.
    """
    runtime = import_runtime()
    options = runtime.SessionOptions()
    options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.log_severity_level = QUIET
    with tempfile.TemporaryDirectory() as folder:
        options.optimized_model_filepath = path = str(Path(folder, "folded.onnx"))
        model = as_model(graph).SerializeToString()
        runtime.InferenceSession(
            model, options, ["CPUExecutionProvider"], disabled_optimizers=list(without)
        )
        return onnx.load(path).graph


def as_model(graph: onnx.GraphProto) -> onnx.ModelProto:
    opsets = [helper.make_opsetid("", OPSET)]
    return helper.make_model(
        graph, opset_imports=opsets, ir_version=IR_VERSION, producer_name="gr-cognitive"
    )


def save(model: onnx.ModelProto, contract: Contract, path: Path) -> None:
    helper.set_model_props(model, {METADATA_KEY: contract.to_json()})
    onnx.checker.check_model(model)
    path.write_bytes(model.SerializeToString())


def check_difference(error: float) -> float:
    """error: how far the exported model's probabilities are from torch's."""
    if not error < 0.02:
        raise ModelError(
            f"The exported model differs from torch by {error:.3g}, so it was not kept. "
            "Install the versions of torch and onnx that the project tests with, and run again."
        )
    return error
