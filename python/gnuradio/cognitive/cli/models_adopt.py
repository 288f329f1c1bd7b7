"""`models adopt`."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from ..adopt.layout import Layout
from ..adopt.statement import CLEANED, NORMALIZATIONS, OUTPUTS, Statement
from ..core.contract import MAX_BATCH_SAMPLES, MAX_JSON, MAX_WINDOW
from ..core.errors import CognitiveError
from ..data import check_output, replacing
from . import options

_ANY = "any"


def _layout(text: str) -> Layout:
    try:
        return Layout.parse(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from error


def add_action(actions: Any) -> None:
    text = "Turn your own ONNX file into a model that every block and command accepts."
    command = actions.add_parser(
        "adopt",
        help=text,
        description=f"{text} State how it was trained; `models inspect` shows what the file says.",
    )
    add = command.add_argument
    add("file", type=Path, metavar="FILE", help="an ONNX file, which is left as it is")
    add("-o", "--output", type=Path, metavar="FILE", help="(default: NAME-adopted.onnx, here)")
    options.add_force(command)

    add = command.add_argument_group("its input").add_argument
    add(
        "--rate",
        type=lambda text: _ANY if text.lower() == _ANY else options.rate(text),
        metavar="HZ|any",
        help="samples are resampled to this; with any, they are taken as they come",
    )
    add("--min-rate", type=options.rate, metavar="HZ", help="to resample from (default: --rate)")
    add(
        "--window",
        type=options.between(int, 1, MAX_WINDOW),
        metavar="SAMPLES",
        help="(default: the graph's, if it is fixed)",
    )
    add(
        "--layout",
        type=_layout,
        required=True,
        help="the axes, with N windows, 2 for I and Q, and L samples: N,2,L or N,L,2 or N,1,2,L "
        "or N,2,L,1 and so on; for [N,2L], interleaved (IQIQ) or planar (IIQQ)",
    )
    add(
        "--normalization",
        choices=NORMALIZATIONS,
        required=True,
        help="of each window: " + "; ".join(f"{k}, {v}" for k, v in NORMALIZATIONS.items()),
    )
    add("--remove-dc", action="store_true", help="subtract each window's mean before that")
    add(
        "--scale",
        type=options.between(float, 1e-12, 1e12),
        default=1.0,
        metavar="X",
        help="multiply by this after that",
    )
    add(
        "--batch",
        type=options.between(int, 1, MAX_BATCH_SAMPLES),
        metavar="N",
        help="the only number of windows that it takes (default: the graph's, or any)",
    )

    group = command.add_argument_group("its output")
    group.add_argument(
        "--gives", choices=OUTPUTS, required=True, metavar="KIND", help=", ".join(OUTPUTS)
    )
    add = group.add_mutually_exclusive_group().add_argument
    add("--labels", nargs="+", metavar="LABEL", help="in the order of its outputs")
    add("--labels-file", type=Path, metavar="FILE", help="one a line, or a list in a .json file")
    group.add_argument("--tensor", metavar="NAME", help="the output to use, if it has several")
    command.set_defaults(action=_adopt)


def _read_labels(path: Path) -> list[str]:
    try:
        with path.open("rb") as file:
            if len(stored := file.read(MAX_JSON + 1)) > MAX_JSON:
                raise ValueError("it is too long")
        text = stored.decode("utf-8-sig")
        if path.suffix.lower() != ".json":
            return [line.strip() for line in text.strip().splitlines()]
        labels = json.loads(text)
        if not (isinstance(labels, list) and all(isinstance(label, str) for label in labels)):
            raise ValueError("it is not a list of strings")
        return labels
    except (ValueError, RecursionError) as error:
        raise CognitiveError(
            f"{path} does not hold labels ({error}). Write one a line in UTF-8, or a JSON list."
        ) from error


def _statement(args: argparse.Namespace) -> Statement:
    labels = _read_labels(args.labels_file) if args.labels_file else args.labels or []
    rate = None if args.rate == _ANY else args.rate
    if args.gives == CLEANED:
        options.refuse(args, ("labels", "labels_file", "remove_dc"), "a denoiser")
        if rate or args.normalization == "none":
            raise CognitiveError(
                "A denoiser is run at any rate and level. Leave out --rate, and state the level "
                "that it learnt at, such as --normalization rms --scale 0.01."
            )
    elif not (labels and args.rate):
        raise CognitiveError(
            "An ONNX file states neither its labels nor its sample rate. Give --labels or "
            "--labels-file, and --rate HZ or --rate any."
        )
    if args.min_rate and not args.min_rate <= (rate or 0):
        raise CognitiveError("--min-rate needs a --rate that is no lower. Correct one of them.")
    if blank := [n for n, label in enumerate(labels, 1) if not label.strip()]:
        raise CognitiveError(f"Label {blank[0]} is blank. Give each class a name.")
    return Statement(
        layout=args.layout,
        normalization=args.normalization,
        gives=args.gives,
        labels=tuple(labels),
        sample_rate=rate,
        min_sample_rate=args.min_rate,
        scale=args.scale,
        remove_dc=args.remove_dc,
        window=args.window or 0,
        batch=args.batch or 0,
        tensor=args.tensor,
    )


def _adopt(args: argparse.Namespace) -> None:
    from ..adopt.reading import OnnxFile, plain  # first, as it says how to install onnx

    stated, file = _statement(args), OnnxFile(args.file)
    output = args.output or Path(f"{args.file.stem}-adopted.onnx")
    check_output(output, args.force, [*file.files, *filter(None, [args.labels_file])])

    from ..adopt.adopting import adopt

    with replacing(output) as temporary:
        contract = adopt(file, stated, plain(output.stem), temporary)
    print(
        f"Wrote {output}, a {contract.kind} model for windows of {contract.window} samples. "
        "On trial signals it agrees with the original. Give it to --model, or to a block.",
        file=sys.stderr,
    )
