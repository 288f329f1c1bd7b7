"""Variants of the network on one budget (Tables III and IV, Fig. 7, and what the paper lacks)."""

from functools import partial
from typing import Any

from ...synth.units import Rng
from ...train.radiollm.few_shot import Naming
from ...train.radiollm.running import runner
from . import denoising, naming
from .study import Study


def _measure(study: Study, key: str, name: str, seed: int, _: Rng) -> dict[str, Any]:
    plan, frames = study.plan, study.sets[0]
    variant = plan.variants[name]
    start, lesson = study.variant(name, variant, seed), Naming(frames, max(plan.shots), seed)
    budget = study.budget(seed, plan.variant_tune, variant.cold)
    score = naming.tuned_score(study, key, start, lesson, budget, plan.sampled)
    test = denoising.trial(study, frames)
    fits = variant.sets and start.design.sources[0].length == frames.length
    ssim = test.score(runner(start.network())(test.noisy))["ssim"] if fits else None
    return {"accuracy": score["accuracy"], "kappa": score["kappa"], "ssim": ssim}


def score(study: Study, name: str, seed: int) -> dict[str, Any]:
    key = study.key(study.sets[0], "variant", name, "seed", seed)
    return dict(study.result(key, partial(_measure, study, key, name, seed)))


def table(study: Study) -> dict[str, list[dict[str, Any]]]:
    """By variant, a score for each seed."""
    return {
        name: [
            score(study, name, seed)
            for seed in study.seeds(study.sets[0], study.plan.variant_seeds)
        ]
        for name in study.plan.variants
    }
