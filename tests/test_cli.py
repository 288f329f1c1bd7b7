import json
import signal
import subprocess
import sys
import tarfile

import numpy as np
import pytest
from comparing import spans
from gnuradio import cognitive
from matplotlib.image import imread
from scipy.io import wavfile

from gnuradio.cognitive.core.labels import WIFI
from gnuradio.cognitive.data import write_sigmf


def json_spans(result):
    assert result.returncode == 0, result.stderr
    lines = map(json.loads, result.stdout.splitlines())
    return [(v["sample_start"], v["sample_count"], v["label"], v["continues"]) for v in lines]


def assert_one_line(result, *words):
    assert result.returncode != 0
    assert result.stdout == ""
    (line,) = result.stderr.splitlines()
    assert all(word in line for word in words), line


@pytest.fixture
def files(scene, tmp_path):
    """The same 16-bit samples in every container. Returns them."""
    parts = np.rint(scene[0].view(np.float32) / np.abs(scene[0]).max() * 32000).astype("<i2")
    iq = (parts / np.float32(32768)).view(np.complex64)
    pair = write_sigmf(tmp_path / "café 1", [(iq, [])], 20e6, "")
    with tarfile.open(tmp_path / "a.sigmf", "w") as archive:
        for path in pair:
            archive.add(path, f"inner/{path.name}")
    parts.tofile(tmp_path / "a.bin")
    iq.tofile(tmp_path / "a.CF32")
    wavfile.write(tmp_path / "a.wav", 20_000_000, parts.reshape(-1, 2))
    return iq


@pytest.mark.parametrize(
    "arguments",
    [
        ["café 1.sigmf-meta"],
        ["café 1.sigmf-data", "--threads", 2],
        ["a.sigmf"],
        ["a.wav"],
        ["a.CF32", "--rate", "20M"],
        ["a.bin", "--rate", "20e6", "--format", "ci16"],
    ],
)
def test_every_container_gives_the_verdicts_of_the_python_twin(command, files, model, arguments):
    result = command("classify", *arguments, "--json")
    assert json_spans(result) == spans(cognitive.classify(files, 20e6, model))
    assert "Classified 10.0 ms of air" in result.stderr


def test_each_capture_after_a_retune_is_classified_on_its_own(command, files, model, tmp_path):
    meta, starts = tmp_path / "café 1.sigmf-meta", [0, 50_001, 50_002, 51_000, 130_000]
    captures = [{"core:sample_start": s, "core:frequency": 2.4e9 + s} for s in starts]
    meta.write_text(json.dumps(json.loads(meta.read_text()) | {"captures": captures}))
    expected = [
        verdict._replace(sample_start=start + verdict.sample_start)
        for start, part in zip(starts, np.split(files, starts[1:]), strict=True)
        for verdict in cognitive.classify(part, 20e6, model)
    ]
    assert json_spans(command("classify", meta, "--json")) == spans(expected)


def test_people_get_a_table(command, files, model):
    header, *rows = command("classify", "a.wav").stdout.splitlines()
    assert "confidence" in header
    assert [row.split()[4] for row in rows] == [
        v.label for v in cognitive.classify(files, 20e6, model)
    ]


def test_warnings_stay_out_of_the_json(command, files, tmp_path):
    files[100:200] = np.nan
    files.tofile(tmp_path / "nan.cf32")
    result = command("classify", "nan.cf32", "--rate", "20e6", "--json")
    assert len(json_spans(result)) > 20
    assert "NaN" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["a.CF32"], ["--rate"]),
        (["a.bin", "--rate", "20e6"], ["--format"]),
        (["a.CF32", "--rate", "2e6"], ["2 MS/s", "18 MS/s"]),
        (["a.CF32", "--rate", "20e12"], ["rate"]),
        (["a.CF32", "--rate", "fast"], ["fast", "20e6"]),
        (["missing.sigmf-meta"], ["missing"]),
        (["a.wav", "--model", "nothing"], ["nothing", "wifi-stream"]),
        (["a.wav", "--model", "a.bin"], ["ONNX", "wifi-stream"]),
        (["a.wav", "--threads", "0"], ["--threads", "1 to 256"]),
    ],
)
def test_a_mistake_gets_one_line_with_cause_and_cure(command, files, arguments, words):
    assert_one_line(command("classify", *arguments), *words)


@pytest.mark.parametrize(("how", "status"), [("interrupt", 130), ("close the pipe", 141)])
def test_a_long_run_can_be_stopped(files, tmp_path, how, status):
    with (tmp_path / "long.cf32").open("wb") as file:
        np.tile(files, 100).tofile(file)
    argv = [sys.executable, "-m", "gnuradio.cognitive.cli", "classify", file.name, "--rate=20M"]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        child.stdout.readline()
        if how == "interrupt":
            child.send_signal(signal.SIGINT)
            child.stdout.read()
        child.stdout.close()
        assert child.wait(30) == status
        assert b"Traceback" not in child.stderr.read()


def test_generate_is_seeded_and_replaces_nothing_unasked(command, tmp_path):
    def generate(name, *more):
        result = command("generate", name, "--seconds", 0.005, *more)
        return result, (tmp_path / f"{name}.sigmf-data").read_bytes()

    _, first = generate("a", "--seed", 5)
    assert generate("b", "--seed", 5)[1] == first
    refusal, after = generate("a")
    assert_one_line(refusal, "--force")
    assert after == first != generate("a", "--force")[1]


def test_evaluate_scores_what_generate_wrote_and_plots_it(command, tmp_path):
    (tmp_path / "set").mkdir()
    for snr in (5, 20):
        command("generate", f"set/{snr}_x", "--snr", snr, "--seconds", 0.03, "--seed", snr)
    assert "802.11ax" in command("evaluate", "set", "-o", "out").stdout
    figures = json.loads((tmp_path / "out/scores.json").read_text())
    assert set(figures["snr_db"]) == set(figures["sources"]) == {"5", "20"}
    assert figures["total"]["right"] > 0.95
    assert all(imread(tmp_path / "out" / name).std() > 0 for name in ("snr.png", "confusion.png"))
    assert_one_line(command("evaluate", "set", "-o", "out"), "--force")


def test_evaluate_without_labels_says_so(command, files):
    assert_one_line(command("evaluate", "a.sigmf"), "core:label")


def test_the_demo_names_every_class_and_keeps_an_earlier_picture(command, tmp_path):
    (tmp_path / "demo.png").write_text("mine")
    result = command("demo")
    assert result.returncode == 0, result.stderr
    assert all(f"{label} " in result.stdout for label in WIFI)
    assert (tmp_path / "demo.png").read_text() == "mine"
    assert imread(tmp_path / "demo-2.png").std() > 0
    assert_one_line(command("demo", "-o", "demo.png"), "--force")


def test_doctor_names_the_provider_and_fails_on_a_fault(command):
    result = command("doctor")
    assert result.returncode == 0, result.stdout
    assert "ran on CPUExecutionProvider" in result.stdout
    assert sys.executable in result.stdout
    assert command("doctor", "--model", "nothing").returncode == 1
