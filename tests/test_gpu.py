"""Providers. No GPU is used: refusals are the runtime's own, and successes a stand-in's."""

import ctypes
import json
import logging
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx
import onnxruntime
import pytest
import stand_in_gpu
import tiny_models
import torch
from gnuradio import cognitive

from gnuradio.cognitive.cli.provider_check import agreement
from gnuradio.cognitive.core import cuda, gpu_graph, placement, probes, runner
from gnuradio.cognitive.core.model import Model
from gnuradio.cognitive.core.probes import difference, probe_windows
from gnuradio.cognitive.core.session import ProviderError
from gnuradio.cognitive.core.stage_shapes import stage_shapes
from gnuradio.cognitive.train import twins

FILE = cognitive.EXAMPLE_RECORDING


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    runner.announce.cache_clear()


@pytest.fixture
def no_gpu():
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return
    pytest.skip("this machine has an NVIDIA driver")


@pytest.fixture
def card(monkeypatch):
    monkeypatch.setattr(placement, "_GPU_SAMPLES", 1 << 16)
    monkeypatch.setattr(probes, "_PROBE_SAMPLES", 1 << 15)
    return stand_in_gpu.install(monkeypatch)


@pytest.fixture
def tiny(tmp_path):
    return tiny_models.fir(tmp_path / "tiny.onnx")


@pytest.mark.parametrize(
    "arguments",
    [
        ["denoise", FILE, "out"],
        ["classify", FILE],
        ["demo"],
        ["evaluate"],
        ["models", "check"],
    ],
)
def test_a_command_refuses_a_gpu_that_is_not_there(no_gpu, main, arguments):
    status, out, err = main(*arguments, "--provider", "cuda")
    (line,) = err.splitlines()
    assert (status, out) == (1, "") and "No NVIDIA driver" in line


@pytest.mark.parametrize("provider", ["cuda", "tensorrt"])
def test_the_runtime_s_own_fallback_is_refused_quietly(no_gpu, monkeypatch, capfd, tiny, provider):
    monkeypatch.setattr(cuda, "find_gpu", lambda _: cuda.Gpu("Absent", ""))
    with pytest.raises(ProviderError, match=f"cannot run on {provider}. The trial on Absent"):
        cognitive.denoise(np.ones(500, np.complex64), tiny, provider=provider)
    assert Model(tiny).provider == "CPUExecutionProvider"
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("status", "version", "cause"),
    [(100, 99000, "CUDA error 100"), (0, 11040, "stops at 11.4"), (0, 99000, r"\.\[cuda\]")],
)
def test_what_is_missing_is_named(no_gpu, monkeypatch, capfd, tiny, status, version, cause):
    if not getattr(onnxruntime, "cuda_version", None):
        pytest.skip("this ONNX Runtime has no CUDA")
    calls = dict.fromkeys(["cuDeviceGet", "cuDeviceGetName", "cuDeviceGetUuid"], lambda *_: 0)
    driver = SimpleNamespace(
        cuInit=lambda _: status, cuDriverGetVersion=lambda to: to.__setitem__(0, version), **calls
    )

    def load(name, *_):
        if name != "libcuda.so.1":
            raise OSError("cannot open shared object file")
        return driver

    monkeypatch.setattr(ctypes, "CDLL", load)
    with pytest.raises(ProviderError, match=cause):
        Model(tiny, provider="cuda")
    assert capfd.readouterr() == ("", "")


def test_auto_says_once_what_it_chose_and_loads_nothing_for_a_gpu(no_gpu, python):
    result = python(
        "-c",
        "import logging, sys, numpy; from gnuradio import cognitive;"
        "logging.basicConfig(level='INFO', format='%(message)s');"
        "[cognitive.classify(numpy.ones(2000, 'c8'), 20e6, 'tprime-sm') for _ in 'ab'];"
        "assert 'onnx' not in sys.modules",
    )
    assert result.stderr == "tprime-sm runs on the CPU. No NVIDIA driver is installed.\n"


