"""From a tiny backbone to weights, ONNX files and blocks."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tiny_backbones
import torch
from gnuradio import blocks, cognitive, gr
from tiny_backbones import design, frames

from gnuradio.cognitive.core.errors import ModelError
from gnuradio.cognitive.nets.radiollm.design import NO_BACKBONE
from gnuradio.cognitive.nets.radiollm.model import RadioLLM
from gnuradio.cognitive.train import loop
from gnuradio.cognitive.train.radiollm import onnx_file, scores, sets, stages, tasks, weights
from gnuradio.cognitive.train.radiollm.pretrain import Restoring, pretrain
from gnuradio.cognitive.train.radiollm.running import runner

RADIOS = ("3123D7B", "=1+1 <b>")
CLEAN = sets.generated(0, 100, sps=8)


def checkpoints(folder):
    return stages.Checkpoints(folder / "warm", folder / "full")


def two_radios(path, length=128, each=60):
    """Each radio has its own carrier offset. Returns the first one's frames."""
    rng = np.random.default_rng(0)
    offsets = np.repeat([0.03, 0.2], each)[:, None]
    iq = np.exp(2j * np.pi * (offsets * np.arange(length) + rng.random((2 * each, 1))))
    iq = (iq + rng.normal(0, 0.1, iq.shape)).astype(np.complex64)
    np.savez(path, data=iq, label=np.repeat(RADIOS, each))
    return iq[:each]


@pytest.fixture(scope="module")
def trained(backbones, tmp_path_factory):
    """The file of a briefly pretrained network."""
    folder = tmp_path_factory.mktemp("trained")
    torch.manual_seed(0)
    net = RadioLLM(design(backbones["gpt2"], export_mode=True))
    pretrain(
        net, Restoring([CLEAN], tasks.FIELD, 0), stages.Budget(0, 60, 3, 8), checkpoints(folder)
    )
    weights.save(net, {"note": "tiny"}, [folder / "tiny.safetensors"])
    return folder / "tiny.safetensors"


def test_pretraining_learns_to_denoise(trained):
    clean = sets.read(sets.generated(1, 4, sps=8), np.arange(52))
    noisy = tasks.FIELD.add_noise(clean, np.zeros(52), np.random.default_rng(0))
    assert scores.gain_db(noisy, runner(weights.load(trained).network())(noisy), clean) > 4


def test_an_interrupted_run_resumes_to_the_same_weights(backbones, tmp_path, monkeypatch):
    def run(folder, fail_at=None):
        folder.mkdir(exist_ok=True)
        torch.manual_seed(0)
        net, lesson = RadioLLM(design(backbones["gpt2"])), Restoring([CLEAN], tasks.PAPER, 0)
        calls, loss = iter(range(100)), lesson.loss

        def failing(*arguments):
            if next(calls) == fail_at:
                raise KeyboardInterrupt
            return loss(*arguments)

        lesson.loss = failing
        pretrain(net, lesson, stages.Budget(0, 2, 4, 2), checkpoints(folder))
        return net.state_dict()

    monkeypatch.setattr(loop, "_CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "broken", fail_at=6)
    saved = torch.load(tmp_path / "broken/full")
    assert saved["step"] == 2 and not any("wte" in name for name in saved["states"][0])
    torch.testing.assert_close(run(tmp_path / "broken"), run(tmp_path / "whole"), rtol=0, atol=0)


def test_flat_epochs_halve_the_rate_then_stop_at_the_best_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(stages, "_SHORTEST_EPOCH", 1)
    net = RadioLLM(design(NO_BACKBONE, faf=False, decoder="linear"))
    seen = []

    def validate():
        seen.append(net.norm.weight.clone())
        return abs(len(seen) - 3)

    lesson, budget = Restoring([CLEAN], tasks.FIELD, 0), stages.Budget(0, 0, 50, 2)
    stages.learn(net, lesson, budget, checkpoints(tmp_path), {}, lambda _: 1, validate)
    assert len(seen) == 23 and torch.equal(net.norm.weight, seen[2])
    rate = torch.load(tmp_path / "full")["states"][1]["param_groups"][0]["lr"]
    assert rate == stages.PAPER_RATE / 16


def test_weights_in_several_files_load_from_any_of_them(trained, tmp_path):
    net, paths = weights.load(trained).network(), weights.part_paths(tmp_path / "w.safetensors", 3)
    weights.save(net, {}, paths)
    torch.testing.assert_close(weights.load(paths[1]).network()(frames()), net(frames()))
    paths[2].unlink()
    with pytest.raises(ModelError, match=r"w-3\.safetensors"):
        weights.load(paths[0])


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:-9], lambda b: b.replace(b": 192", b": 1e9")]
)
def test_damaged_weights_are_refused(trained, tmp_path, damage):
    (path := tmp_path / "bad.safetensors").write_bytes(damage(trained.read_bytes()))
    with pytest.raises(ModelError, match="does not load"):
        weights.load(path)


