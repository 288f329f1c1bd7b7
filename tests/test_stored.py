"""Files that earlier releases wrote. They must go on opening."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from gnuradio import cognitive

from gnuradio.cognitive.core.labels import WIFI
from gnuradio.cognitive.data.clips import ALERT_KEY
from gnuradio.cognitive.nets.wifi_stream import Shape
from gnuradio.cognitive.synth import link
from gnuradio.cognitive.synth.units import power
from gnuradio.cognitive.train.feed import Recipe
from gnuradio.cognitive.train.radiollm import weights
from gnuradio.cognitive.train.scoring import score
from gnuradio.cognitive.train.stream_fit import fit_stream

STORED = Path(__file__).parent / "stored"
RECIPE = Recipe(0, 4, batch=4, shard_windows=4, steps_a_round=2, pool_shards=2)
SHAPE = Shape(width=8, hidden=8, head_size=4, layers=1)


def test_a_format_1_model_still_names_bursts(scene):
    iq, bursts = scene
    old = cognitive.Model(STORED / "model-format-1.onnx")
    right, sent = score(bursts, cognitive.classify(iq, 20e6, old), old.contract.labels).right(WIFI)
    assert right == sent > 20
    with pytest.raises(cognitive.CognitiveError, match="cannot judge looks"):
        cognitive.classify(iq, 20e6, old, window_ms=1)


def test_a_format_1_checkpoint_resumes_from_its_weights(tmp_path):
    path = Path(shutil.copy(STORED / "checkpoint-format-1", tmp_path))
    before = torch.load(path)["states"][0]["head.weight"]
    net = fit_stream(RECIPE, SHAPE, path)
    assert 0 < (net.head.weight[: len(before)] - before).abs().max() < 0.01
    saved = torch.load(path)
    assert (saved["identity"]["format"], saved["states"][2]["state"][0]["step"]) == (2, 4)


def test_a_format_2_checkpoint_resumes_from_its_weights(tmp_path):
    path = Path(shutil.copy(STORED / "checkpoint-format-2", tmp_path))
    before = torch.load(path)["states"][0]["head.weight"]
    net = fit_stream(RECIPE, SHAPE, path)
    assert 0 < (net.head.weight - before).abs().max() < 0.01


def test_a_format_3_denoiser_still_filters():
    iq = np.resize(np.complex64([2, 0]), 1000)
    assert cognitive.denoise(iq, STORED / "denoiser-format-3.onnx")[1:-1] == pytest.approx(
        1, abs=0.01
    )


def test_format_4_staged_models_still_name_and_clean():
    iq, clean = link.receive("QPSK", 20_000, link.Link(6, 10, 0.1), np.random.default_rng(0))
    (verdict,) = cognitive.classify(iq, 1e6, STORED / "modulation-format-4.onnx")
    assert verdict.label == "QPSK"
    left = cognitive.denoise(iq, STORED / "denoise-stream-format-4.onnx") - clean
    assert power(left) < power(iq - clean) / 30


def with_samples(name, folder, size):
    meta = Path(shutil.copy(STORED / f"{name}.sigmf-meta", folder))
    meta.with_suffix(".sigmf-data").write_bytes(bytes(size))
    return cognitive.open_recording(meta)


def test_a_format_1_gap_of_unknown_size_still_parts_two_stretches(tmp_path):
    recording = with_samples("gap-format-1", tmp_path, 800)
    assert [(each.start, each.count) for each in recording.segments] == [(0, 100), (100, 100)]


def test_a_format_1_clip_still_has_its_alert_and_only_a_guess(tmp_path):
    clip = with_samples("alert-format-1", tmp_path, 35_200)
    assert [(each.start, each.count, each.label) for each in clip.guesses] == [
        (200, 4000, "unknown")
    ]
    assert not clip.annotations
    assert clip.sigmf["global"][ALERT_KEY]["sample_start"] == 20_000


def test_format_1_weights_give_the_answer_that_they_gave():
    iq = torch.sin(torch.arange(32.0)).view(1, 16, 2)
    got = weights.load(STORED / "weights-format-1.safetensors").network()(iq)
    assert got[0, ::5, 0].tolist() == pytest.approx(
        [-0.01391, -0.08391, -0.11411, 0.00183], abs=1e-4
    )
