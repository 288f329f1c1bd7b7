import re
import runpy
import sys
from pathlib import Path

import pytest
import yaml
from gnuradio import cognitive
from packaging.requirements import Requirement

from gnuradio.cognitive.core.environment import describe

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
REQUIREMENTS = runpy.run_path(str(ROOT / "cmake/requirements.py"))
STANDARD = [folder for folder in sys.path if not folder.endswith("-packages")]
PC = {"sys_platform": "linux", "platform_machine": "x86_64", "platform_release": "6.1.0"}


def needs(found, system=PC):
    """What a build adds with the cuda extra, by name."""
    added = REQUIREMENTS["requirements"](found)
    every = map(Requirement, [*added["dependencies"], *added["optional-dependencies"]["cuda"]])
    return {need.name: need for need in every if not need.marker or need.marker.evaluate(system)}


def install(folder, name, version, file):
    info = folder / f"{name.replace('-', '_')}-{version}.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Name: {name}\nVersion: {version}\n")
    (info / "RECORD").write_text(f"{file},,\n")
    (folder / file).parent.mkdir()
    (folder / file).touch()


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
    assert list(needs({}, system)) == ["numpy", *expected]


@pytest.mark.parametrize("name", ["onnxruntime", "onnxruntime-gpu", "onnxruntime-openvino"])
def test_a_runtime_that_is_there_is_the_only_one_asked_for(name, tmp_path, monkeypatch):
    install(tmp_path, name, "1.16.0", "onnxruntime/__init__.py")
    install(tmp_path, "onnxruntime-extensions", "1.0", "onnxruntime_extensions/__init__.py")
    with monkeypatch.context() as patch:
        patch.setattr(sys, "path", [str(tmp_path), *STANDARD])
        asked = needs(describe())
    assert list(asked) == ["numpy", name] and "1.16.0" in asked[name].specifier


def test_a_runtime_that_pip_does_not_know_is_left_alone():
    assert list(needs({"runtimes": []})) == ["numpy"]


@pytest.mark.parametrize(("own", "other"), [("1.24.2", "2.3.0"), ("2.3.0", "1.26.4")])
def test_numpy_follows_gnu_radio_though_another_hides_it(own, other, tmp_path, monkeypatch):
    system, venv = tmp_path / "lib/python3/dist-packages", tmp_path / "venv"
    install(system, "gnuradio", "3.10", "gnuradio/__init__.py")
    install(system, "numpy", own, "numpy/__init__.py")
    install(venv, "numpy", other, "numpy/__init__.py")
    with monkeypatch.context() as patch:
        patch.setattr(sys, "path", [str(venv), str(system), *STANDARD])
        found = describe()
    assert list(needs(found)["numpy"].specifier.filter([own, other])) == [own]
    assert found["gnuradio_prefix"] == str(tmp_path)


def test_blocks_built_for_another_gnu_radio_are_refused(python):
    result = python(
        "-c",
        "from gnuradio import cognitive, gr; gr.minor_version = lambda: '99'; cognitive.resampler",
    )
    assert re.search(r"built for GNU Radio 3\.10\.\d+, .* has 3\.10\.99\. Build", result.stderr)


def test_running_needs_no_torch():
    assert "torch" not in {Requirement(line).name for line in PROJECT["dependencies"]}


def test_every_file_agrees_on_the_version_and_licence():
    cmake = (ROOT / "CMakeLists.txt").read_text()
    version = re.search(r"project\(gr-cognitive VERSION (\S+)", cmake)[1]
    assert version == PROJECT["version"] == cognitive.__version__
    for name in "CITATION.cff", "MANIFEST.yml":
        stated = yaml.safe_load((ROOT / name).read_text())
        assert (stated["version"], stated["license"]) == (version, PROJECT["license"])


def test_gnu_radio_keeps_its_own_package_file():
    assert not (ROOT / "python/gnuradio/__init__.py").exists()