def test_weights_take_a_copy_of_their_backbone_and_no_other(trained, backbones, tmp_path):
    stored = weights.load(trained)
    copy = stored.on(str(shutil.copytree(backbones["gpt2"], tmp_path / "copy"))).network()
    assert torch.equal(copy(frames()), stored.network()(frames()))
    with pytest.raises(ModelError, match="not the language model"):
        stored.on(tiny_backbones.write(tmp_path / "other", "gpt2", seed=1)).network()


@pytest.mark.parametrize(
    ("family", "changes"),
    [
        ("gpt2", {}),
        ("bert", {"decoder": "linear"}),
        ("llama", {"faf": False}),
        ("gpt2", {"hptr": False}),
    ],
)
def test_the_exported_file_agrees_with_torch(backbones, tmp_path, family, changes):
    torch.manual_seed(0)
    net = RadioLLM(design(backbones[family], export_mode=True, **changes)).eval()
    for name, parameter in net.named_parameters():
        if "lora_B" in name:
            torch.nn.init.normal_(parameter, std=0.1)
    iq = onnx_file.typical_frames(128)[:7]
    expected = net(tasks.pairs(iq)).detach().numpy()
    onnx_file.write(net, onnx_file.contract_for("x", 128, (), None, {}), iq, tmp_path / "x.onnx")
    got = cognitive.Model(tmp_path / "x.onnx").run(iq).view(np.float32)
    np.testing.assert_allclose(got.reshape(expected.shape), expected, atol=1e-3)


def test_the_papers_schedule_pretrains_on_sets_of_different_lengths(main, backbones):
    two_radios("long.npz", length=3000, each=150)
    options = "--protocol", "paper", "--warm-steps", 0, "--steps", 4, "--batch", 4, "--top-k", 3
    data = "--data", "generated", "--data", "long.npz", "--backbone", backbones["gpt2"]
    status, _, messages = main("train", "radiollm", *options, *data)
    assert status == 0, messages
    stored = weights.load("radiollm.safetensors")
    assert [source.length for source in stored.design.sources] == [128, 3000]
    assert stored.state["folded_anchors"].shape == (1000, tiny_backbones.WIDTH)
    assert len(cognitive.denoise(np.ones(300, np.complex64), "radiollm.onnx")) == 300
    start = "--start", "radiollm.safetensors"
    assert "--warm-steps 0" in main("train", "radiollm", *start, "--shots", 1, "-o", "x.onnx")[2]


