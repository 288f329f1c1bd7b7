from dataclasses import replace

import numpy as np
import pytest
import torch

from gnuradio.cognitive import CognitiveError, Model
from gnuradio.cognitive.core.labels import CLASSES
from gnuradio.cognitive.nets.wifi_stream import Shape, WifiStream
from gnuradio.cognitive.synth.scene import Air, Burst
from gnuradio.cognitive.train import export, fit
from gnuradio.cognitive.train.evaluate import score_air
from gnuradio.cognitive.train.examples import targets

SMALL = fit.Recipe(seed=3, steps=8, batch=4, shard_windows=8, steps_a_round=2, pool_shards=2)


def test_targets_mark_span_start_class_and_preamble():
    bursts = [Burst(0, 1512, "802.11n", "data", 9), Burst(1512, 2048, "802.11ac", "data", 9)]
    label, preamble, busy, starts, valid = np.split(
        targets(bursts, 1000, 3072, 4096), [1, 2, 10, 18], 1
    )
    assert label.ravel().tolist() == [2] * 2 + [3] * 8 + [-1] * 6
    assert np.flatnonzero(preamble).tolist() == [2, 3, 4, 5]  # the first burst's is out of sight
    assert (busy.sum() * 32, valid.sum() * 32) == (2560, 3072)
    assert np.flatnonzero(starts).tolist() == [512 // 32]


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path, monkeypatch):
    whole = fit.fit(SMALL, Shape(), tmp_path / "whole").state_dict()
    rate = fit._rate

    def interrupt(recipe, step):
        if step == 5:
            raise KeyboardInterrupt
        return rate(recipe, step)

    with monkeypatch.context() as patch:
        patch.setattr(fit, "_rate", interrupt)
        patch.setattr(fit, "_CHECKPOINT_SECONDS", 0)
        with pytest.raises(KeyboardInterrupt):
            fit.fit(SMALL, Shape(), tmp_path / "parts")
    assert torch.load(tmp_path / "parts")["step"] == 5
    with pytest.raises(CognitiveError, match="seed=3"):
        fit.fit(replace(SMALL, seed=4), Shape(), tmp_path / "parts")
    resumed = fit.fit(SMALL, Shape(), tmp_path / "parts").state_dict()
    assert all(torch.equal(resumed[name], whole[name]) for name in whole)


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_a_checkpoint_cannot_run_code(tmp_path):
    torch.save({"identity": Trap(tmp_path / "sprung")}, tmp_path / "checkpoint")
    with pytest.raises(CognitiveError, match="not a checkpoint"):
        fit.fit(SMALL, Shape(), tmp_path / "checkpoint")
    assert not (tmp_path / "sprung").exists()


def test_an_export_that_differs_from_torch_is_refused(model, scene):
    windows = scene[0][None, :16384] / scene[0][:16384].std()
    with pytest.raises(CognitiveError, match="differs from torch"):
        export.check_against_torch(model.path, export.Head(WifiStream(Shape()), 1.0), windows)


def test_the_command_goes_from_nothing_to_a_model_that_has_learnt(command, tmp_path):
    result = command("train", "wifi-stream", "--steps", 400, "--seed", 1, timeout=600)
    assert result.returncode == 0, result.stderr
    model = Model(tmp_path / "wifi-stream.onnx")
    assert model.contract.provenance["recipe"]["seed"] == 1
    assert score_air(Air(), 10, (0,), model).mean_accuracy(CLASSES) > 0.7
    assert "--force" in command("train", "wifi-stream", "--steps", 400, "--seed", 1).stderr
