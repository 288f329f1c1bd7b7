"""From a new process to its first output, beside a Python that does nothing."""

from collections.abc import Iterator

from .. import EXAMPLE_NOISY_RECORDING, EXAMPLE_RECORDING
from ..core.shipped import DEFAULT_DENOISER, DEFAULT_MODEL
from .child import Command
from .interfaces import classify_command
from .setting import GNU_RADIO, Bench
from .timing import Job

_IMPORT = "from gnuradio import cognitive as c"
_VERDICT = f"{_IMPORT}; c.classify(c.open_recording(c.EXAMPLE_RECORDING).read(), 20e6, provider=%r)"


def groups(bench: Bench) -> Iterator[list[Job]]:
    denoiser = bench.model(DEFAULT_DENOISER)
    commands = {
        "Python alone": Command(code="pass"),
        "import": Command(code=_IMPORT),
        "--help": Command("--help"),
        "classify --help": Command("classify", "--help"),
        "Python, first verdict": Command(code=_VERDICT % bench.provider),
        "denoise, the example": Command("denoise", EXAMPLE_NOISY_RECORDING, "out", model=denoiser),
    }
    if bench.has(GNU_RADIO, "the command's first verdict"):
        commands["classify, first verdict"] = classify_command(
            EXAMPLE_RECORDING, bench.model(DEFAULT_MODEL), first_line=True
        )
    yield [Job(name, 1, command, "starts") for name, command in commands.items()]