def test_a_few_shots_make_a_classifier_for_the_block(main, trained):
    iq = two_radios("radios.npz")
    options = "--shots", 5, "--start", trained, "--warm-steps", 30, "--steps", 2
    status, report, messages = main("train", "radiollm", "--data", "radios.npz", *options)
    assert status == 0, messages
    assert "accuracy 100.00% and kappa 1.0000, on 12 test frames" in report and RADIOS[1] in report
    found = json.loads(
        main("evaluate", "--model", "radiollm.onnx", "--data", "radios.npz", "--json")[1]
    )
    assert found["confusion"][RADIOS[0]] == {RADIOS[0]: 6, RADIOS[1]: 0}

    graph, sink = gr.top_block(), blocks.message_debug()
    classifier = cognitive.tprime_classifier("radiollm.onnx")
    source = blocks.vector_source_c(iq.ravel() * 1e-3)
    graph.connect(
        source, cognitive.iq_slicer(128, 128), cognitive.rms_normalize(128, True, False), classifier
    )
    graph.msg_connect(classifier, "pdus", sink, "store")
    graph.run()
    assert sink.num_messages() and all(
        RADIOS[0] in str(sink.get_message(n)) for n in range(sink.num_messages())
    )


@pytest.mark.parametrize("network", ["mcldnn", "pet-cgdnn"])
def test_a_baseline_learns_from_a_share_of_each_class(main, network):
    two_radios("radios.npz", length=32)
    status, report, messages = main(
        "train", network, "--data", "radios.npz", "--shots", 0.1, "--steps", 40
    )
    assert status == 0 and "accuracy 100.00%" in report, messages
    two_radios("longer.npz")
    assert "32 samples" in main("evaluate", "--model", f"{network}.onnx", "--data", "longer.npz")[2]


def test_the_unet_trains_into_a_denoiser(main):
    assert main("train", "unet", "--steps", 60)[0] == 0
    clean = np.ones(2000, np.complex64)
    noisy = tasks.FIELD.add_noise(clean[None], np.zeros(1), np.random.default_rng(0))[0]
    assert scores.gain_db(noisy, cognitive.denoise(noisy, "unet.onnx"), clean) > 3


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["mcldnn"], "--shots"),
        (["unet", "--shots", 1], "--shots does not apply"),
        (["tprime-sm", "--warm-steps", 0], "--warm-steps does not apply"),
        (["radiollm", "--shots", 1, "--data", "a", "--data", "b"], "one set"),
        (["radiollm", "--shots", 1.5], "whole number"),
        (["radiollm", "--start", "nothing.safetensors"], "nothing.safetensors"),
        (["radiollm", "--backbone", "."], "--backbone"),
        (["radiollm", "-o", "old.onnx"], "old.safetensors already exists"),
        (["radiollm", "-o", "old.onnx", "--start", "old.safetensors", "--force"], "the input"),
    ],
)
def test_mistakes_show_before_any_training(main, arguments, cause):
    Path("old.safetensors").write_text("precious")
    status, _, message = main("train", *arguments)
    assert status == 1 and cause in message, message
    assert [path.read_text() for path in Path().iterdir()] == ["precious"]


def test_every_step_of_the_study_runs_and_resumes(trained, backbones, tmp_path):
    from gnuradio.cognitive.data.frames import open_frames
    from gnuradio.cognitive.reproduce.radiollm import plan, report
    from gnuradio.cognitive.reproduce.radiollm.study import Study

    small = {"stem": 16, "anchors": 40, "feed_forward": 64, "width": 64}
    variants = plan.variants(backbones["bert"], backbones["llama"])
    tiny = replace(
        plan.PLANS["quick"],
        shots=(1, 2),
        batch=2,
        start=str(trained),
        backbone=backbones["gpt2"],
        variants={k: replace(v, design=small | v.design) for k, v in variants.items()},
    )
    two_radios(tmp_path / "radios.npz")

    def run():
        study = Study(tmp_path / "study", tiny, 0, [open_frames(tmp_path / "radios.npz")])
        return report.write_report(study, report.run_all(study)).read_text()

    text = run()
    assert all(f"| {name} |" in text for name in (*variants, "Wiener", "U-Net", "pet-cgdnn"))
    results = json.loads((tmp_path / "study/results.json").read_text())
    rows = results["sets"][0]["denoising"]
    assert rows["Wiener"]["ssim"] > rows["untouched input"]["ssim"]
    assert run() == text
