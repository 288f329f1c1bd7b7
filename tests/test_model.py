import json
import re
from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import pytest

from gnuradio.cognitive import Model
from gnuradio.cognitive.core.classify import model_windows
from gnuradio.cognitive.core.contract import METADATA_KEY, Contract
from gnuradio.cognitive.core.errors import ModelError

# Files with this contract are in users' hands. It must go on loading.
FORMAT_1 = """{"format": 1, "name": "wifi-stream", "sample_rate": 20000000.0,
 "min_sample_rate": 18000000.0, "window": 16384, "hop": 14336, "context": 1024, "token": 256,
 "slot": 32, "labels": ["802.11b", "802.11g", "802.11n", "802.11ac", "802.11ax", "unknown"],
 "alike": {"802.11n": "802.11n/ac", "802.11ac": "802.11n/ac"},
 "normalization": {"kind": "rms", "remove_dc": true},
 "thresholds": {"busy": 0.6, "start": 0.2, "gap_slots": 2.0, "mean_busy": 0.9, "shortest": 160,
 "preamble": 0.5, "named": 0.7}, "kernel": "wifi-1", "provenance": {"torch": "2.13.0"}}"""


@pytest.fixture
def with_contract(model, tmp_path):
    def write(text):
        graph = onnx.load(model.path)
        onnx.helper.set_model_props(graph, {} if text is None else {METADATA_KEY: text})
        onnx.save(graph, tmp_path / "edited.onnx")
        return tmp_path / "edited.onnx"

    return write


@pytest.fixture
def windows(model, scene):
    return next(model_windows([scene[0]], 20e6, model.contract, 11)).iq


def changed(**fields):
    return json.dumps(json.loads(FORMAT_1) | fields)


def test_a_format_1_contract_opens_whole():
    old, new = json.loads(FORMAT_1), json.loads(Contract.from_json(FORMAT_1).to_json())
    assert old.pop("thresholds").items() <= new["thresholds"].items()
    assert (old | {"format": 4}).items() <= new.items()


def test_the_shipped_file_suits_the_oldest_runtime_and_names_its_origin(model):
    graph = onnx.load(model.path)
    onnx.checker.check_model(graph, full_check=True)
    assert graph.ir_version <= 8
    assert [(opset.domain, opset.version) for opset in graph.opset_import] == [("", 15)]
    assert model.contract.provenance["data"] == "generated scenes only"


def test_8_bits_give_nearly_the_probabilities_of_the_graph_alone(model, windows):
    error = np.abs(model.run(windows) - Model(kernel=False).run(windows))
    assert 0 < error.mean() < 0.002 and np.quantile(error, 0.999) < 0.2


def test_the_file_alone_turns_samples_into_the_same_probabilities(model, windows, with_contract):
    model = Model(with_contract(replace(model.contract, kernel="wifi-1").to_json()))  # floats
    session = onnxruntime.InferenceSession(model.path, providers=["CPUExecutionProvider"])
    (output,) = session.run(["probabilities"], {"iq": np.stack([windows.real, windows.imag], -1)})
    assert np.quantile(np.abs(output - model.run(windows)), 0.999) < 1e-3


def test_an_unfamiliar_kernel_falls_back_to_the_graph(model, windows, with_contract):
    output = Model(with_contract(replace(model.contract, kernel="wifi-99").to_json())).run(windows)
    assert np.array_equal(output, Model(kernel=False).run(windows))


def test_threads_and_batches_change_nothing(model, windows):
    expected = model.run(windows)
    np.testing.assert_array_equal(Model(threads=3).run(windows), expected)
    np.testing.assert_array_equal(model.run(windows[4:5]), expected[4:5])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "no gr-cognitive contract"),
        ("{", "unusable"),
        ("[1]", "unusable"),
        (changed(format=5), "format 5"),
        (changed(sample_rate=None, min_sample_rate=0), "needs a sample_rate"),
        (changed(kind="denoiser"), "a denoiser has no"),
        (changed(batch=2**20), "batch is not"),
        (changed(window=2**40), "window is not a whole number"),
        (changed(kind="single-label"), "one token"),
        (changed(offsets_hz=[0]), "offsets_hz"),
        (changed(hop=100), "hop is not"),
        (changed(sample_rate="fast"), "sample_rate"),
        (changed(labels=["a", "a", "unknown"]), "repeated"),
        (changed(labels=["a\nb", "unknown"]), "one line"),
        (changed(thresholds={"busy": 7}), "threshold busy"),
        (
            changed(window=8192, hop=6144),
            "{'iq': [16384, 2]}, but its contract says {'iq': [8192, 2]}",
        ),
        (changed(labels=["a", "unknown"]), "gives (1, 85, 64), but its contract says (1, 19, 64)"),
    ],
)
def test_a_wrong_contract_is_refused_with_cause_and_cure(with_contract, text, cause):
    with pytest.raises(ModelError, match=re.escape(cause) + ".*gr-cognitive train"):
        Model(with_contract(text))


def test_any_value_in_any_field_loads_or_is_a_value_error():
    refused = 0
    for name in json.loads(Contract.from_json(FORMAT_1).to_json()):
        for value in (None, -1, 0, 1.5, float("nan"), 10**400, True, "x", [], [[]], {}, {"a": []}):
            try:
                Contract.from_json(changed(**{name: value}))
            except ValueError:
                refused += 1
    assert refused > 160


def test_a_model_cannot_read_a_file_beside_it(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    onnx.save(onnx.load(model.path), "split.onnx", save_as_external_data=True, location="weights")
    with pytest.raises(ModelError, match="does not load"):
        Model("split.onnx")
