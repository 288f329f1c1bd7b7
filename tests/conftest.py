import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from gnuradio import cognitive

from gnuradio.cognitive.synth.scene import Air, make_scene

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def model():
    return cognitive.Model()


@pytest.fixture(scope="session")
def scene():
    """(samples, bursts): 10 ms of every class, at 20 MS/s."""
    iq, bursts = make_scene(200_000, Air(mean_gap=800), np.random.default_rng(13))
    iq.flags.writeable = False
    return iq, bursts


@pytest.fixture(scope="session")
def real_wifi():
    folder = ROOT.parent / "shared/data/wifi"
    if not folder.is_dir():
        pytest.skip("the real captures in ../shared/data/wifi are not here")
    return folder


@pytest.fixture
def python(tmp_path):
    """Runs this interpreter in an empty folder."""

    def run(*arguments, timeout=120):
        argv = [sys.executable, *map(str, arguments)]
        return subprocess.run(
            argv, cwd=tmp_path, capture_output=True, text=True, timeout=timeout, check=False
        )

    return run


@pytest.fixture
def command(python):
    return lambda *arguments, **options: python(
        "-m", "gnuradio.cognitive.cli", *arguments, **options
    )
