"""Write ONNX models so small that their right answers are plain."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from gnuradio.cognitive.core.contract import (
    DENOISER,
    METADATA_KEY,
    denoiser_contract,
    frame_contract,
)
from gnuradio.cognitive.core.model import DENOISED, INPUT, OUTPUT

TAPS = np.array([0.25, 0.5, 0.25], np.float32)
LABELS = ("BPSK", "serial 3123D7B-0042")


def _write(path, contract, nodes, **constants):
    output = DENOISED if contract.kind == DENOISER else OUTPUT
    graph = helper.make_graph(
        nodes,
        contract.name,
        [helper.make_tensor_value_info(INPUT, TensorProto.FLOAT, ["n", contract.window, 2])],
        [helper.make_tensor_value_info(output, TensorProto.FLOAT, ["n", *contract.output_shape])],
        [numpy_helper.from_array(np.float32(value), name) for name, value in constants.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 15)], ir_version=8)
    helper.set_model_props(model, {METADATA_KEY: contract.to_json()})
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(model, path)
    return path


def _denoiser(path, nodes, constants, window=128, context=16, batch=4):
    return _write(path, denoiser_contract("tiny", window, context, {}, batch), nodes, **constants)


def identity(path, **shape):
    return _denoiser(path, [helper.make_node("Identity", [INPUT], [DENOISED])], {}, **shape)


def fir(path, **shape):
    """TAPS with no delay; each window is filtered as if zeros lay around it."""
    matrix = sum(tap * np.eye(128, k=k) for k, tap in enumerate(TAPS, -1))
    nodes = [helper.make_node("MatMul", ["matrix", INPUT], [DENOISED])]
    return _denoiser(path, nodes, {"matrix": matrix}, **shape)


def window_mean(path, **shape):
    """Each window becomes its own mean, so windows that are merely abutted show steps."""
    nodes = [helper.make_node("MatMul", ["matrix", INPUT], [DENOISED])]
    return _denoiser(path, nodes, {"matrix": np.full((128, 128), 1 / 128)}, **shape)


def batch_mean(path, **shape):
    """Adds 1 and the mean of the whole batch: like a quantised model, it feels its company."""
    nodes = [
        helper.make_node("ReduceMean", [INPUT], ["mean"]),
        helper.make_node("Sum", [INPUT, "mean", "one"], [DENOISED]),
    ]
    return _denoiser(path, nodes, {"one": 1}, **shape)


def fails_on_signal(path, **shape):
    """Loads, since silence gives silence, and then gives NaN."""
    return _denoiser(path, [helper.make_node("Sqrt", [INPUT], [DENOISED])], {}, **shape)


def frame_classifier(path, sample_rate=None, batch=4):
    """The first of LABELS for a frame with more power in I than in Q, and otherwise the second."""
    nodes = [
        helper.make_node("Mul", [INPUT, INPUT], ["squares"]),
        helper.make_node("ReduceMean", ["squares"], ["power"], axes=[1], keepdims=0),
        helper.make_node("Softmax", ["power"], [OUTPUT]),
    ]
    return _write(path, frame_contract("frames", 128, LABELS, sample_rate, {}, batch), nodes)
