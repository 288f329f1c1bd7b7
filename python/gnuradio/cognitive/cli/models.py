"""Work with model files."""

import argparse
import sys
from pathlib import Path

from ..data import check_output
from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(metavar="ACTION", required=True)
    text = "Turn a checkpoint from the T-PRIME authors' code into a model file."
    command = actions.add_parser(
        "import",
        help=text,
        description=f"{text} Only its weights are read. They do not show how the network was "
        "trained, so you state that.",
    )
    add = command.add_argument
    add("checkpoint", type=Path, metavar="CHECKPOINT", help="a .pt file")
    add("-o", "--output", type=Path, metavar="FILE", help="(default: its name with .onnx, here)")
    add(
        "--outputs",
        choices=["softmax", "sigmoid"],
        required=True,
        help="softmax for one protocol a window; sigmoid for the overlap models",
    )
    add(
        "--normalization",
        choices=["rms", "none"],
        required=True,
        help="rms if it was trained on normalised windows (RMSn in the authors' file names)",
    )
    options.add_force(command)


def run(args: argparse.Namespace) -> None:
    output = args.output or Path(f"{args.checkpoint.stem}.onnx")
    check_output(output, args.force, [args.checkpoint])

    from ..train.upstream import import_checkpoint

    import_checkpoint(
        args.checkpoint, output, args.outputs == "sigmoid", args.normalization == "rms"
    )
    print(
        f"Wrote {output}. The authors' class for 802.11n learnt from 802.11ac packets, "
        "so it is labelled 802.11n/ac.",
        file=sys.stderr,
    )
