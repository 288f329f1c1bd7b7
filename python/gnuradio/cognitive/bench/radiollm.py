"""RadioLLM as an ONNX file, beside the same weights in PyTorch."""

from collections.abc import Iterator

from ..core.shipped import RADIOLLM
from .air import digital
from .interfaces import denoiser_jobs
from .papers import radiollm_pipelines
from .setting import BUILT, Bench
from .timing import Job


def groups(bench: Bench) -> Iterator[list[Job]]:
    if RADIOLLM in bench.chosen or bench.has(BUILT, "this section"):
        model, iq = bench.model(RADIOLLM), digital(bench.seed, bench.size(8192, 256))
        ours = denoiser_jobs(bench, model, iq, 128, bench.length(16384, 256))
        yield [*radiollm_pipelines(bench), *ours]
