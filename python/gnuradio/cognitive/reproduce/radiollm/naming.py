"""Few-shot classification (Table I and Fig. 4)."""

from dataclasses import replace
from functools import partial
from typing import Any

import torch

from ...data.frames import FrameSet
from ...synth.units import Rng
from ...train.radiollm import few_shot, scores, sets
from ...train.radiollm.running import runner
from ...train.radiollm.stages import Budget
from ...train.radiollm.weights import Weights
from .study import Study

RADIOLLM = "radiollm"
NETWORKS = (RADIOLLM, *few_shot.BASELINES)


def _tested(study: Study, lesson: few_shot.Naming, count: int) -> sets.Indexes:
    return sets.at_most(lesson.parts.test, count, study.rng("tested"))


def tuned_score(
    study: Study, key: str, start: Weights, lesson: few_shot.Naming, budget: Budget, tested: int
) -> dict[str, Any]:
    frames = lesson.frames
    torch.manual_seed(budget.seed)
    net = start.network(replace(start.design, sources=(sets.source(frames),), labels=frames.labels))
    with study.checkpoints(key) as checkpoints:
        few_shot.fine_tune(net, lesson, budget, checkpoints)
        score = scores.classification(runner(net), frames, _tested(study, lesson, tested))
        if tested > study.plan.sampled and budget.seed == study.seed:
            some, modes = _tested(study, lesson, study.plan.sampled), {}
            for mode in ("paper", "export"):
                net.design = replace(net.design, export_mode=mode == "export")
                modes[mode] = scores.classification(runner(net), frames, some)["accuracy"]
            score["modes"] = modes
    return score


def _measure(
    study: Study, key: str, frames: FrameSet, network: str, shots: int, seed: int, _: Rng
) -> dict[str, Any]:
    plan, lesson = study.plan, few_shot.Naming(frames, shots, seed)
    whole = shots == max(plan.shots)
    tested = plan.tested if whole and frames is study.sets[0] else plan.sampled
    share = study.share(frames) * (shots / max(plan.shots)) ** 0.5
    if network == RADIOLLM:
        budget = study.budget(seed, plan.tune.times(share))
        score = tuned_score(study, key, study.adapted(frames), lesson, budget, tested)
        seen = sum(budget.frames.values())
    else:
        count = max(round(plan.baseline_steps * share), 1)
        with study.checkpoints(key) as checkpoints:
            net = few_shot.fit_baseline(network, lesson, seed, count, checkpoints.full)
            score = scores.classification(runner(net), frames, _tested(study, lesson, tested))
        seen = count * few_shot.BASELINE_BATCH
    return score | {"labels": len(lesson.indexes), "seen": seen}


def score(study: Study, frames: FrameSet, network: str, shots: int, seed: int) -> dict[str, Any]:
    key = study.key(frames, network, shots, "shots seed", seed)
    return dict(study.result(key, partial(_measure, study, key, frames, network, shots, seed)))


def curves(study: Study, frames: FrameSet) -> dict[str, dict[int, list[dict[str, Any]]]]:
    """By network and shots, a score for each seed."""
    most = max(study.plan.shots)
    return {
        network: {
            shots: [
                score(study, frames, network, shots, seed)
                for seed in study.seeds(frames, study.plan.seeds if shots == most else 1)
            ]
            for shots in (study.plan.shots if frames is study.sets[0] else [most])
        }
        for network in NETWORKS
    }