@pytest.mark.parametrize("name", ["wifi-stream", "denoise-stream", "modulation"])
def test_auto_keeps_the_streaming_models_on_the_cpu(card, name):
    assert Model(name).runs_on.startswith("the CPU, as") and not card.opened


@pytest.mark.parametrize(("seconds", "provider"), [((1, 2), "CUDA"), ((2, 1), "CPU")])
def test_auto_takes_a_gpu_only_if_it_is_faster(card, monkeypatch, tiny, seconds, provider):
    times = iter(seconds)
    monkeypatch.setattr(placement.timeit, "repeat", lambda job, **_: job() and [next(times)])
    assert Model(tiny).provider == f"{provider}ExecutionProvider"


def test_wifi_stream_gives_the_cpu_s_verdicts_in_fixed_batches(card, scene):
    gpu, model = Model(provider="cuda", threads=2), Model(kernel=False, provider="cpu")
    assert (gpu.provider, gpu.batch) == ("CUDAExecutionProvider", 4) and card.shapes
    for ms in (None, 1):
        found, expected = (
            cognitive.classify(scene[0], 20e6, m, window_ms=ms) for m in (gpu, model)
        )
        assert [v[:3] for v in found] == [v[:3] for v in expected] != []
    windows = probe_windows(model.contract)  # one has a neighbour, and one has none
    assert difference(gpu.run(windows), model.run(windows)) < 1e-4
    assert card.shapes == [[4, 16384, 2]] * len(card.shapes) and "fp32" in gpu.runs_on


@pytest.mark.parametrize("name", ["wifi-stream", "tprime-sm"])
def test_a_gpu_s_graph_has_no_branch_and_no_8_bit_value(name):
    source = onnx.load(Model(name, provider="cpu").path)
    graph = gpu_graph.for_job(source, ["iq"], ["probabilities"], 4)
    onnx.checker.check_model(graph, full_check=True)
    operators = {node.op_type for node in graph.graph.node}
    assert not operators & {"If", "NonZero", "QuantizeLinear", "DequantizeLinear"}


def test_an_8_bit_model_runs_in_fp16_and_stays_near_the_cpu(card, caplog):
    gpu, cpu = (Model("tprime-sm", provider=provider) for provider in ("cuda", "cpu"))
    windows = probe_windows(cpu.contract)
    with caplog.at_level(logging.INFO):
        assert 0 < difference(gpu.run(windows), cpu.run(windows)) < 0.02
    assert caplog.messages == ["tprime-sm runs on Stand-in with cuda, in fp16."]


def test_results_outlive_the_bound_buffers(card, tiny):
    gpu, cpu = Model(tiny, 3, provider="tensorrt"), Model(tiny, provider="cpu")
    windows = probe_windows(cpu.contract)[:23]
    assert difference(gpu.run(windows), cpu.run(windows)) < 1e-6


def test_a_staged_model_runs_on_cuda_and_refuses_tensorrt(card):
    iq = np.fromfile(Path(FILE).with_name("qpsk.sigmf-data"), np.complex64)
    found, expected = (cognitive.denoise(iq, provider=p) for p in ("cuda", "cpu"))
    assert difference(found, expected) < 1e-3 and len(card.opened) == 3
    with pytest.raises(ProviderError, match="Use cuda"):
        Model("denoise-stream", provider="tensorrt")


def test_fp16_is_kept_only_where_it_agrees(card, tiny):
    assert "fp16" in Model(tiny, provider="tensorrt").runs_on
    card.error[True] = np.nan
    assert "fp32" in Model(tiny, provider="tensorrt").runs_on
    card.error[False] = 0.1
    with pytest.raises(ProviderError, match="% from the CPU's"):
        Model(tiny, provider="tensorrt")
    assert Model(tiny).provider == "CPUExecutionProvider"


@pytest.mark.parametrize(
    ("fault", "cause"), [({"builds": False}, "no part"), ({"left_to_cpu": "Conv"}, "left Conv")]
)
def test_a_provider_that_loads_but_leaves_the_work_is_refused(card, tiny, fault, cause):
    vars(card).update(fault)
    with pytest.raises(ProviderError, match=cause):
        Model(tiny, provider="tensorrt")


