"""The requirements that follow the environment being built for: NumPy and ONNX Runtime.

scikit-build-core adds these to pyproject.toml's. CMake runs this file to print one fact.
"""

import json
import os
import subprocess
import sys
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

PROBE = Path(__file__).resolve().parents[1] / "python/gnuradio/cognitive/core/environment.py"
ASK = "import json, runpy, sys; print(json.dumps(runpy.run_path(sys.argv[1])['describe']()))"

PC = "sys_platform == 'linux' and platform_machine == 'x86_64'"
# A Jetson brings its own runtime.
OTHER = (
    "sys_platform != 'linux' or (platform_machine != 'x86_64' and 'tegra' not in platform_release)"
)


@cache
def facts() -> dict[str, Any]:
    """Each fact from the first interpreter that has it, as a builder may use an empty venv."""
    pythons = [sys.executable, sys._base_executable]
    if active := os.environ.get("VIRTUAL_ENV"):
        pythons.insert(1, f"{active}/bin/python")
    env = dict(os.environ)
    if "pip-build-env" in env.get("PYTHONPATH", ""):  # how pip hides what is installed
        del env["PYTHONPATH"]
        env.pop("PYTHONNOUSERSITE", None)
    found: dict[str, Any] = {}
    for python in filter(os.path.exists, dict.fromkeys(pythons)):
        answer = subprocess.check_output([python, "-c", ASK, PROBE], env=env, cwd="/")
        found = json.loads(answer) | found
    return found


def requirements(found: Mapping[str, Any]) -> dict[str, Any]:
    numpy = f"numpy=={found['numpy_major']}.*" if "numpy_major" in found else "numpy"
    if "runtimes" in found:  # they all share one folder, so keep what is there, at its version
        runtime = found["runtimes"][:1]
        cuda = [f"{name}[cuda,cudnn]; {PC}" for name in runtime if name.endswith("gpu")]
    else:
        runtime = [f"onnxruntime-gpu; {PC}", f"onnxruntime; {OTHER}"]
        cuda = [f"onnxruntime-gpu[cuda,cudnn]>=1.21; {PC}"]
    return {"dependencies": [numpy, *runtime], "optional-dependencies": {"cuda": cuda}}


class Provider:
    def build_state(self, state: str) -> None:
        self.for_anywhere = state == "sdist"

    def dynamic_metadata(self, _settings: object, _project: object) -> dict[str, Any]:
        return requirements({} if self.for_anywhere else facts())

    def dynamic_wheel(self, _settings: object) -> dict[str, bool]:
        return {"dependencies": True, "optional-dependencies": True}


if __name__ == "__main__":
    print(facts().get(sys.argv[1], ""))
