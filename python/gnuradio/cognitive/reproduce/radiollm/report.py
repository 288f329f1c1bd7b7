"""Every experiment of the study, and its results as one page beside the paper's figures."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...train.radiollm import timing, weights
from ..markdown import grid, table
from . import ablations, denoising, naming, plots, shipped
from .study import Study

Results = dict[str, Any]

# The paper's Tables I and II, on all 11 classes of RadioML 2016.04C.
_ACCURACY = {"radiollm": "68.19, 0.6441", "mcldnn": "65.63, 0.6130", "pet-cgdnn": "62.12, 0.5771"}
_SSIM = {"RadioLLM": "0.846", "Savitzky-Golay": "0.777"}

# Its Tables III and IV and section IV.J, on RadioML 2016.10a: accuracy and SSIM.
_VARIANTS = {
    "as published": "58.10, 0.838",
    "HPTR only": "57.08, 0.833",
    "FAF only": "57.25, 0.857",
    "neither": "55.39, 0.805",
    "linear decoder": "57.41",
    "BERT": "57.53",
    "LLaMA family": "58.67 (LLaMA3)",
}


def run_all(study: Study) -> Results:
    start = weights.load(study.plan.start)
    return {
        "sets": [
            {
                "name": frames.name,
                "labels": frames.labels,
                "denoising": denoising.table(study, frames),
                "naming": naming.curves(study, frames),
            }
            for frames in study.sets
        ],
        "shipped": shipped.gains(study),
        "variants": ablations.table(study),
        "speeds": study.result("speeds", lambda _: timing.prompt_speeds(start, study.plan.batch)),
    }


def _spread(runs: Sequence[dict[str, Any]], key: str) -> str | None:
    """The mean over seeds, and with several their standard deviation."""
    if runs[0][key] is None:
        return None
    scale, digits = (100, 1) if key == "accuracy" else (1, 3)
    values = scale * np.array([run[key] for run in runs])
    spread = f" ± {values.std(ddof=1):.{digits}f}" if len(values) > 1 else ""
    return f"{values.mean():.{digits}f}{spread}"


def _one_set(number: int, found: dict[str, Any]) -> Iterator[str]:
    yield f"## Set {number}: {found['name']}, {len(found['labels'])} classes"
    yield "### Few-shot classification (Table I)"
    yield table(
        [
            "Network",
            "Shots",
            "Labels",
            "Frames seen",
            "Tested",
            "Seeds",
            "Accuracy (%)",
            "Kappa",
            "Published, 04C",
        ],
        (
            [
                *(network, shots, runs[0]["labels"], runs[0]["seen"], runs[0]["frames"], len(runs)),
                *(_spread(runs, key) for key in ("accuracy", "kappa")),
                _ACCURACY[network] if shots == 100 else None,
            ]
            for network, curve in found["naming"].items()
            for shots, runs in curve.items()
        ),
    )
    best = list(found["naming"][naming.RADIOLLM].values())[-1][0]
    if modes := best.get("modes"):
        yield f"On a sample, export mode scores {modes['export']:.1%} against {modes['paper']:.1%}."
    yield f"![Accuracy against shots and SNR](set-{number}.png)"
    yield grid("RadioLLM: label \\ verdict", best["confusion"])
    yield "### Denoising (Table II)"
    yield "Noise labelled 0 to 10 dB, truly -3 to 7 dB. The last columns are each class's SSIM."
    rows = found["denoising"]
    yield table(
        ["Denoiser", "SSIM", "Published, 04C", "Gain (dB)", *rows["RadioLLM"]["classes"]],
        (
            [name, f"{row['ssim']:.3f}", _SSIM.get(name), f"{row['gain_db']:.1f}"]
            + [f"{value:.2f}" for value in row["classes"].values()]
            for name, row in rows.items()
        ),
    )
    prefixes = rows["RadioLLM"]["prefixes"]
    yield (
        f"The hybrid prompt chose from {prefixes['anchors_used']} anchors in all, and "
        f"{prefixes['commonest_share']:.0%} of {prefixes['sequences']} sequences got the same ones."
    )


def _shipped(gains: dict[str, dict[str, dict[str, float]]]) -> Iterator[str]:
    yield "## The shipped weights, on generated signals"
    yield (
        "SNR gain in dB, through the 8-bit ONNX file. Unless a row says otherwise: 8 samples per "
        "symbol, and 0 to 10 dB. Wiener is told the clean spectrum."
    )
    means = {
        row: {name: f"{np.mean(list(each.values())):.1f}" for name, each in found.items()}
        for row, found in gains.items()
    }
    yield grid("Mean of the modulations", means)
    yield grid(
        shipped.TARGET,
        {
            name: {k: f"{v:.1f}" for k, v in row.items()}
            for name, row in gains[shipped.TARGET].items()
        },
    )


def _variants(study: Study, results: Results) -> Iterator[str]:
    plan, speeds = study.plan, results["speeds"]
    yield "## Variants, on set 1 (Tables III and IV)"
    yield (
        f"Each is pretrained anew for {plan.variant_pretrain.warm} narrow and "
        f"{plan.variant_pretrain.full} full steps, then tuned for {plan.variant_tune.warm} and "
        f"{plan.variant_tune.full}. A cold one has {plan.cold_steps} full steps of each, and no "
        f"narrow ones. A narrow step is 64 frames; a full one, {plan.batch}."
    )
    yield table(
        ["Variant", "Seeds", "Accuracy (%)", "Kappa", "SSIM", "Published, 10a: accuracy, SSIM"],
        (
            [name, len(runs), *(_spread(runs, key) for key in runs[0]), _VARIANTS.get(name)]
            for name, runs in results["variants"].items()
        ),
    )
    yield "## The prompt's speed-up"
    yield "PyTorch on one thread. The paper has the hybrid prompt 1.47 times as fast, on a GPU."
    yield table(
        ["Prompt", "Samples a second", "Times the whole text"],
        ([name, round(s), f"{s / speeds[timing.TEXT]:.2f}"] for name, s in speeds.items()),
    )


def write_report(study: Study, results: Results) -> Path:
    quick = " It only shows that each step runs: nothing is trained." * (study.plan.name == "quick")
    parts = ["# RadioLLM, reproduced", f"Size `{study.plan.name}`, seed {study.seed}.{quick}"]
    for number, found in enumerate(results["sets"], 1):
        plots.save_curves(found["naming"], found["name"], study.folder / f"set-{number}.png")
        parts += _one_set(number, found)
    return study.report(
        results, [*parts, *_shipped(results["shipped"]), *_variants(study, results)]
    )
