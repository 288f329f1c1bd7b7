"""Recordings as people have them give a clean one's result through the commands, or its cause."""

import io
import json
import os
import re
import shutil
import sys
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import own_graphs
import pytest
import users_files as saved
from comparing import kept, spans
from gnuradio import cognitive
from stream_harness import noise
from test_data_reading import core, pair

from gnuradio.cognitive.data import open_recording
from gnuradio.cognitive.train.finetune.excerpts import cut

JOBS = {
    "classify": [],
    "survey": [],
    "watch": ["--allow", ""],
    "record": ["-o", "copy", "--label", "x"],
    "denoise": ["copy"],
    "annotate": [],
    "evaluate": [],
    "finetune": ["-o", "new.onnx"],
}


@pytest.fixture(scope="module")
def iq(scene):
    part = scene[0][:60_000]
    return saved.as_8_bits(part / np.abs(part).max() * 0.9)


@pytest.fixture(scope="module")
def clean(iq, model):
    return cognitive.classify(iq, saved.RATE, model)


@pytest.mark.parametrize("write", saved.WRITERS)
def test_each_programs_file_gives_the_verdicts_of_the_samples(
    main, tmp_path, caplog, iq, clean, write
):
    status, out, _ = main("classify", *write(tmp_path, iq), "--json")
    found = [json.loads(line) for line in out.splitlines()]
    assert status == 0 and len(found) > 5 and "does not look like" not in caplog.text
    assert [(v["sample_start"], v["sample_count"], v["label"]) for v in found] == [
        each[:3] for each in spans(clean)
    ]


@pytest.mark.parametrize("job", JOBS)
def test_every_command_names_an_empty_file_and_mono_audio(main, tmp_path, iq, job):
    (tmp_path / "empty.cf32").touch()
    saved.wavfile.write(tmp_path / "speech.wav", 48_000, iq.real)
    for name, cause in ("empty.cf32", "is empty"), ("speech.wav", "is mono, so it is not IQ"):
        status, _, errors = main(job, name, *JOBS[job])
        assert status == 1 and f"{name} {cause}" in errors


def test_a_job_without_the_option_does_not_ask_for_it(main, tmp_path, iq):
    errors = main("evaluate", saved.hackrf_transfer(tmp_path, iq)[0])[2]
    assert "does not state its sample rate" in errors and "gr-cognitive record" in errors


@pytest.mark.parametrize(
    ("write", "wrong"),
    [
        (saved.file_sink, ["ci16", "ci8", "cu8"]),
        (saved.rx_samples_to_file, ["cf32", "ci8", "cu8"]),
        (saved.hackrf_transfer, ["cf32", "cu8"]),
        (saved.rtl_sdr, ["cf32", "ci8"]),
    ],
)
def test_a_wrong_format_is_pointed_out(tmp_path, caplog, write, wrong):
    path, *_ = write(tmp_path, noise(60_000) * np.float32(0.02))
    for format in wrong:
        open_recording(path, 20e6, format)
        assert f"does not look like {format}" in caplog.text


def test_labels_count_in_any_case_and_with_spaces(main, tmp_path, iq, clean):
    typed = [(v.sample_start, v.sample_count, f" {v.label.upper()} ") for v in clean]
    (path,) = saved.windows_sigmf(tmp_path, iq, typed)
    assert re.search(r"all sources +[1-9] +100.0% +0 ", main("evaluate", path)[1])


def test_a_name_that_the_terminal_lacks_is_escaped(main, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdout", out := io.TextIOWrapper(io.BytesIO(), "ascii"))
    graph = own_graphs.write("a.onnx", ["été", 2, 8])
    assert main("models", "inspect", graph)[0] == 0
    assert rb"\xe9t\xe9" in out.buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "window_ms"), [("wifi-stream", 1), ("tprime-lg", None), ("modulation", None)]
)
def test_noise_with_a_dc_spike_is_idle_to_each_kind_of_model(name, window_ms):
    iq = noise(60_000) * np.float32(0.003) + np.complex64(0.04 + 0.02j)
    assert {v.label for v in cognitive.classify(iq, 20e6, name, window_ms=window_ms)} <= {"noise"}


def test_fine_tuning_holds_a_few_excerpts_of_a_long_recording(tmp_path, model):
    meta = pair(tmp_path, sample_rate=20e6, annotations=[core(sample_start=0, label="x")])
    os.truncate(meta.with_suffix(".sigmf-data"), 4 << 25)  # 268 MB as complex floats
    tracemalloc.start()
    found = cut(open_recording(meta), model.contract, str, (64, 64), 5, np.random.default_rng(0))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(found) == 5 and peak < 20e6


def spoilt(iq):
    iq = iq.copy()
    iq[100_000:101_000], iq[101_000:101_100] = np.nan, complex(0, -np.inf)
    return iq


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("wifi-stream", {}),
        ("wifi-stream", {"window_ms": 0.5}),
        ("wifi-stream", {"sample_rate": 20.5e6, "offset_hz": 1e3}),
        ("tprime-sm", {}),
    ],
)
def test_nan_spoils_only_itself_with_a_wi_fi_model(scene, name, options):
    options = {"sample_rate": 20e6, "model": cognitive.Model(name)} | options
    before, after = (cognitive.classify(iq, **options) for iq in (scene[0], spoilt(scene[0])))
    apart = [v for v in before if not 99_000 - v.sample_count < v.sample_start < 102_000]
    assert kept(apart, after) == len(apart) > 3
    assert np.isfinite([(v.confidence, v.power_dbfs) for v in after]).all()


@pytest.mark.parametrize("count", [10, 40_000, 100_000])
def test_nan_does_not_pass_for_the_noise_floor(count):
    burst = open_recording(Path(cognitive.EXAMPLE_RECORDING).with_stem("qpsk")).read()
    iq = noise(260_000) * np.float32(0.1 * burst.std())
    for start in (starts := [10_000, 60_000, 210_000]):
        iq[start : start + len(burst)] += burst
    iq[100_000 : 100_000 + count] = np.nan
    verdicts = cognitive.classify(iq, 1e6, "modulation")
    assert [(round(v.sample_start, -3), v.label) for v in verdicts] == [(n, "QPSK") for n in starts]


@pytest.mark.parametrize(
    "job",
    [["classify"], ["classify", "--channel", "all"], ["annotate"]],
    ids=" ".join,
)
def test_nan_is_reported_once_with_its_place(command, tmp_path, scene, job):
    iq = spoilt(scene[0])[95_000:115_000]
    iq[15_000] = np.nan
    captures = [core(sample_start=n, frequency=2437e6 + n) for n in (0, 10_000)]
    meta = pair(tmp_path, iq.tobytes(), datatype="cf32_le", sample_rate=40e6, captures=captures)
    result = command(job[0], meta, *job[1:])
    (line,) = [line for line in result.stderr.splitlines() if "NaN" in line]
    assert result.returncode == 0 and "at sample 5000 (0.000125 s)" in line


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_leaving_annotations_out_changes_nothing_else(tmp_path, encoding):
    source = Path(cognitive.EXAMPLE_RECORDING)
    shutil.copy(source.with_suffix(".sigmf-data"), tmp_path)
    (meta := tmp_path / source.name).write_text(source.read_text(), encoding)
    whole, bare = (cognitive.open_recording(meta, annotations=wanted) for wanted in (True, False))
    assert whole.annotations and bare == replace(whole, annotations=())
