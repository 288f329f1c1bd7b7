"""Time `gr-cognitive`, or any Python code, in a process of its own."""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

from ..core.errors import CognitiveError
from ..core.model import Model

_ROOT = str(__package__).rpartition(".")[0]

# The child reads its own peak, as getrusage would give its parent's, which it inherits.
_CHILD = """
import sys
report, sampled, code = sys.argv.pop(1), sys.argv.pop(1), sys.argv.pop(1)
def run():
    try:
        exec(code, {})
    except SystemExit as end:
        if end.code:
            raise
if sampled:
    from %s.stages import profile
stages = profile(run) if sampled else run()
import json, resource
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM")).split()[1]
workers = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
with open(report, "w") as file:
    json.dump([max(int(peak), workers) * 1024 / 1e6, stages or {}], file)
""" % (__package__,)  # noqa: UP031


@dataclass(frozen=True)
class Usage:
    seconds: float
    peak_mb: float | None = None
    stages: dict[str, float] = field(default_factory=dict)


class Command:
    """Each call runs in a new, empty folder, with standard output read through a pipe.

    first_line: the time is that to the first line. code: Python to run in the command's place.
    """

    def __init__(
        self,
        *arguments: object,
        model: Model | None = None,
        first_line: bool = False,
        code: str = f"import runpy; runpy.run_module('{_ROOT}.cli', run_name='__main__')",
    ) -> None:
        self.arguments, self._first_line, self._code = list(map(str, arguments)), first_line, code
        if model:
            path = model.path.absolute()
            self.arguments += [f"--model={path}", f"--provider={model.asked_provider}"]

    def __call__(self, stages: bool = False) -> Usage:
        env = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
        with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as errors:
            report = Path(folder, "usage.json")
            argv = [sys.executable, "-c", _CHILD, str(report), "yes" * stages, self._code]
            started = time.perf_counter()
            with subprocess.Popen(
                argv + self.arguments, cwd=folder, env=env, stdout=subprocess.PIPE, stderr=errors
            ) as child:
                assert child.stdout
                try:
                    child.stdout.readline()
                    first = time.perf_counter()
                    while child.stdout.read(1 << 18):
                        pass
                except BaseException:
                    child.kill()
                    raise
            seconds = (first if self._first_line else time.perf_counter()) - started
            if child.returncode:
                errors.seek(0)
                what = " ".join(self.arguments) or self._code
                raise CognitiveError(f"`{what}` failed: {errors.read().decode(errors='replace')}")
            return Usage(seconds, *json.loads(report.read_text()))
