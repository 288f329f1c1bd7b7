"""The study's data sets and networks, each network trained once."""

import logging
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from ...data.frames import FrameSet
from ...nets.radiollm.design import Design
from ...nets.radiollm.model import RadioLLM
from ...train.radiollm import sets, tasks, weights
from ...train.radiollm.pretrain import Restoring, pretrain
from ...train.radiollm.stages import PAPER_RATE, Budget, Checkpoints
from ..results import Results
from .plan import Plan, Steps, Variant

logger = logging.getLogger(__name__)

COLD_RATE = 3e-4  # the paper's rate would teach nothing in so few steps

_CLEAN_EACH = 1000  # frames of a modulation: about as many in all as RadioML 2016.04C gives


class Study(Results):
    """The first set gets every experiment. The others, and a generated one, get the main two."""

    def __init__(self, folder: Path, plan: Plan, seed: int, data: Sequence[FrameSet]) -> None:
        self.plan = plan
        self.sets = [*data, sets.generated(seed + 1, 130, sets.RADIOML_SNRS_DB)]
        names = [f"{frames.name}, {len(frames)} frames" for frames in self.sets]
        super().__init__(folder, seed, {"paper": "radiollm", "size": plan.name, "sets": names})
        (folder / "models").mkdir(exist_ok=True)

    def key(self, frames: FrameSet, *words: object) -> str:
        return " ".join([f"set-{self.sets.index(frames) + 1}", *map(str, words)])

    def seeds(self, frames: FrameSet, count: int) -> range:
        return range(self.seed, self.seed + (count if frames is self.sets[0] else 1))

    def share(self, frames: FrameSet) -> float:
        """Of the plan's steps."""
        return 1 if frames is self.sets[0] else self.plan.lesser_share

    def budget(self, seed: int, steps: Steps, cold: bool = False) -> Budget:
        if cold:
            return Budget(seed, 0, self.plan.cold_steps, self.plan.batch, COLD_RATE)
        return Budget(seed, steps.warm, steps.full, self.plan.batch, PAPER_RATE)

    @contextmanager
    def checkpoints(self, key: str) -> Iterator[Checkpoints]:
        """They are large, so they go once the block has ended well."""
        paths = [self.folder / "models" / f"{key}.{stage}.checkpoint" for stage in ("warm", "full")]
        yield Checkpoints(*paths)
        for path in paths:
            path.unlink(missing_ok=True)

    def _stored(self, key: str, train: Callable[[Checkpoints], RadioLLM]) -> weights.Weights:
        path = self.folder / "models" / f"{key}.safetensors"
        if not path.exists():
            logger.info("Pretraining %s.", key)
            with self.checkpoints(key) as checkpoints:
                weights.save(train(checkpoints), {}, [path])
        return weights.load(path)

    def adapted(self, frames: FrameSet) -> weights.Weights:
        """The shipped weights, pretrained further on this set under the paper's protocol."""

        def train(checkpoints: Checkpoints) -> RadioLLM:
            start = weights.load(self.plan.start)
            design = replace(start.design, export_mode=False, raw_hfe=True)
            net = start.network(replace(design, sources=(sets.source(frames),)))
            lesson = Restoring([frames], tasks.PAPER, self.seed)
            pretrain(
                net,
                lesson,
                self.budget(self.seed, self.plan.adapt.times(self.share(frames))),
                checkpoints,
            )
            return net

        return self._stored(self.key(frames, "adapted"), train)

    def variant(self, name: str, variant: Variant, seed: int) -> weights.Weights:
        """From nothing, on a budget that is the same for every variant."""
        frames = self.sets[0]
        known = {"own": frames, "generated": sets.generated(seed, _CLEAN_EACH)}
        chosen = [known[which] for which in variant.sets]

        def train(checkpoints: Checkpoints) -> RadioLLM:
            torch.manual_seed(seed)
            fields: dict[str, Any] = {"backbone": self.plan.backbone} | variant.design
            net = RadioLLM(Design(tuple(map(sets.source, chosen or [frames])), **fields))
            net.fold()
            if chosen:
                # Variants that differ only in or before the backbone share one narrow network.
                shared = zlib.crc32(repr((net.design.narrow(), seed)).encode())
                warm = checkpoints.warm.with_name(f"narrow-{shared:08x}.checkpoint")
                budget = self.budget(seed, self.plan.variant_pretrain, variant.cold)
                lesson = Restoring(chosen, tasks.PAPER, seed)
                pretrain(net, lesson, budget, checkpoints._replace(warm=warm))
            return net

        return self._stored(self.key(frames, name, "seed", seed), train)
