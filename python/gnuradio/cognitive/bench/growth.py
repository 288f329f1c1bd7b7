"""Each command on an input, and on one ten times as long: its time and its peak memory."""

from collections.abc import Iterator

from ..core.shipped import DEFAULT_DENOISER, DEFAULT_MODEL
from ..synth.units import SAMPLE_RATE
from . import air
from .child import Command
from .commands import on_recording
from .setting import TRAIN, Bench
from .timing import Job


def _jobs(bench: Bench, times: int) -> Iterator[Job]:
    def job(name: str, samples: int, command: Command) -> Job:
        return Job(f"{name}, {samples / 1e6:g} MS", samples, command, once=True)

    model, samples = bench.model(DEFAULT_MODEL), times * bench.length(6e6)
    (folder := bench.folder / str(times)).mkdir()
    iq = air.busy_air(bench.seed, min(bench.size(6e6), air.VARIED))
    path = air.sigmf_file(folder / "busy", iq, samples)
    for name, command in on_recording(bench, path, model).items():
        yield job(name, samples, command)
    path = air.labelled_file(folder / "labelled", bench.seed, samples)
    yield job("evaluate", samples, Command("evaluate", path, model=model))

    samples = times * bench.length(2e6)
    seconds = f"--seconds={samples / SAMPLE_RATE}"
    yield job("generate", samples, Command("generate", "out", seconds, f"--seed={bench.seed}"))
    if bench.has(TRAIN, "finetune"):
        paths = [air.labelled_file(folder / f"new{n}", n, samples // 2, "new") for n in range(2)]
        command = Command("finetune", *paths, "-o", "out.onnx", "--steps=1")
        yield job("finetune", samples, command)

    iq = air.digital(bench.seed, bench.size(1e6))
    path = air.sigmf_file(folder / "noisy", iq, samples := times * bench.length(1e6), 1e6, "cf32")
    yield job(
        "denoise", samples, Command("denoise", path, "out", model=bench.model(DEFAULT_DENOISER))
    )


def groups(bench: Bench) -> Iterator[list[Job]]:
    return map(list, zip(_jobs(bench, 1), _jobs(bench, 10), strict=True))