def test_a_gpu_lost_in_mid_run_is_an_error(card, tiny):
    gpu = Model(tiny, provider="cuda")
    card.lost = True
    with pytest.raises(ProviderError, match=r"failed on Stand-in.*719"):
        gpu.run(np.ones((1, 128), np.complex64))


def test_engines_are_keyed_by_weights_and_card_and_not_by_path(card, monkeypatch, tiny, tmp_path):
    def folder(path):
        Model(path, provider="tensorrt")
        return Path(card.opened[-1][stand_in_gpu.TENSORRT]["trt_engine_cache_path"])

    first = folder(tiny)
    assert first.parent == tmp_path / "cache/gr-cognitive/tensorrt"
    assert folder(tiny_models.fir(tmp_path / "copy.onnx")) == first
    tuned = onnx.load(tiny)
    weights = tuned.graph.initializer[0]
    weights.raw_data = (2 * onnx.numpy_helper.to_array(weights)).tobytes()
    onnx.save(tuned, tmp_path / "tuned.onnx")
    assert folder(tmp_path / "tuned.onnx") != first
    card.identity = "card 2"
    assert folder(tiny) != first


def test_the_runtime_knows_each_option_that_it_is_given(card, tiny):
    Model(tiny, provider="tensorrt")
    library = Path(onnxruntime.__file__).parent / "capi/libonnxruntime_providers_tensorrt.so"
    if not library.exists():
        pytest.skip("this ONNX Runtime has no TensorRT")
    known = library.read_bytes()
    assert all(f"{key}\0".encode() in known for key in card.opened[0][stand_in_gpu.TENSORRT])


def test_doctor_spots_two_runtimes_and_tries_each_provider(no_gpu, main, monkeypatch, tmp_path):
    other = tmp_path / "onnxruntime_openvino-1.0.dist-info"
    other.mkdir()
    (other / "METADATA").write_text("Name: onnxruntime-openvino\nVersion: 1.0\n")
    (other / "RECORD").write_text("onnxruntime/__init__.py,,\n")
    (tmp_path / "onnxruntime").mkdir()
    (tmp_path / "onnxruntime/__init__.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    status, out, _ = main("doctor")
    assert status == 1 and "onnxruntime-openvino are installed over each other" in out
    assert "wifi-stream runs on the CPU" in out and out.count("No NVIDIA driver") == 2


def test_check_times_a_device_beside_pytorch(main):
    arguments = "tprime-sm", "modulation", "--provider=cpu", "--samples=50000", "--json"
    status, out, _ = main("models", "check", *arguments)
    assert status == 0 and len(results := json.loads(out)) == 2
    assert all(r["agreement"] == 1 and r["pytorch"] > 0 for r in results.values())


def test_check_fails_a_gpu_that_disagrees(card, main, monkeypatch, tiny):
    monkeypatch.setattr(placement, "TOLERANCE", 100)
    assert main("models", "check", tiny)[0] == 0
    card.error[False] = 0.5
    status, out, _ = main("models", "check", tiny)
    assert status == 1 and "FAIL" in out


def test_a_verdict_that_is_missed_added_or_renamed_disagrees(model, scene):
    all_of_them = cognitive.classify(scene[0], 20e6, model)
    first, *rest = all_of_them
    for found in (rest, [first._replace(label="other"), *rest]):
        assert agreement(found, all_of_them) == agreement(all_of_them, found) < 1


@pytest.mark.parametrize("name", ["wifi-stream", "modulation"])
def test_a_twin_leaves_no_tensor_behind_on_the_host(name):
    contract = Model(name).contract
    shapes = {key: inputs for key, (inputs, _) in stage_shapes(contract).items()}
    nets = twins.networks(contract, 2, "meta")
    for stage, inputs in (shapes or {"": [(2, contract.window, 2)]}).items():
        assert nets[stage](*(torch.ones(shape, device="meta") for shape in inputs))[0].is_meta
