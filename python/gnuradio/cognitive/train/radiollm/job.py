"""RadioLLM or one of its baselines, from the options of `gr-cognitive train` to files."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ...core.contract import Contract
from ...core.errors import CognitiveError
from ...core.model import Model
from ...core.shipped import RADIOLLM
from ...data.frames import FrameSet
from ...nets.radiollm.design import Design
from ...nets.radiollm.model import RadioLLM
from ...synth.units import IQ
from ..curriculum import EVALUATION
from . import few_shot, onnx_file, pretrain, scores, sets, stages, tasks, weights
from .running import runner

logger = logging.getLogger(__name__)

FRESH = "none"

_TESTED_SAMPLES = 10_000 * sets.LENGTH
_BASELINE_STEPS = 5000


@dataclass(frozen=True)
class Job:
    """None takes the default, which docs/radiollm.md gives."""

    network: str
    seed: int = 0
    steps: int | None = None
    warm_steps: int | None = None
    batch: int | None = None
    protocol: str = "field"
    shots: float | None = None
    start: str | None = None
    backbone: str | None = None
    top_k: int | None = None
    decoder: str | None = None
    standardised_hfe: bool = False
    parts: int = 1


def generated_for(job: Job, alone: bool) -> FrameSet:
    """Beside other sets it is kept small, since sets are drawn in proportion to their size."""
    if job.shots:
        each = max(round(job.shots * 1.3), 130)
        return sets.generated(job.seed, each, sets.RADIOML_SNRS_DB)
    return sets.generated(job.seed, 200_000 if alone else 5000)


def _network(job: Job, data: Sequence[FrameSet]) -> tuple[RadioLLM, dict[str, Any] | None]:
    """Ready to learn, and the provenance of the weights that it starts from."""
    fields: dict[str, Any] = {
        "sources": tuple(map(sets.source, data)),
        "labels": data[0].labels if job.shots else (),
        "export_mode": tasks.PROTOCOLS[job.protocol].export_mode,
        "raw_hfe": not job.standardised_hfe,
    }
    fields |= {key: value for key in ("backbone", "top_k") if (value := getattr(job, key))}
    dropout = (0.1 if job.shots else 0.2) * (job.warm_steps == 0)
    name = job.start or (RADIOLLM if job.shots else FRESH)
    torch.manual_seed(job.seed)
    try:
        if name == FRESH:
            design = Design(**fields, decoder=job.decoder or Design.decoder)
            return RadioLLM(design, dropout), None
        start = weights.load(name)
        design = replace(start.design, **fields)
    except ValueError as error:
        raise CognitiveError(f"RadioLLM cannot be built: {error}. Change the data.") from error
    if job.decoder not in (None, design.decoder):
        raise CognitiveError(f"{name} has the {design.decoder} decoder. Leave out --decoder.")
    if job.warm_steps != 0 and not design.grown:
        raise CognitiveError(
            f"{name} had no narrow stage, so one now would undo what it learnt. Add --warm-steps 0."
        )
    return start.network(design, dropout), start.provenance


def _budget(job: Job, examples: int) -> stages.Budget:
    if job.warm_steps == 0:  # the paper's schedule
        batch = job.batch or min(1024 if job.shots else 512, examples)
        steps = job.steps or stages.PAPER_EPOCHS * -(-examples // batch)
        return stages.Budget(job.seed, 0, steps, batch)
    warm, steps = (
        (min(max(40 * round(examples**0.5), 200), 5000), 40) if job.shots else (20_000, 600)
    )
    return stages.Budget(job.seed, job.warm_steps or warm, job.steps or steps, job.batch or 32)


def _samples(lesson: stages.Lesson, length: int, seed: int) -> IQ:
    """What a classifier will be given, for export to calibrate on."""
    pairs = lesson.draw(max(40_000 // length, 8), np.random.default_rng([seed, EVALUATION]))[0]
    return sets.at_unit_power(pairs.view(np.complex64)[..., 0])


def _tested(lesson: few_shot.Naming, seed: int) -> sets.Indexes:
    count = _TESTED_SAMPLES // lesson.frames.length
    return sets.at_most(lesson.parts.test, count, np.random.default_rng([seed, EVALUATION]))


def for_export(
    job: Job, lesson: few_shot.Naming, notes: dict[str, Any]
) -> tuple[Contract, IQ, sets.Indexes]:
    """A classifier's contract, typical inputs, and the frames to test it on.

    Call it first, so that a label or a rate that no model can hold shows before the training.
    """
    frames = lesson.frames
    contract = onnx_file.contract_for(
        job.network, frames.length, frames.labels, frames.sample_rate, notes
    )
    return contract, _samples(lesson, frames.length, job.seed), _tested(lesson, job.seed)


def _classifier(
    job: Job, frames: FrameSet, output: Path, checkpoints: stages.Checkpoints, notes: dict[str, Any]
) -> dict[str, Any]:
    assert job.shots
    lesson = few_shot.Naming(frames, job.shots, job.seed)
    notes = notes | lesson.identity | {"sample_rate": frames.sample_rate}
    contract, samples, tested = for_export(job, lesson, notes)
    modes = {}
    if job.network in few_shot.BASELINES:
        steps = job.steps or _BASELINE_STEPS
        baseline = few_shot.fit_baseline(job.network, lesson, job.seed, steps, checkpoints.full)
        onnx_file.write(baseline, contract, samples, output)
    else:
        net, notes["start"] = _network(job, [frames])
        lesson.identity["start"] = repr(notes["start"])
        budget = _budget(job, len(lesson.indexes))
        few_shot.fine_tune(net, lesson, budget, checkpoints)
        _store(job, net, notes | {"budget": asdict(budget)}, output, samples)
        if not net.design.export_mode:
            modes["paper_mode_accuracy"] = scores.classification(runner(net), frames, tested)[
                "accuracy"
            ]
    return scores.classification(Model(output, provider="cpu").run, frames, tested) | modes


def weights_paths(job: Job, output: Path) -> list[Path]:
    return weights.part_paths(output.with_suffix(".safetensors"), job.parts)


def _store(
    job: Job, net: RadioLLM, notes: dict[str, Any], output: Path, samples: IQ | None = None
) -> None:
    paths = weights_paths(job, output)
    weights.save(net, notes, paths)
    logger.info("Wrote %s. Exporting takes a minute or two.", ", ".join(map(str, paths)))
    onnx_file.build(weights.load(paths[0]), output, samples)


def train(job: Job, data: Sequence[FrameSet], output: Path) -> dict[str, Any] | None:
    """Returns a classifier's scores, which are those of the file, on the test split."""
    checkpoints = stages.Checkpoints(
        *(output.with_name(f"{output.name}{stage}.checkpoint") for stage in (".warm", ""))
    )
    notes = {"data": [frames.name for frames in data], "protocol": job.protocol, "seed": job.seed}
    if job.shots:
        return _classifier(job, data[0], output, checkpoints, notes)
    lesson = pretrain.Restoring(data, tasks.PROTOCOLS[job.protocol], job.seed)
    if job.network == "unet":
        unet = pretrain.fit_unet(lesson, job.seed, job.steps or _BASELINE_STEPS, checkpoints.full)
        contract = onnx_file.contract_for(job.network, data[0].length, (), None, notes)
        onnx_file.write(unet, contract, onnx_file.typical_frames(contract.window), output)
        return None
    net, start = _network(job, data)
    if start:
        lesson.identity["start"], notes["start"] = repr(start), start
    budget = _budget(job, lesson.size)
    pretrain.pretrain(net, lesson, budget, checkpoints)
    _store(job, net, notes | {"budget": asdict(budget)}, output)
    return None
