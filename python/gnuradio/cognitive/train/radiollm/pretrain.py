"""Pretraining: denoising and mask recovery over several data sets."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from ...core.errors import RecordingError
from ...data.frames import FrameSet, split
from ...nets.frame_baselines import UNet
from ...nets.radiollm.design import inner_length
from ...nets.radiollm.model import RadioLLM
from ...synth.units import Rng
from .. import feed, loop
from ..curriculum import CALIBRATION
from . import sets, stages, tasks
from .augment import augment

_VALIDATION_BATCHES = 8


class Restoring:
    """Each batch is one task on one set, which is drawn in proportion to its samples."""

    def __init__(self, frame_sets: Sequence[FrameSet], protocol: tasks.Protocol, seed: int) -> None:
        self.sets, self.protocol = frame_sets, protocol
        rng = np.random.default_rng([seed, CALIBRATION])
        self.parts = [sets.for_pretraining(frames, split(frames), rng) for frames in frame_sets]
        for frames, parts in zip(frame_sets, self.parts, strict=True):
            if not (len(parts.train) and len(parts.validation)):
                raise RecordingError(
                    f"{frames.name} has no frames of 14 dB or more, which pretraining takes as "
                    "clean. Leave it out of --data."
                )
        self._lengths = np.array([inner_length(frames.length) for frames in frame_sets])
        sizes = self._lengths * [len(parts.train) for parts in self.parts]
        self.size, self._shares = int(sizes.sum()) // sets.LENGTH, sizes / sizes.sum()
        self.identity = {"protocol": protocol.name, "frames": self.size}

    def draw(self, count: int, rng: Rng, held_out: bool = False) -> feed.Shard:
        """count: in frames of 128 samples. Gives the set's index, input, target and mask."""
        source = rng.choice(len(self.sets), p=self._shares)
        parts = self.parts[source]
        count = max(count * sets.LENGTH // self._lengths[source], 2)
        chosen = rng.choice(parts.validation if held_out else parts.train, count)
        clean = augment(tasks.clean_frames(self.sets[source], chosen), rng)
        masked = rng.random() < self.protocol.mask_share
        given = clean if masked else self.protocol.noisy(clean, rng)
        visible = [tasks.draw_visible(clean.shape, rng)] if masked else []
        return np.array(source), tasks.pairs(given).numpy(), tasks.pairs(clean).numpy(), *visible

    def loss(self, net: nn.Module, *batch: Tensor) -> Tensor:
        source, given, clean, *mask = batch
        visible = mask[0] if mask else None
        with loop.mixed_precision():
            output = net(given, int(source), visible) if isinstance(net, RadioLLM) else net(given)
        return self.protocol.loss(tasks.frame_errors(output, clean, visible))


def _schedule(progress: float) -> float:
    """Up over the first tenth, then straight down."""
    return min(progress / 0.1, (1 - progress) / 0.9)


def pretrain(
    net: RadioLLM, lesson: Restoring, budget: stages.Budget, checkpoints: stages.Checkpoints
) -> None:
    rng = np.random.default_rng([budget.seed, CALIBRATION, 1])
    count = min(_VALIDATION_BATCHES * len(lesson.sets), budget.steps // 8 + 1)
    held_out = [loop.tensors(lesson.draw(budget.batch, rng, held_out=True)) for _ in range(count)]

    def validate() -> float:
        return torch.stack([lesson.loss(net, *batch) for batch in held_out]).mean().item()

    stages.learn(net, lesson, budget, checkpoints, {"weight_decay": 5e-3}, _schedule, validate)


def fit_unet(lesson: Restoring, seed: int, steps: int, checkpoint: Path) -> nn.Module:
    """The baseline learns denoising alone."""
    lesson.protocol = replace(lesson.protocol, mask_share=0)
    torch.manual_seed(seed)
    return stages.learn_plainly(
        UNet(), lesson, feed.Recipe(seed, steps, learning_rate=2e-3), checkpoint
    )
