"""Installs the last commit by each route, in a new environment, and uses it from another folder.

`./run installs` runs this. It needs a package index, so `./run test` leaves it out.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BUILD = "build/run"  # where ./run builds, so that ccache knows every file
STATE = """
import json, numpy
from importlib.metadata import distributions
runtimes = {d.name: d.version for d in distributions() if d.name.startswith("onnxruntime")}
print(json.dumps([numpy.__version__.split(".")[0], runtimes]))
"""


class Environment:
    def __init__(self, folder):
        self.folder, self.prefix = folder, folder / "venv"
        self.env = {k: v for k, v in os.environ.items() if k != "GRC_BLOCKS_PATH"} | {
            "VIRTUAL_ENV": str(self.prefix),
            "PATH": f"{self.prefix}/bin:"
            + os.environ["PATH"].removeprefix(f"{Path(sys.executable).parent}:"),
            "SKBUILD_BUILD_DIR": BUILD,
            "CXX": os.environ.get("CXX", "c++"),  # the name that ccache knows it by
            "CCACHE_BASEDIR": str(folder),
            "TMPDIR": str(folder),
            "PIP_NO_COMPILE": "0",  # to pip, 0 means do not compile
        }
        self.run(sys._base_executable, "-m", "venv", "--system-site-packages", self.prefix)

    def run(self, *argv):
        done = subprocess.run(
            argv, cwd=self.folder, env=self.env, capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout + done.stderr

    def clone(self):
        self.run("git", "clone", ROOT, "source")
        return self.folder / "source"

    def state(self):
        """[NumPy's major version, {runtime: version}]."""
        return json.loads(self.run("python", "-c", STATE))

    def use(self, prefix):
        """The main jobs, with no source folder left."""
        shutil.rmtree(self.folder / "source", ignore_errors=True)
        shared = prefix / "share/gnuradio"
        self.env |= {"HOME": str(self.folder), "GRC_BLOCKS_PATH": f"{shared}/grc/blocks"}
        command = prefix / "bin/gr-cognitive"
        doctor = self.run(command, "doctor")
        assert f"our blocks load from {prefix}" in doctor and "finds our blocks" in doctor

        (samples,) = prefix.glob("lib/*/*/gnuradio/cognitive/samples")
        assert "802.11ax" in self.run(command, "classify", samples / "wifi.sigmf-meta")
        self.run(command, "denoise", samples / "qpsk.sigmf-meta", "quiet")
        assert (self.folder / "quiet.sigmf-data").stat().st_size > 0

        flowgraph = shared / "examples/cognitive/wire_by_hand.grc"
        self.run("python", shutil.which("grcc"), "-o", ".", flowgraph)
        assert "802.11ax" in self.run("python", "wire_by_hand.py")


@pytest.fixture
def new(tmp_path):
    """GNU Radio's NumPy must outlast the test."""
    environment = Environment(tmp_path)
    numpy, _ = environment.state()
    yield environment
    assert environment.state()[0] == numpy
    shutil.rmtree(tmp_path)


def test_a_wheel(new):
    new.run("pip", "wheel", "--no-deps", new.clone())
    new.run("pip", "install", *new.folder.glob("*.whl"))
    assert len(new.state()[1]) == 1
    new.use(new.prefix)


def test_a_git_url_keeps_the_runtime_that_is_there(new):
    new.run("pip", "install", "onnxruntime", f"numpy=={new.state()[0]}.*")
    before = new.state()
    new.run("pip", "install", f"git+{ROOT.as_uri()}")
    assert new.state() == before
    new.use(new.prefix)


def test_an_sdist(new):
    new.run(sys.executable, "-m", "build", "--sdist", "--outdir", ".", new.clone())
    new.run("pip", "install", "--no-cache-dir", *new.folder.glob("*.tar.gz"))
    new.use(new.prefix)


def test_cmake(new):
    packages = "scipy", "sigmf", "jsonschema", "matplotlib", "tqdm", "onnxruntime"
    new.run("pip", "install", *packages, f"numpy=={new.state()[0]}.*")
    source, prefix = new.clone(), new.folder / "prefix"
    new.run("cmake", "-S", source, "-B", source / BUILD, f"-DCMAKE_INSTALL_PREFIX={prefix}")
    new.run("make", "-C", source / BUILD, "install")
    new.env["PYTHONPATH"] = str(*prefix.glob("lib/*/*-packages"))
    new.use(prefix)
