"""Adapt a classifier to labelled recordings, which may add classes, and write one ONNX file.

Idle air between bursts is left out. Whole recordings are held out, and scored before and after.
"""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from ..data import check_output
from . import options
from .report import section

_STEPS = 3000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("recordings", nargs="+", type=Path, metavar="RECORDING", help="a SigMF file or a folder")
    add("-o", "--output", type=Path, required=True, metavar="FILE", help="the new ONNX file")
    options.add_model(parser)
    options.add_guesses(parser)
    add(
        "--hold-out",
        type=Path,
        action="append",
        default=[],
        metavar="RECORDING",
        help="test on this file or folder; repeat it for more (default: a quarter of each label's)",
    )
    add(
        "--steps",
        type=options.between(int, 1, 10**5),
        default=_STEPS,
        help="batches to learn from; the examples grow in proportion (default: %(default)s)",
    )
    add("--json", action="store_true", help="print the report as one JSON object")
    options.add_seed(parser)
    options.add_force(parser)


def _text(report: dict[str, Any]) -> str:
    answers = sorted(
        {said for when in ("before", "after") for r in report[when].values() for said in r}
    )
    parts = ["Held out: " + ", ".join(report["held_out"])]
    for when in ("before", "after"):
        rows = {
            label: {"bursts": report["tested_on"][label]}
            | {said: row.get(said, 0.0) for said in answers}
            for label, row in report[when].items()
        }
        parts.append(section(f"{when}: label \\ verdict", rows))
    old = {
        k: row | {"lost": row["before"] - row["after"]} for k, row in report["old_classes"].items()
    }
    parts.append(section("old classes, generated", old))
    notes = [
        f"Generated {kind} now takes one of your labels, and is left out above."
        for kind in report["taken_over"]
    ]
    notes.append(f"Calibration moved your labels by {report['calibration']:+g} in log-odds.")
    return "\n\n".join([*parts, "\n".join(notes)])


def run(args: argparse.Namespace) -> None:
    from ..core.model import Model
    from ..data import sigmf_paths
    from ..train import ranks
    from ..train.evaluate import recording_files
    from ..train.finetune.job import finetune

    model = Model(args.model, provider="cpu")
    model.require_classifier()
    files = recording_files([*args.recordings, *args.hold_out])
    inputs = [model.path, *files, *(path for file in files for path in sigmf_paths(file))]
    with ranks.together(args.output) as output:
        check_output(output, args.force, inputs)
        report = finetune(
            model, args.recordings, args.hold_out, args.seed, args.steps, output, args.use_guesses
        )
        print(json.dumps(report) if args.json else _text(report))
        print(f"Wrote {output}, with {', '.join(report['labels'])}.", file=sys.stderr)
