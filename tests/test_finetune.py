import json
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import pytest

from gnuradio.cognitive.core import gpu_graph
from gnuradio.cognitive.core.classify import classify, model_windows
from gnuradio.cognitive.core.errors import ModelError
from gnuradio.cognitive.core.labels import CLASSES, WIFI
from gnuradio.cognitive.core.model import Model
from gnuradio.cognitive.core.probes import jobs_of
from gnuradio.cognitive.core.session import open_session
from gnuradio.cognitive.data import Annotation, open_recording, write_sigmf
from gnuradio.cognitive.synth.scene import Air, make_scene
from gnuradio.cognitive.synth.units import noise, shift
from gnuradio.cognitive.train.finetune import stored
from gnuradio.cognitive.train.finetune.excerpts import cut
from gnuradio.cognitive.train.finetune.fit import least_doubt
from gnuradio.cognitive.train.finetune.job import finetune

LENGTH, PERIOD = 9000, 20_000


def beeps(seed, period=12, bursts=3):
    """A carrier that is keyed on and off at a fixed rate, in bursts."""
    rng = np.random.default_rng(seed)
    time = np.arange(bursts * PERIOD)
    on = (time % PERIOD >= PERIOD - LENGTH - 1000) & (time % PERIOD < PERIOD - 1000)
    sent = np.complex64(on * (time % period < period // 2) * 20)
    return (shift(sent, rng.uniform(-3e6, 3e6)) + noise(len(time), rng)) * np.float32(1e-3)


def record(path, iq, label, rate=20e6):
    path.parent.mkdir(exist_ok=True)
    return write_sigmf(path, [(iq, [Annotation(0, len(iq), label)])], rate, "")[1]


def site(folder, label, period=12):
    for seed in range(3):
        record(folder / f"{seed}", beeps(seed, period), label)
    return folder


def said(iq, model, **options):
    return Counter(verdict.label for verdict in classify(iq, 20e6, model, **options))


@pytest.fixture(scope="module")
def tuned(tmp_path_factory, model):
    folder = site(tmp_path_factory.mktemp("site"), "beeper")
    record(folder / "empty", noise(50_000, np.random.default_rng(0)), "noise")
    report = finetune(model, [folder], [], 0, 120, folder / "mine.onnx")
    return Model(folder / "mine.onnx"), report


def test_a_new_class_is_named_in_a_held_out_recording(tuned):
    model, report = tuned
    assert model.contract.labels == (*CLASSES, "beeper")
    assert (report["learnt_from"], report["tested_on"]) == (
        {"beeper": 6, "noise": 1},
        {"beeper": 3},
    )
    assert (report["before"], report["after"]) == (
        {"beeper": {"unknown": 1.0}},
        {"beeper": {"beeper": 1.0}},
    )
    assert said(beeps(9), model) == {"beeper": 3}


def test_the_old_classes_are_kept(tuned, model, scene):
    before, after = (
        [v[:3] for v in classify(scene[0], 20e6, each) if v.label in WIFI]
        for each in (model, tuned[0])
    )
    assert before == after
    assert set(tuned[1]["old_classes"]) == set(CLASSES)


@pytest.mark.parametrize(
    ("mistaken_for", "least"), [("unknown", 0.2), ("802.11b", 0), ("noise", 0)]
)
def test_the_head_sees_all_windows_if_the_model_had_no_doubt(tuned, mistaken_for, least):
    family, (rows,) = stored.open_family(tuned[0])
    rows = rows.where(rows.label == "beeper")
    own = np.tile(np.float32(np.array(family.classes) == mistaken_for), (len(rows.own), 1))
    assert least_doubt(family, rows._replace(own=own)) == least


def test_a_window_of_plain_wifi_is_left_to_the_model(tuned, model):
    air = Air((25, 25), ("802.11b",), steady=True, ideal=True, whole=False)
    iq, _ = make_scene(8 * model.contract.hop, air, np.random.default_rng(0))
    windows = next(iter(model_windows([iq], 20e6, model.contract, 8))).iq
    new_class = tuned[0].run(windows)[:, len(CLASSES)]
    assert (new_class == 0).all(1).any()


def test_looks_know_the_new_class_and_idle_air(tuned):
    assert said(beeps(9), tuned[0], window_ms=1) == {"beeper": 3}
    assert said(noise(40_000, np.random.default_rng(1)), tuned[0], window_ms=1) == {"noise": 2}


def test_the_graph_for_a_gpu_can_be_cut_from_it(tuned):
    path = tuned[0].path
    for outputs, probe in jobs_of(tuned[0].contract):
        feed = {name: values[:2] for name, values in probe.items()}
        plain = gpu_graph.for_job(onnx.load(path), feed, outputs, 2)
        assert "If" not in {node.op_type for node in plain.graph.node}
        taken = {tensor.name: feed[tensor.name] for tensor in plain.graph.input}
        found = open_session(plain.SerializeToString()).run(outputs, taken)
        expected = open_session(path.read_bytes()).run(outputs, feed)
        np.testing.assert_allclose(found[0], expected[0], atol=0.01)


def test_tuning_again_keeps_the_first_class_without_its_recordings(tuned, tmp_path):
    finetune(tuned[0], [site(tmp_path, "buzzer", 4)], [], 0, 100, tmp_path / "again.onnx")
    again = Model(tmp_path / "again.onnx")
    assert again.contract.labels == (*CLASSES, "beeper", "buzzer")
    assert said(np.append(beeps(9), beeps(9, 4)), again) == {"beeper": 3, "buzzer": 3}


def test_a_format_1_file_still_names_its_class_and_keeps_it_when_tuned_again(tmp_path):
    old = Model(Path(__file__).parent / "stored/finetune-format-1.onnx")
    finetune(old, [site(tmp_path, "buzzer", 4)], [], 0, 100, tmp_path / "again.onnx")
    again = Model(tmp_path / "again.onnx")
    assert again.contract.labels == (*old.contract.labels, "buzzer")
    assert said(beeps(9), old) == said(beeps(9), again) == {"beeper": 3}


def test_rows_that_would_unpack_to_too_much_are_refused(tuned, monkeypatch):
    monkeypatch.setattr(stored, "MAX_ROW_BYTES", 1000)
    with pytest.raises(ModelError, match="remembers over"):
        stored.open_family(tuned[0])


@pytest.mark.parametrize("name", ["tprime-sm", "modulation"])
def test_the_other_kinds_of_model_learn_a_class(main, tmp_path, name):
    folder = site(tmp_path / "site", "beeper")
    arguments = "--model", name, "--steps", 100, "--hold-out", folder / "1.sigmf-meta", "--json"
    status, out, _ = main("finetune", folder, "-o", "mine.onnx", *arguments)
    report = json.loads(out)
    assert (status, report["held_out"]) == (0, [str(folder / "1.sigmf-meta")])
    assert report["learnt_from"] == {"beeper": 6}
    assert report["after"]["beeper"]["beeper"] > 0.6
    assert Model("mine.onnx").contract.labels == (*Model(name).contract.labels, "beeper")


def test_guesses_are_learnt_from_only_when_asked(main):
    for seed in range(2):
        beeps(seed).tofile(f"{seed}.cf32")
    main("annotate", "0.cf32", "1.cf32", "--rate", 20e6, "--model", "modulation")
    arguments = "finetune", "0.sigmf-meta", "1.sigmf-meta", "-o", "mine.onnx", "--model=modulation"
    assert "add --use-guesses" in main(*arguments)[2]
    out = main(*arguments, "--use-guesses", "--steps", 1, "--json")[1]
    assert json.loads(out)["learnt_from"] == {"OOK": 3}


@pytest.mark.parametrize("rate", [20e6, 40e6])
def test_idle_gaps_are_left_out(tmp_path, model, rate):
    iq = beeps(0).repeat(round(rate / 20e6))
    recording = open_recording(record(tmp_path / "x", iq, "beeper", rate))
    excerpts = cut(recording, model.contract, str, (64, 4096), 10, np.random.default_rng(0))
    assert [e.truths[0].count for e in excerpts] == pytest.approx([LENGTH] * 3, abs=128)
    assert {e.truths[0].start for e in excerpts} == {4096}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["site/0.sigmf-meta"], "at least two recordings"),
        (["site/0.sigmf-meta", "site/0.sigmf-data"], "at least two recordings"),
        (["site", "--hold-out", "site"], "nothing to learn from"),
        (["site", "idle.sigmf-meta"], "only idle air"),
        (["site", "slow.sigmf-meta"], "slow.sigmf-meta: 1 MS/s is too low"),
        (["site", "--model", "denoise-stream"], "is a denoiser"),
        (["site", "-o", "site/0.sigmf-data", "--force"], "would overwrite the input"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(main, tmp_path, arguments, message):
    site(tmp_path / "site", "beeper")
    record(tmp_path / "idle", noise(50_000, np.random.default_rng(0)), "beeper")
    record(tmp_path / "slow", beeps(0), "beeper", 1e6)
    status, _, error = main("finetune", "-o", "mine.onnx", *arguments)
    assert status == 1
    assert message in error
    assert not (tmp_path / "mine.onnx").exists()
