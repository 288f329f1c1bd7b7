"""Compiled twins of a staged model's networks, several times faster than ONNX Runtime.

The graph remains the definition. A twin takes its parameters from an output of the same file, and
stands in for a stage only if it gives what the graph gives.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

import numpy as np
from numpy.typing import NDArray

from .contract import FLOOR, GAINS, NAMING, SYMBOLS
from .native import dsp
from .probes import difference, jobs_of
from .runner import Runner
from .session import Floats

Twin = Callable[[Sequence[NDArray[np.floating]]], list[Floats]]

TWINS: dict[str, Callable[[Floats], Twin]] = {
    FLOOR: dsp.FloorFinder,
    SYMBOLS: dsp.Remodulator,
    GAINS: dsp.Shrinker,
    NAMING: dsp.ModulationNamer,
}

_TOLERANCE = 0.005


def parameters_tensor(stage: str) -> str:
    """The output that holds all of this stage's parameters, in torch's order."""
    return f"parameters/{stage}"


def proven_twins(runner: Runner) -> dict[str, Twin]:
    """None on a processor without AVX2, where the runtime is faster."""
    outputs, twins = {tensor.name for tensor in runner.cpu.get_outputs()}, {}
    for stage, job in zip(runner.contract.stages, jobs_of(runner.contract), strict=True):
        if dsp.PRODUCT_LANES > 4 and parameters_tensor(stage) in outputs:
            parameters, *wanted = runner.run(
                [parameters_tensor(stage), *job.outputs], partial(dict, job.probe)
            )
            with suppress(ValueError):  # they are those of another design
                twin = TWINS[stage](parameters)
                if max(map(difference, twin([*job.probe.values()]), wanted)) < _TOLERANCE:
                    twins[stage] = twin
    return twins
