"""The side of `evaluate` that scores a denoiser."""

from __future__ import annotations

import argparse
import json
from typing import TYPE_CHECKING, Any

from ..core.errors import CognitiveError
from . import frames, options, score_folder
from .report import section

if TYPE_CHECKING:
    from ..core.model import Model

#: The options that apply to no other kind of model.
OPTIONS = ("beside", "part", "effort", "budget")

_PARTS = ("gain", "harm", "bits", "interference")
_PICTURE = "evidence.png"
_SHORTEST = 2048  # evidence.methods.SHORTEST, which `--help` could not import without NumPy


def _budget(text: str) -> tuple[str, int]:
    model, _, samples = text.rpartition("=")
    if not model:
        raise argparse.ArgumentTypeError(f"{text!r} is not MODEL=SAMPLES, such as radiollm=4096")
    return model, options.between(int, _SHORTEST, 2**30)(samples)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    saved = f"-o saves {score_folder.SCORES}, {_PICTURE}"
    add = parser.add_argument_group("with a denoiser", saved).add_argument
    add("--beside", action="append", metavar="MODEL", help="score this denoiser too; repeatable")
    add("--part", action="append", choices=_PARTS, help="repeatable (default: all)")
    add(
        "--effort",
        type=options.between(float, 0.01, 10),
        metavar="X",
        help="scales the streams and errors counted; under 0.1 streams are short too "
        "(default: 1, about 2 minutes for a model that runs at 2.5 MS/s)",
    )
    add(
        "--budget",
        action="append",
        type=_budget,
        metavar="MODEL=SAMPLES",
        help="a slow model reads only so many samples of each stream; repeatable "
        f"(default: {_SHORTEST} for RadioLLM, and the whole stream for others)",
    )


def _models(args: argparse.Namespace, first: Model) -> dict[str, tuple[Model, int | None]]:
    """Each with its budget, by its own name or, where that is taken, as the user named it."""
    from ..core.model import Model
    from ..core.shipped import BUILT_MODELS
    from ..train.evidence.methods import CLASSICAL

    given = {args.model: first}
    others = [name for name in args.beside or () if name not in given]
    given |= {name: Model(name, provider=args.provider) for name in others}
    budgets = dict(args.budget or ())
    if strangers := sorted(budgets.keys() - given.keys()):
        raise CognitiveError(
            f"--budget names {strangers[0]}, which is not being scored. "
            f"Name a model as --model or --beside does: {', '.join(given)}."
        )
    names = [model.contract.name for model in given.values()] + [m.name for m in CLASSICAL]
    models = {}
    for text, model in given.items():
        name = model.contract.name
        budget = budgets.get(text, _SHORTEST if name in BUILT_MODELS else None)
        models[name if names.count(name) == 1 else f"{name} ({text})"] = model, budget
    return models


def _text(result: dict[str, Any]) -> str:
    from ..train.evidence.tables import tables

    paragraphs = [f"{title}\n{section('', rows)}" for title, rows in tables(result)]
    notes = ["Wiener is told the clean spectrum and the noise power; estimated Wiener, the latter."]
    if "stream_samples" in result:
        notes.append(f"Signals are generated, in streams of {result['stream_samples']:,} samples.")
    notes += [
        f"{name} read only the first {model['budget']:,} samples of each stream; see --budget."
        for name, model in result["models"].items()
        if model["budget"]
    ]
    return "\n\n".join([*paragraphs, "\n".join(notes)])


def run(args: argparse.Namespace, model: Model) -> None:
    from ..train.evidence import bits, gain, harm, interference, recordings
    from ..train.evidence.methods import CLASSICAL, of_model
    from ..train.evidence.plan import Plan

    options.refuse(args, ("data", "window", "scenes", *frames.LAYOUT), "a denoiser")
    if args.recordings:
        options.refuse(args, ("part",), "recordings")
    models = _models(args, model)
    methods = (*CLASSICAL, *(of_model(name, *entry) for name, entry in models.items()))
    window = max(each.contract.window for each, _ in models.values())
    plan = Plan(methods, args.effort or 1.0, args.seed, window)
    score_folder.prepare(args, [_PICTURE], (each.path for each, _ in models.values()))
    result: dict[str, Any] = {
        "models": {name: {"budget": budget} for name, (_, budget) in models.items()},
        "seed": plan.seed,
        "effort": plan.effort,
    }
    if args.recordings:
        result["recordings"] = recordings.measure(plan, args.recordings, args.use_guesses)
    else:
        result["stream_samples"] = plan.samples
        for part, module in zip(_PARTS, (gain, harm, bits, interference), strict=True):
            if part in (args.part or _PARTS):
                result[part] = module.measure(plan)
    if args.output:
        from ..train.evidence.figure import save_evidence

        score_folder.save(result, args.output)
        save_evidence(result, args.output / _PICTURE)
    print(json.dumps(result) if args.json else _text(result))
