"""Run a section by its name."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from ..core.contract import BURSTS, DENOISER, SIGNALS, Contract
from ..core.shipped import DEFAULT_DENOISER, DEFAULT_MODEL, RADIOLLM
from .setting import Bench
from .timing import Row, compare


def place_of(contract: Contract) -> tuple[str, str]:
    """The section that times such a model, and the shipped one whose place it takes."""
    if contract.kind == DENOISER:
        return ("denoise", DEFAULT_DENOISER) if contract.stages else ("radiollm", RADIOLLM)
    if contract.kind == SIGNALS:
        return "modulation", "modulation"
    return ("wifi", DEFAULT_MODEL) if contract.kind == BURSTS else ("tprime", "tprime-lg")


def run_section(name: str, bench: Bench, runs: int, stages: bool) -> Iterator[list[Row]]:
    """Each group's rows, as they are ready. The section's files are gone when it ends."""
    with tempfile.TemporaryDirectory(dir=bench.folder) as folder, bench.pinned(1):
        own = replace(bench, folder=Path(folder))
        for jobs in import_module(f".{name}", __package__).groups(own):
            yield compare(own, jobs, runs, stages)
