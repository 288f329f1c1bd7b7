import re
import shutil
from pathlib import Path

import pytest
import tiny_models
import yaml
from gnuradio import cognitive

from gnuradio.cognitive.core.model import built_path

ROOT = Path(__file__).parents[1]
EXAMPLES = sorted((ROOT / "examples").glob("*.grc"))
DENOISING = ROOT / "examples/denoise_file.grc"


@pytest.fixture(autouse=True)
def block_path(monkeypatch, tmp_path):
    monkeypatch.setenv("GRC_BLOCKS_PATH", str(ROOT / "grc"))
    monkeypatch.setenv("HOME", str(tmp_path))  # GRC keeps a cache there
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


def code(path):
    return [
        line for line in path.read_text().splitlines() if not line.startswith("# GNU Radio version")
    ]


def labels(result):
    assert result.returncode == 0, result.stderr
    return re.findall(r"\(label \. ([^)]+)\)", result.stdout)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_the_python_file_is_what_grcc_makes(python, tmp_path, example):
    python(shutil.which("grcc"), example, "-o", tmp_path)
    assert code(tmp_path / f"{example.stem}.py") == code(example.with_suffix(".py"))


@pytest.mark.parametrize("example", sorted({*EXAMPLES} - {DENOISING}), ids=lambda path: path.stem)
def test_an_example_runs_as_it_is_from_any_folder(python, model, example):
    expected = cognitive.classify(
        cognitive.open_recording(cognitive.EXAMPLE_RECORDING).read(), 20e6, model
    )
    assert labels(python(example.with_suffix(".py"))) == [v.label for v in expected] != []


def test_the_example_takes_a_users_file(python, model, scene, tmp_path):
    scene[0].tofile(tmp_path / "mine.cf32")
    result = python(ROOT / "examples/classify_file.py", "--file", "mine.cf32", "--rate", "20M")
    assert labels(result) == [v.label for v in cognitive.classify(scene[0], 20e6, model)]


def test_the_denoising_example_runs_as_it_is(python, tmp_path):
    tiny_models.fir(built_path("radiollm"))
    result = python(DENOISING.with_suffix(".py"))
    assert result.returncode == 0, result.stderr
    iq = cognitive.open_recording(cognitive.EXAMPLE_NOISY_RECORDING).read()
    assert (tmp_path / "denoised.cf32").read_bytes() == cognitive.denoise(iq).tobytes()


def test_the_denoising_example_keeps_an_old_output(python, tmp_path):
    model = tiny_models.fir(tmp_path / "fir.onnx")
    (tmp_path / "old").write_text("precious")
    options = "--recording", cognitive.EXAMPLE_RECORDING, "--model", model, "--output", "old"
    result = python(DENOISING.with_suffix(".py"), *options)
    assert result.returncode == 1 and "old already exists" in result.stderr
    assert (tmp_path / "old").read_text() == "precious"


def test_every_block_is_described_and_used_in_an_example():
    used = {
        block["id"] for path in EXAMPLES for block in yaml.safe_load(path.read_text())["blocks"]
    }
    described = [yaml.safe_load(path.read_text()) for path in (ROOT / "grc").glob("*.yml")]
    assert {block["id"] for block in described} == {name for name in used if "cognitive" in name}
    assert all(len(block["documentation"]) > 200 for block in described)
