"""What the study trains, and for how long."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...core.shipped import RADIOLLM
from ...nets.radiollm.design import GPT2, NO_BACKBONE


class Steps(NamedTuple):
    warm: int  # of 64 frames, by the narrow network
    full: int

    def times(self, share: float) -> "Steps":
        return Steps(*(max(round(count * share), 1) for count in self))


@dataclass(frozen=True)
class Variant:
    design: dict[str, Any] = field(default_factory=dict)  # what differs from the paper's
    sets: tuple[str, ...] = ("own",)  # to pretrain on: the set that is scored, and "generated"
    cold: bool = False  # no narrow stage, so the backbone acts at full strength from the start


def variants(bert: str, llama: str) -> dict[str, Variant]:
    backbones: dict[str, dict[str, Any]] = {
        "as published": {},
        "random backbone": {"pretrained": False},
        "no backbone": {"backbone": NO_BACKBONE},
    }
    return {
        **{name: Variant(design) for name, design in backbones.items()},
        **{f"{name}, cold": Variant(design, cold=True) for name, design in backbones.items()},
        "standardised HFE": Variant({"raw_hfe": False}),
        "HPTR only": Variant({"faf": False}),
        "linear decoder": Variant({"decoder": "linear"}),
        "no pretraining": Variant(sets=()),
        "pretrained on generated": Variant(sets=("generated",)),
        "pretrained on both": Variant(sets=("own", "generated")),
        "K = 1": Variant({"top_k": 1}),
        "K = 15": Variant({"top_k": 15}),
        "BERT": Variant({"backbone": bert}),
        "LLaMA family": Variant({"backbone": llama}),
        "FAF only": Variant({"hptr": False}),
        "neither": Variant({"hptr": False, "faf": False}),
    }


@dataclass(frozen=True)
class Plan:
    name: str
    seeds: int  # for the largest number of shots
    shots: tuple[int, ...]
    adapt: Steps  # further pretraining of the shipped weights, on the set
    tune: Steps  # at the largest number of shots; fewer take fewer
    baseline_steps: int
    variant_pretrain: Steps
    variant_tune: Steps
    cold_steps: int
    tested: int  # frames, at the largest number of shots
    sampled: int  # frames, in every other test
    batch: int = 32
    variant_seeds: int = 1
    lesser_share: float = 0.3  # of the steps, for each set after the first
    start: str = RADIOLLM
    backbone: str = GPT2
    variants: dict[str, Variant] = field(
        default_factory=lambda: variants(
            "google-bert/bert-base-uncased", "HuggingFaceTB/SmolLM2-135M-Instruct"
        )
    )


_ONE = Steps(2, 1)

PLANS = {
    plan.name: plan
    for plan in (
        Plan("quick", 1, (1, 100), _ONE, _ONE, 2, _ONE, _ONE, 1, 16, 16, batch=4),
        Plan(
            "default",
            seeds=3,
            shots=(1, 5, 20, 100),
            adapt=Steps(3000, 100),
            tune=Steps(5000, 40),
            baseline_steps=5000,
            variant_pretrain=Steps(800, 30),
            variant_tune=Steps(500, 15),
            cold_steps=100,
            tested=10_000,
            sampled=1500,
        ),
        Plan(
            "full",
            seeds=3,
            shots=(1, 2, 5, 10, 20, 50, 100),
            adapt=Steps(20_000, 5000),
            tune=Steps(5000, 800),
            baseline_steps=20_000,
            variant_pretrain=Steps(10_000, 2000),
            variant_tune=Steps(5000, 800),
            cold_steps=5000,
            tested=10**6,
            sampled=20_000,
            batch=256,
            variant_seeds=3,
            lesser_share=1,
        ),
    )
}
