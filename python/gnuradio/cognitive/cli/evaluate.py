"""Score a model on labelled SigMF recordings, or without any on fresh generated scenes.

Recordings whose names agree up to the first underscore count as one source. Verdicts on windows and
looks are scored by labelled time, and their generated scenes are steady traffic. A denoiser is
scored on SNR gain, harm and bit errors, beside the classical filters.
"""

from __future__ import annotations

import argparse
import json
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core.errors import CognitiveError
from . import evaluate_denoiser, evaluate_modulation, frames, options, score_folder
from .report import section

if TYPE_CHECKING:
    from ..core.model import Model
    from ..train.scoring import Score

_SNRS_DB = (-10, -5, 0, 5, 10, 20, 30)
_SCENES = 100
_PICTURES = ("confusion.png", "snr.png")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "recordings",
        nargs="*",
        type=Path,
        metavar="RECORDING",
        help="a SigMF file or a folder of them",
    )
    options.add_model(parser)
    options.add_provider(parser)
    options.add_window(parser)
    options.add_guesses(parser)
    add(
        "--data",
        type=Path,
        metavar="PATH",
        help="score on the test split of T-PRIME's files, or of a frame classifier's set",
    )
    options.add_hold_out(parser)
    frames.add_layout(parser)
    files = ", ".join([score_folder.SCORES, *_PICTURES])
    add("-o", "--output", type=Path, metavar="FOLDER", help=f"save {files} there")
    add("--json", action="store_true", help="print the figures as one JSON object")
    add(
        "--scenes",
        type=options.between(int, 1, 10**6),
        metavar="N",
        help=f"generated scenes of 12.5 ms at each SNR (default: {_SCENES}); for modulation, "
        "signals of each kind (default: 10)",
    )
    options.add_seed(parser)
    options.add_force(parser)
    evaluate_denoiser.add_arguments(parser)


def _score_generated(args: argparse.Namespace, model: Model) -> dict[str, Score]:
    from tqdm import tqdm

    from ..core.labels import WIFI
    from ..synth.others import UNSEEN_KINDS
    from ..synth.scene import Air
    from ..train.evaluate import counts_time, score_air

    air = Air()
    if counts_time(model, args.window):
        air = Air(labels=WIFI, steady=True, plain=True, whole=False)
    airs = {f"generated, {snr} dB": replace(air, snr_db=(snr, snr)) for snr in _SNRS_DB}
    airs["generated, unseen kinds"] = Air((0, 30), ("unknown",), tuple(UNSEEN_KINDS))
    airs["generated, idle"] = replace(air, labels=())
    progress = tqdm(airs.items(), unit="set", leave=False, disable=None)
    return {
        name: score_air(air, args.scenes or _SCENES, (args.seed, n), model, args.window)
        for n, (name, air) in enumerate(progress)
    }


def _print_paper_scores(args: argparse.Namespace, model: Model) -> None:
    from ..train import paper_scores

    groups = paper_scores.score_folder(args.data, args.hold_out, model, args.seed)
    rows = {name: {k: v for k, v in row.items() if k != "classes"} for name, row in groups.items()}
    print(json.dumps(groups) if args.json else section("test set", rows))


def _print_frame_scores(args: argparse.Namespace, model: Model) -> None:
    from ..train.radiollm.scores import score_model

    scores = score_model(model, frames.open_set(args.data, args))
    print(json.dumps(scores) if args.json else frames.scores_text(scores))


def _save(result: dict[str, Any], title: str, folder: Path) -> None:
    from .plots import save_confusion, save_snr_curves

    confusion, curves = (folder / name for name in _PICTURES)
    score_folder.save(result, folder)
    save_confusion(result["confusion"], title, confusion)
    if result["snr_db"]:
        save_snr_curves(result["snr_db"], title, curves)
    else:
        curves.unlink(missing_ok=True)  # an earlier run's would pass for this one's
        print(f"No {curves.name}, since no annotation has cognitive:snr_db.", file=sys.stderr)


def run(args: argparse.Namespace) -> None:
    from ..core.contract import DENOISER, SIGNALS
    from ..core.model import Model
    from ..train.evaluate import counts_time, score_recordings, scored_labels
    from ..train.figures import figures

    options.check_paper_data(args)
    if not args.recordings:
        options.refuse(args, ("use_guesses",), "a run without RECORDING")
    model = Model(args.model, provider=args.provider)
    if model.contract.kind == DENOISER:
        evaluate_denoiser.run(args, model)
        return
    options.refuse(args, evaluate_denoiser.OPTIONS, "a classifier")
    if model.contract.kind == SIGNALS:
        evaluate_modulation.run(args, model)
        return
    if args.data:
        if args.recordings or args.window or args.output:
            raise CognitiveError("--data takes no RECORDING, --window or --output. Leave them out.")
        on_frames = model.contract.provenance.keys() & {"shots", "adopted"}
        (_print_frame_scores if on_frames else _print_paper_scores)(args, model)
        return
    score_folder.prepare(args, _PICTURES, [model.path])
    if args.recordings:
        sources = score_recordings(args.recordings, model, args.window, args.use_guesses)
    else:
        sources = _score_generated(args, model)
    unit = "samples" if counts_time(model, args.window) else "bursts"
    result = figures(sources, scored_labels(model, args.window), unit)
    if args.output:
        _save(
            result,
            f"{model.contract.name} on {'recordings' if args.recordings else 'generated scenes'}",
            args.output,
        )
    if args.json:
        print(json.dumps(result))
        return
    sections = {
        "source": result["sources"] | {"all sources": result["total"]},
        "class": result["classes"],
        "label \\ verdict": result["confusion"],
        "SNR (dB)": result["snr_db"],
    }
    print("\n\n".join(section(corner, rows) for corner, rows in sections.items() if rows))
