"""The sizes of the T-PRIME study, and its models, each trained once."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path

from ..core.model import Model
from ..core.shipped import DEFAULT_MODEL
from ..train.networks import NETWORKS
from ..train.window_model import Job, train
from .results import Results

logger = logging.getLogger(__name__)

PROTOCOLS = ("paper", "field")
LG = "tprime-lg"


@dataclass(frozen=True)
class Size:
    """steps: for each network that is trained; None is the default of `train`."""

    name: str
    steps: dict[str, int | None]
    overlap_steps: dict[
        str, tuple[int, int]
    ]  # by protocol: the multi-label variant, and its transfer form
    windows: int  # tested at each point of a curve; other tests are in proportion
    snrs_db: tuple[int, ...] = tuple(range(-30, 31, 5))
    paper_steps: dict[str, int] | None = None  # where the paper protocol's differ


SIZES = {
    size.name: size
    for size in (
        Size(
            "quick",
            dict.fromkeys(["tprime-sm", LG, "cnn1d", "resnet-tuned", "amcnet", "mcformer"], 1),
            dict.fromkeys(PROTOCOLS, (1, 1)),
            4,
            (-30, -10, 10, 30),
        ),
        Size(
            "default",
            {"tprime-sm": None, LG: None, "cnn1d": 200, "resnet": 40, "amcnet": 60, "mcformer": 150}
            | {"cnn1d-tuned": 30, "resnet-tuned": 160},
            {"paper": (1200, 400), "field": (2500, 400)},
            120,
            paper_steps={"tprime-sm": 900},
        ),
        Size("full", dict.fromkeys(NETWORKS), dict.fromkeys(PROTOCOLS, (20_000, 4000)), 1000),
    )
}


class Study(Results):
    def __init__(self, folder: Path, size: Size, seed: int) -> None:
        self.size, self.default_model = size, Model(DEFAULT_MODEL, provider="cpu")
        super().__init__(folder, seed, {"size": size.name})

    def checkpoint(self, protocol: str, name: str) -> Path:
        return self.folder / protocol / f"{name}.onnx.checkpoint"

    def trained(self, name: str, job: Job) -> Model:
        checkpoint = self.checkpoint(job.protocol, name)
        path = checkpoint.with_suffix("")
        if not path.exists():
            logger.info("Training %s under the %s protocol.", name, job.protocol)
            path.parent.mkdir(exist_ok=True)
            train(replace(job, seed=self.seed), path, checkpoint)
        return Model(path, provider="cpu")

    def model(self, protocol: str, name: str) -> Model:
        if name == DEFAULT_MODEL:
            return self.default_model
        steps = self.size.steps | ((protocol == "paper" and self.size.paper_steps) or {})
        return self.trained(name, Job(name, steps=steps[name], protocol=protocol))
