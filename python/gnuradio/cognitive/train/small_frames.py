"""`small-frames`: pretraining without labels, then a classifier from a few shots."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.torch
import torch
from scipy import fft

from ..core.contract import METADATA_KEY
from ..core.errors import ModelError
from ..core.model import Model
from ..core.session import one_line
from ..core.shipped import SMALL_FRAMES, shipped_weights
from ..data import replacing
from ..data.frames import FrameSet
from ..nets.small_frames import SmallFrames
from ..synth.units import IQ, Rng, noise
from . import export, feed, loop
from .radiollm import augment, few_shot, onnx_file, pretrain, scores, sets, stages, tasks
from .radiollm.job import FRESH, Job, for_export

NAME = SMALL_FRAMES
FORMAT = 1

_DENOISING = replace(tasks.FIELD, name=NAME, snrs_db=(-10, 20), mask_share=0)
_PRETRAINING_STEPS, _BATCH = 10_000, 192
_RATE, _DECAY = 4e-3, 0.1
_NOISIER, _EXTRA_NOISE_DB = 0.85, (-8, 8)  # share of frames; against a frame's own noise
_DROWNED, _DROWNED_SNR_DB = 0.25, (-5, 20)


def save(net: SmallFrames, provenance: dict[str, Any], path: Path) -> None:
    """Only the trunk is kept."""
    header = {"network": NAME, "format": FORMAT, "provenance": provenance}
    stored = safetensors.torch.save(net.trunk.state_dict(), {METADATA_KEY: json.dumps(header)})
    with replacing(path) as temporary:
        temporary.write_bytes(stored)


def load(net: SmallFrames, name_or_path: str | Path) -> dict[str, Any]:
    """Into the trunk of `net`. Returns the weights' provenance, with their digest."""
    try:
        path = shipped_weights(NAME)[0] if name_or_path == NAME else Path(name_or_path)
        with safetensors.safe_open(path, "pt") as file:
            header = json.loads(file.metadata()[METADATA_KEY])
        if header.get("network") != NAME:
            raise ValueError("they are another network's")
        if header["format"] > FORMAT:
            raise ValueError("they are from a later release")
        state = safetensors.torch.load_file(path)
        if not all(value.isfinite().all() for value in state.values()):
            raise ValueError("some are not finite")
        net.trunk.load_state_dict(state)
        return {**header["provenance"], "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}
    except Exception as error:  # the reader's own errors share no narrower base
        reason = one_line(error)[:200]
        raise ModelError(
            f"{name_or_path} does not load as weights of {NAME} ({reason}). Give --start the "
            f".safetensors file that `gr-cognitive train {NAME}` writes, {NAME} or {FRESH}."
        ) from error


def _noise_power(iq: IQ) -> Any:
    """Of each frame, as (n, 1), from the quietest quarter of its spectrum."""
    window = np.hanning(iq.shape[1] + 2)[1:-1].astype(np.float32)
    bins = np.sort(np.abs(fft.fft(iq * window)) ** 2)
    return bins[:, iq.shape[1] // 4, None] / (-np.log(0.75) * np.square(window).sum())


def vary(iq: IQ, rng: Rng) -> IQ:
    """Frames at unit power turned, reversed and mirrored, and most given more noise.

    Without new noise, the network learns the weak shots by heart from the noise that they have.
    """
    iq, each = augment.rotate(iq, rng), (len(iq), 1)
    iq = np.where(rng.random(each) < 0.5, augment.reverse(iq), iq)
    iq = np.where(rng.random(each) < 0.5, iq.conj(), iq)
    power = _noise_power(iq) * 10 ** (rng.uniform(*_EXTRA_NOISE_DB, each) / 10)
    power += 10 ** (-rng.uniform(*_DROWNED_SNR_DB, each) / 10) * (rng.random(each) < _DROWNED)
    level = np.sqrt(power * (rng.random(each) < _NOISIER)).astype(np.float32)
    return np.asarray(iq + noise(iq.size, rng).reshape(iq.shape) * level)


def _network(job: Job, classes: int, default: str) -> tuple[SmallFrames, dict[str, Any] | None]:
    """Ready to learn, and the provenance of the weights that it starts from."""
    torch.manual_seed(job.seed)
    net, start = SmallFrames(classes), job.start or default
    return net, None if start == FRESH else load(net, start)


def _learn(
    net: SmallFrames, lesson: stages.Lesson, notes: dict[str, Any], checkpoint: Path
) -> None:
    """notes: the run's provenance, with its seed, steps, batch and rate."""
    recipe = feed.Recipe(notes["seed"], notes["steps"], notes["batch"], notes["rate"])
    optimizers = loop.muon_and_adam(net.to(loop.device()), net.trunk, _DECAY)
    draw = stages.batches(lesson, recipe.seed, range(recipe.steps), recipe.batch)
    loss, identity = partial(lesson.loss, net), {"network": NAME, **notes}
    loop.learn(
        loop.Run(identity, recipe.steps, net, optimizers, draw, loss, recipe.rate), checkpoint
    )


def train(
    job: Job, data: Sequence[FrameSet], output: Path, checkpoint: Path
) -> dict[str, Any] | None:
    """With shots, returns the scores of the ONNX file on the test split; else writes weights."""
    notes = {"data": [frames.name for frames in data], "seed": job.seed}
    if not job.shots:
        net, start = _network(job, 0, FRESH)
        restoring = pretrain.Restoring(data, _DENOISING, job.seed)
        steps = job.steps or _PRETRAINING_STEPS
        notes |= restoring.identity | {
            "start": start,
            "steps": steps,
            "batch": _BATCH,
            "rate": _RATE,
        }
        _learn(net, restoring, notes, checkpoint)
        save(net, notes | export.VERSIONS, output)
        return None
    (frames,) = data
    net, start = _network(job, len(frames.labels), NAME)
    naming = few_shot.Naming(frames, job.shots, job.seed, vary)
    examples = len(naming.indexes)
    steps = job.steps or min(max(round(examples * 0.4), 300), 10_000)
    rate = _RATE * min(max(examples / 16_000, 1 / 16), 1) ** 0.5  # or a few are learnt by heart
    batch = min(max(_BATCH * sets.LENGTH // frames.length, 32), _BATCH)
    notes |= naming.identity | {"start": start, "steps": steps, "batch": batch, "rate": rate}
    contract, samples, tested = for_export(job, naming, notes)
    _learn(net, naming, notes, checkpoint)
    onnx_file.write(net, contract, samples, output)
    return scores.classification(Model(output, provider="cpu").run, frames, tested)
