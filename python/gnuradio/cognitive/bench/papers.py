"""The papers' own pipelines in PyTorch, as baselines. Each gives no job without its extra."""

from .setting import TRAIN, Bench
from .timing import Job


def tprime_pipeline(bench: Bench) -> list[Job]:
    """T-PRIME LG, a window at a time: normalise, infer, arg-max. Random weights cost the same."""
    if not bench.has(TRAIN, "the paper pipeline"):
        return []
    import torch

    from ..nets.tprime import LG, TPrime

    torch.set_num_threads(1)
    net = TPrime(*LG, classes=5).eval()
    windows = torch.randn(min(bench.size(64, 2), 64), 1, LG[0] * LG[1], 2)

    @torch.inference_mode()
    def job() -> None:
        for window in windows:
            int(net(window / window.square().sum(-1).mean().sqrt()).argmax())

    return [Job("paper pipeline", windows.numel() // 2, job)]
