"""The papers' own pipelines in PyTorch, as baselines. Each gives no job without its extra."""

from ..core.shipped import RADIOLLM
from .setting import BUILT, LANGUAGE, TRAIN, Bench
from .timing import Job


def tprime_pipeline(bench: Bench) -> list[Job]:
    """T-PRIME LG, a window at a time: normalise, infer, arg-max. Random weights cost the same."""
    if not bench.has(TRAIN, "the paper pipeline"):
        return []
    import torch

    from ..nets.tprime import LG, TPrime

    torch.set_num_threads(1)
    net = TPrime(*LG, classes=5).eval()
    windows = torch.randn(bench.size(64, 2), 1, LG[0] * LG[1], 2)

    @torch.inference_mode()
    def job() -> None:
        for window in windows:
            int(net(window / window.square().sum(-1).mean().sqrt()).argmax())

    return [Job("paper pipeline", windows.numel() // 2, job)]


def radiollm_pipelines(bench: Bench) -> list[Job]:
    """The shipped weights in float32, with each kind of prompt. The first is as published."""
    # Only a build shows that the backbone is here, and a benchmark should download nothing.
    if not all(bench.has(need, "RadioLLM in PyTorch") for need in (LANGUAGE, BUILT)):
        return []
    import torch

    from ..train.radiollm import timing, weights

    torch.set_num_threads(1)
    samples, jobs = timing.prompt_jobs(weights.load(RADIOLLM), bench.size(16, 1))
    kinds = timing.HYBRID, timing.TEXT, timing.FIXED
    return [
        Job(f"RadioLLM in PyTorch, {x}", samples, jobs[x], once=x == timing.TEXT) for x in kinds
    ]
