import re
import sys
from pathlib import Path

import pytest
from packaging.requirements import Requirement

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


@pytest.mark.parametrize(
    ("platform", "machine", "release", "expected"),
    [
        ("linux", "x86_64", "6.1.0-18-amd64", ["onnxruntime-gpu"]),
        ("linux", "x86_64", "5.15.153.1-microsoft-standard-WSL2", ["onnxruntime-gpu"]),
        ("linux", "aarch64", "5.15.148-tegra", []),
        ("linux", "aarch64", "4.9.253-tegra", []),
        ("linux", "aarch64", "6.6.31+rpt-rpi-2712", ["onnxruntime"]),
        ("linux", "aarch64", "6.1.0", ["onnxruntime"]),
        ("darwin", "arm64", "23.4.0", ["onnxruntime"]),
        ("darwin", "x86_64", "21.6.0", ["onnxruntime"]),
        ("win32", "AMD64", "10", ["onnxruntime"]),
    ],
)
def test_each_platform_gets_its_one_runtime(platform, machine, release, expected):
    system = {"sys_platform": platform, "platform_machine": machine, "platform_release": release}
    runtimes = [Requirement(line) for line in PROJECT["dependencies"] if "onnxruntime" in line]
    assert [runtime.name for runtime in runtimes if runtime.marker.evaluate(system)] == expected


def test_running_needs_no_torch_and_keeps_the_numpy_of_gnu_radio():
    needs = {need.name: need for need in map(Requirement, PROJECT["dependencies"])}
    assert "torch" not in needs
    assert "2.0.0" not in needs["numpy"].specifier


def test_cmake_and_pip_agree_on_the_version():
    cmake = (ROOT / "CMakeLists.txt").read_text()
    assert re.search(r"project\(gr-cognitive VERSION (\S+)", cmake)[1] == PROJECT["version"]


def test_gnu_radio_keeps_its_own_package_file():
    assert not (ROOT / "python/gnuradio/__init__.py").exists()
