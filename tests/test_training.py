from dataclasses import replace

import numpy as np
import pytest
import torch

from gnuradio.cognitive import CognitiveError, Model
from gnuradio.cognitive.core.labels import CLASSES, TPRIME_CLASSES, WIFI
from gnuradio.cognitive.nets.neighbours import Namer
from gnuradio.cognitive.nets.wifi_stream import Shape, WifiStream
from gnuradio.cognitive.synth.scene import Air, Burst
from gnuradio.cognitive.train import feed, loop
from gnuradio.cognitive.train.evaluate import score_air
from gnuradio.cognitive.train.examples import targets
from gnuradio.cognitive.train.networks import NETWORKS
from gnuradio.cognitive.train.paper_windows import BurstWindows
from gnuradio.cognitive.train.set_fit import fit_set
from gnuradio.cognitive.train.stream_export import Stages, check_against_torch
from gnuradio.cognitive.train.stream_fit import fit_stream
from gnuradio.cognitive.train.window_model import Job, train

SMALL = feed.Recipe(seed=3, steps=8, batch=4, shard_windows=8, steps_a_round=2, pool_shards=2)


def test_targets_mark_span_start_class_and_preamble():
    bursts = [Burst(0, 1512, "802.11n", "data", 9), Burst(1512, 2048, "802.11ac", "data", 9)]
    bursts.append(Burst(2024, 512, "802.11b", "data", 9, offset_hz=10e6))
    own, below, above = targets(bursts, 1000, 3072, 4096).swapaxes(0, 1)
    assert (below[:, 0].max(), above[4:6, :2].tolist()) == (-1, [[0, 3]] * 2)
    label, _, preamble, busy, starts, valid = np.split(own, [1, 2, 3, 11, 19], 1)
    assert label.ravel().tolist() == [2] * 2 + [3] * 8 + [-1] * 6
    assert np.flatnonzero(preamble).tolist() == [2, 3, 4, 5]  # the first burst's is out of sight
    assert (busy.sum() * 32, valid.sum() * 32) == (2560, 3072)
    assert np.flatnonzero(starts).tolist() == [512 // 32]


def stream(seed, path):
    return fit_stream(replace(SMALL, seed=seed), Shape(), path)


def paper_recipe(seed, path):
    examples, network = (
        BurstWindows.generated(128, 64, 0, 2),
        replace(NETWORKS["mcformer"], batch=4),
    )
    return fit_set(network, examples, seed, 8, path, {})


@pytest.mark.parametrize("fit", [stream, paper_recipe])
def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path, monkeypatch, fit):
    whole = fit(3, tmp_path / "whole").state_dict()
    step_rng = feed.step_rng

    def interrupt(seed, step):
        if step == 5:
            raise KeyboardInterrupt
        return step_rng(seed, step)

    with monkeypatch.context() as patch:
        patch.setattr(feed, "step_rng", interrupt)
        patch.setattr(loop, "_CHECKPOINT_SECONDS", 0)
        with pytest.raises(KeyboardInterrupt):
            fit(3, tmp_path / "parts")
    assert torch.load(tmp_path / "parts")["step"] == 5
    with pytest.raises(CognitiveError, match="seed=3"):
        fit(4, tmp_path / "parts")
    resumed = fit(3, tmp_path / "parts").state_dict()
    assert all(torch.equal(resumed[name], whole[name]) for name in whole)


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_a_checkpoint_cannot_run_code(tmp_path):
    torch.save({"identity": Trap(tmp_path / "sprung")}, tmp_path / "checkpoint")
    with pytest.raises(CognitiveError, match="not a checkpoint"):
        fit_stream(SMALL, Shape(), tmp_path / "checkpoint")
    assert not (tmp_path / "sprung").exists()


def test_an_export_that_differs_from_torch_is_refused(model, scene):
    windows = scene[0][None, :16384] / scene[0][:16384].std()
    with pytest.raises(CognitiveError, match="differs from torch"):
        check_against_torch(model.path, Stages(WifiStream(Shape()), 1.0, Namer(576, 234)), windows)


def test_the_command_goes_from_nothing_to_a_model_that_has_learnt(command, tmp_path):
    result = command("train", "wifi-stream", "--steps", 400, "--seed", 1, timeout=600)
    assert result.returncode == 0, result.stderr
    model = Model(tmp_path / "wifi-stream.onnx")
    assert model.contract.provenance["recipe"]["seed"] == 1
    assert score_air(Air(), 10, (0,), model).mean_accuracy(CLASSES) > 0.7
    assert "--force" in command("train", "wifi-stream", "--steps", 400, "--seed", 1).stderr


def test_a_short_run_of_tprime_sm_learns_and_survives_8_bits(tmp_path):
    train(Job("tprime-sm", seed=1, steps=60), tmp_path / "sm.onnx", tmp_path / "checkpoint")
    air = Air((15, 15), WIFI, steady=True, plain=True, whole=False)
    right, total = score_air(air, 20, (0,), Model(tmp_path / "sm.onnx")).right(TPRIME_CLASSES)
    assert right / total > 0.5
