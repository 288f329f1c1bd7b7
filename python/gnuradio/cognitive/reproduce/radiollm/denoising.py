"""Denoising under the paper's protocol (Table II)."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from ...data.frames import FrameSet, split
from ...nets.radiollm.model import RadioLLM
from ...nets.radiollm.prompt import DENOISE, prompts
from ...synth.units import IQ, Rng
from ...train.radiollm import filters, scores, sets, tasks, weights
from ...train.radiollm.pretrain import Restoring, fit_unet
from ...train.radiollm.running import runner
from .study import Study

_HIGHEST_DB = 10
_SAVITZKY_GOLAY = [(window, order) for window in (5, 7, 9, 11, 15, 21, 31) for order in (1, 2, 4)]
_SMOOTHINGS = (1, 2, 4, 8)


@dataclass(frozen=True)
class Trial:
    clean: IQ
    noisy: IQ
    noise: NDArray[np.floating]  # each frame's power
    labels: NDArray[np.str_]

    def score(self, output: IQ) -> dict[str, Any]:
        classes = {str(name): self.labels == name for name in np.unique(self.labels)}
        return {
            "ssim": scores.ssim(output, self.clean),
            "gain_db": scores.gain_db(self.noisy, output, self.clean),
            "classes": {k: scores.ssim(output[own], self.clean[own]) for k, own in classes.items()},
        }


def trial(study: Study, frames: FrameSet, part: str = "test") -> Trial:
    """Frames of 14 dB or more, with noise labelled 0 to 10 dB added. The same on every call."""
    rng = study.rng(f"trial {part}")
    indexes = getattr(sets.for_pretraining(frames, split(frames), rng), part)
    indexes = sets.at_most(indexes, study.plan.sampled, rng)
    clean = tasks.clean_frames(frames, indexes)
    snr_db = rng.integers(0, _HIGHEST_DB + 1, len(clean))
    noise = 10 ** ((tasks.PAPER.noise_excess_db - snr_db) / 10)
    labels = np.array(frames.labels)[frames.classes[indexes]]
    return Trial(clean, tasks.PAPER.add_noise(clean, snr_db, rng), noise, labels)


def _filters(study: Study, frames: FrameSet, _: Rng) -> dict[str, Any]:
    """Each with the setting that does best on the validation frames."""
    choices: dict[str, list[Callable[[Trial], IQ]]] = {
        "untouched input": [lambda t: t.noisy],
        "Savitzky-Golay": [
            partial(lambda s, t: filters.savitzky_golay(t.noisy, *s), setting)
            for setting in _SAVITZKY_GOLAY
        ],
        "Wiener": [
            partial(lambda s, t: filters.wiener(t.noisy, t.noise, s), s) for s in _SMOOTHINGS
        ],
    }
    held, test = trial(study, frames, "validation"), trial(study, frames)
    return {
        name: test.score(max(ways, key=lambda way: scores.ssim(way(held), held.clean))(test))
        for name, ways in choices.items()
    }


def _unet(study: Study, frames: FrameSet, _: Rng) -> dict[str, Any]:
    """On as many frames as RadioLLM sees of this set."""
    test, lesson = trial(study, frames), Restoring([frames], tasks.PAPER, study.seed)
    steps = sum(study.plan.adapt.times(study.share(frames)))
    with study.checkpoints(study.key(frames, "unet")) as checkpoints:
        net = fit_unet(lesson, study.seed, steps, checkpoints.full)
        return {"U-Net": test.score(runner(net)(test.noisy))}


@torch.no_grad()
def _prefixes(net: RadioLLM, iq: IQ) -> dict[str, float]:
    """How much the hybrid prompt varies with the input (the spec's R5)."""
    x = torch.from_numpy(np.concatenate([iq.real, iq.imag]))
    x = (x - x.mean(1, keepdim=True)) / x.std(1, correction=0, keepdim=True)
    anchors = net.anchors()
    assert anchors is not None
    rows = net.nearest(prompts(net.design.sources[0], DENOISE, x), anchors).tolist()
    counts = Counter(map(frozenset, rows))
    return {
        "sequences": len(rows),
        "anchors_used": len(frozenset().union(*counts)),
        "commonest_share": max(counts.values()) / len(rows),
    }


def _radiollm(study: Study, frames: FrameSet, _: Rng) -> dict[str, Any]:
    test, net = trial(study, frames), study.adapted(frames).network()
    rows = {"RadioLLM": test.score(runner(net)(test.noisy))}
    rows["RadioLLM"]["prefixes"] = _prefixes(net, test.noisy)
    net.design = replace(net.design, export_mode=True)
    rows["RadioLLM, export mode"] = test.score(runner(net)(test.noisy))
    shipped = weights.load(study.plan.start)
    if shipped.design.sources[0].length == test.noisy.shape[1]:
        rows["RadioLLM, shipped weights"] = test.score(runner(shipped.network())(test.noisy))
    return rows


MEASURES = {"filters": _filters, "unet": _unet, "radiollm": _radiollm}


def rows(study: Study, frames: FrameSet, name: str) -> dict[str, Any]:
    key = study.key(frames, "denoising", name)
    return dict(study.result(key, partial(MEASURES[name], study, frames)))


def table(study: Study, frames: FrameSet) -> dict[str, Any]:
    return {k: row for name in MEASURES for k, row in rows(study, frames, name).items()}
