"""Each job runs without the packages that it should not need."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from gnuradio import cognitive

QT = ["PyQt5", "gnuradio.qtgui"]
GNU_RADIO = ["gnuradio.gr", "pmt"]
TORCH = ["torch", "onnx"]


def main_without(blocked, *arguments):
    return (
        f"import sys; sys.modules.update(dict.fromkeys({blocked!r}));"
        f"from gnuradio.cognitive.cli.main import main; sys.exit(main({list(arguments)!r}))"
    )


def test_the_tests_import_this_working_tree():
    assert Path(cognitive.__file__).is_relative_to(Path(__file__).parents[1])


@pytest.mark.parametrize(
    ("blocked", "arguments"),
    [
        (["numpy", *GNU_RADIO, *TORCH], ["--help"]),
        ([*TORCH, "scipy", "matplotlib"], ["classify", cognitive.EXAMPLE_RECORDING]),
        (TORCH, ["demo"]),
        ([*GNU_RADIO, *TORCH], ["generate", "x", "--seconds", "0.001"]),
        ([*GNU_RADIO, *TORCH], ["evaluate", "--scenes", "1"]),
        ([*GNU_RADIO, *TORCH], ["bench", "tprime", "blocks", "training", "--seconds", "0.001"]),
        (GNU_RADIO, ["train", "wifi-stream", "--steps", "1"]),
    ],
)
def test_a_command_needs_only_its_own_packages(python, blocked, arguments):
    result = python("-c", main_without(blocked + QT, *arguments))
    assert result.returncode == 0, result.stderr


def test_only_the_view_needs_qt(python):
    result = python(
        "-c",
        f"import sys; sys.modules.update(dict.fromkeys({QT + TORCH!r}));"
        "from gnuradio import cognitive as c; c.burst_gate('x'), c.json_sink(); c.verdict_view",
    )
    assert "The view needs PyQt5" in result.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    ("blocked", "arguments", "cure"),
    [
        (TORCH, ["train", "wifi-stream"], "pip install '.[train]'"),
        (GNU_RADIO, ["survey", cognitive.EXAMPLE_RECORDING], "Install GNU Radio"),
        (["onnxruntime"], ["classify", cognitive.EXAMPLE_RECORDING], "pip install onnxruntime"),
        (["gnuradio.cognitive._blocks"], ["demo"], "gnuradio-dev"),
        (["gnuradio.cognitive._dsp"], ["evaluate"], "pip install ."),
    ],
)
def test_a_missing_package_is_one_line_with_its_cure(python, blocked, arguments, cure):
    result = python("-c", main_without(blocked, *arguments))
    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    assert cure in line


def test_the_runtime_keeps_no_telemetry(tmp_path):
    kept = {key: os.environ[key] for key in ("PATH", "PYTHONPATH") if key in os.environ}
    code = "from gnuradio import cognitive; cognitive.Model()"
    subprocess.run([sys.executable, "-c", code], env=kept | {"HOME": str(tmp_path)}, check=True)
    assert not list(tmp_path.rglob("Microsoft"))
