import json

import numpy as np
import pytest
import sigmf
import tiny_models
from gnuradio import cognitive
from stream_harness import noise
from test_imports import GNU_RADIO, TORCH, main_without

from gnuradio.cognitive.cli.main import main
from gnuradio.cognitive.core.shipped import built_path
from gnuradio.cognitive.data.denoising import denoise_recording

GLOBAL = {
    "core:sample_rate": 1e6,
    "core:version": "1.2.0",
    "core:author": "A. User",
    "core:offset": 5000,
    "lab:antenna": "discone",
}
LAB = {"name": "lab", "version": "1.0.0", "optional": True}
CAPTURES = [
    {"core:sample_start": 5000, "core:frequency": 1e9, "core:datetime": "2024-01-31T12:00:00.5Z"},
    {"core:sample_start": 5300, "core:frequency": 1e9, "lab:gain": 3},
    {"core:sample_start": 5700, "core:frequency": 2e9},
]
ANNOTATION = {"core:sample_start": 5010, "core:sample_count": 20, "core:freq_lower_edge": 1e9}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Holds in.sigmf-*, three captures of ci16 behind a header, and a stand-in for radiollm."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("GR_CONF_LOG_LOG_FILE", "stderr")  # which main() sets
    tiny_models.batch_mean(built_path("radiollm"))
    stored = (noise(1000).view(np.float32) * 1000).astype("<i2")
    (tmp_path / "in.sigmf-data").write_bytes(b"header" + stored.tobytes())
    stale = {"core:datatype": "ci16_le", "core:sha512": "0" * 128, "core:extensions": [LAB]}
    metadata = {
        "global": GLOBAL | stale,
        "captures": [CAPTURES[0] | {"core:header_bytes": 6}, *CAPTURES[1:]],
        "annotations": [ANNOTATION | {"cognitive:snr_db": 3}],
    }
    (tmp_path / "in.sigmf-meta").write_text(json.dumps(metadata))


def files(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


def test_the_copy_keeps_what_still_holds_and_no_window_straddles_a_retune(tmp_path):
    assert main(["denoise", "in", "out", "--threads", "2"]) == 0
    before, after = cognitive.open_recording("in"), cognitive.open_recording("out")
    expected = np.concatenate([cognitive.denoise(iq) for iq in np.split(before.read(), [700])])
    assert (tmp_path / "out.sigmf-data").read_bytes() == expected.tobytes()
    assert after.segments == before.segments and after.datatype == "cf32_le"
    assert after.sigmf["captures"] == CAPTURES and after.sigmf["annotations"] == [ANNOTATION]
    fields = after.sigmf["global"]
    assert GLOBAL.items() <= fields.items() and "core:sha512" not in fields
    assert fields["core:extensions"][0] == LAB and fields["cognitive:denoiser"] == "denoise-stream"
    sigmf.validate.validate(after.sigmf)


def test_raw_samples_need_neither_gnu_radio_nor_torch(python, tmp_path):
    noise(500).tofile("in.bin")
    options = "--rate", "2M", "--format", "cf32"
    result = python("-c", main_without(GNU_RADIO + TORCH, "denoise", "in.bin", "out", *options))
    assert result.returncode == 0, result.stderr
    out = cognitive.open_recording("out")
    assert out.sample_rate == 2e6
    np.testing.assert_array_equal(out.read(), cognitive.denoise(noise(500)))
    sigmf.validate.validate(out.sigmf)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["denoise", "in", "in", "--force"], "would overwrite the input"),
        (["denoise", "in", "old"], "Add --force"),
        (["denoise", "in", "out", "--dropout", "1000:1"], "only 1000 samples"),
        (["denoise", "in", "out", "--model", "tprime-sm"], "is a classifier"),
        (["denoise", "in", "old", "--force", "--model", "bad.onnx"], "gave NaN"),
        (["classify", "in", "--model", "radiollm"], "is a denoiser"),
    ],
)
def test_a_refusal_is_one_line_and_changes_no_file(tmp_path, capsys, arguments, cause):
    tiny_models.fails_on_signal(tmp_path / "bad.onnx")
    (tmp_path / "old.sigmf-data").write_text("precious")
    before = files(tmp_path)
    assert main(arguments) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line and files(tmp_path) == before


def test_an_interruption_leaves_no_output(tmp_path):
    def interrupt(samples):
        raise KeyboardInterrupt

    before, model = files(tmp_path), cognitive.Model("radiollm")
    with pytest.raises(KeyboardInterrupt):
        denoise_recording(cognitive.open_recording("in"), "out", model, on_progress=interrupt)
    assert files(tmp_path) == before


def test_doctor_and_denoise_say_how_to_build_radiollm(capsys):
    assert main(["doctor"]) == 0
    assert "radiollm is built" in capsys.readouterr().out
    built_path("radiollm").unlink()
    assert (main(["doctor"]), main(["denoise", "in", "out", "--model", "radiollm"])) == (0, 1)
    assert all("gr-cognitive models build radiollm" in text for text in capsys.readouterr())


def test_options_and_annotations_mark_dropouts_and_switches_reach_the_repairs(tmp_path):
    metadata = json.loads((tmp_path / "in.sigmf-meta").read_text())
    metadata["annotations"].append(
        {"core:sample_start": 5695, "core:sample_count": 10, "core:label": "dropout"}
    )
    (tmp_path / "in.sigmf-meta").write_text(json.dumps(metadata))
    iq = (noise(1000) + 5) * 100
    iq[[100, 300]] = 0, 9000
    (tmp_path / "in.sigmf-data").write_bytes(b"header" + iq.view("f4").astype("<i2").tobytes())
    options = "--dropout 20:4 --dropout 900:1 --fill-zeros --remove-impulses --remove-tones"
    assert main(["denoise", "in", "out", *options.split()]) == 0
    parts = np.split(cognitive.open_recording("in").read(), [700])
    switches = {"fill_zeros": True, "remove_impulses": True, "remove_tones": True}
    expected = [
        cognitive.denoise(part, dropouts=spans, **switches)
        for part, spans in zip(parts, ([(20, 4), (695, 5)], [(0, 5), (200, 1)]), strict=True)
    ]
    assert (tmp_path / "out.sigmf-data").read_bytes() == np.concatenate(expected).tobytes()


@pytest.mark.parametrize("text", ["5", "5:", "1:2:3", "1.5:2", "5:-1"])
def test_a_dropout_option_must_be_a_start_and_a_count(capsys, text):
    with pytest.raises(SystemExit):
        main(["denoise", "in", "out", "--dropout", text])
    assert "is not START:COUNT" in capsys.readouterr().err
