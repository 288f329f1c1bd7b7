"""The shipped weights, with the real GPT-2."""

import numpy as np
import pytest
from gnuradio import blocks, cognitive, gr

from gnuradio.cognitive.core.shipped import built_path, shipped_weights
from gnuradio.cognitive.nets.radiollm.design import GPT2
from gnuradio.cognitive.synth import link
from gnuradio.cognitive.synth.modulations import MODULATIONS
from gnuradio.cognitive.train.radiollm import onnx_file, scores, weights


@pytest.fixture
def gpt2(tmp_path, monkeypatch):
    import huggingface_hub

    try:
        huggingface_hub.snapshot_download(
            GPT2, allow_patterns=["*.json", "*.txt", "model.safetensors"]
        )
    except Exception as error:
        pytest.skip(f"{GPT2} cannot be downloaded: {error}")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


def test_the_weights_are_small_and_learnt_from_generated_signals_only():
    assert all(path.stat().st_size < 20e6 for path in shipped_weights("radiollm"))
    shipped = weights.load("radiollm")
    assert shipped.provenance["data"] == ["generated"] and "start" not in shipped.provenance
    assert 19e6 < sum(value.numel() for value in shipped.state.values()) < 21e6


def test_once_built_they_denoise_from_the_command_and_the_block(gpt2, main, monkeypatch):
    monkeypatch.setattr(onnx_file, "_CALIBRATED", 1 << 13)  # a quarter, which is harder on 8 bits
    denoise = "denoise", cognitive.EXAMPLE_NOISY_RECORDING, "quiet", "--model", "radiollm"
    assert "gr-cognitive models build radiollm" in main(*denoise)[2]
    assert main("models", "build", "radiollm")[0] == 0
    assert "built already" in main("models", "build", "radiollm")[2]
    model = cognitive.Model("radiollm")
    assert model.path == built_path("radiollm")
    assert model.contract.provenance["difference_from_torch"]["int8_relative"] < 0.05

    rng = np.random.default_rng(99)
    trials = [link.receive(name, 1000, link.Link(snr_db=5), rng) for name in MODULATIONS]
    gains = [scores.gain_db(iq, cognitive.denoise(iq, model), clean) for iq, clean in trials]
    assert np.mean(gains) > 8 and min(gains) > 6
    assert not cognitive.denoise(np.zeros(200, np.complex64), model).any()

    assert main(*denoise)[0] == 0
    graph, sink = gr.top_block(), blocks.vector_sink_c()
    source = cognitive.recording_source(cognitive.EXAMPLE_NOISY_RECORDING)
    denoiser = cognitive.radiollm_denoiser(model)
    graph.connect(source, denoiser, sink)
    graph.run()
    assert np.array_equal(sink.data(), cognitive.open_recording("quiet.sigmf-meta").read())
