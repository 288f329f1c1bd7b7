"""Train a model on generated signals, calibrate it and write it as one ONNX file.

Progress is saved beside the output. After an interruption, the same command resumes.
"""

import argparse
import sys
from pathlib import Path

from ..data import check_output
from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("network", choices=["wifi-stream"])
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="(default: NETWORK.onnx)")
    parser.add_argument(
        "--steps",
        type=options.between(int, 1, 10**7),
        default=45_000,
        help="of 64 windows each (default: %(default)s)",
    )
    options.add_seed(parser)
    options.add_force(parser)


def run(args: argparse.Namespace) -> None:
    output = args.output or Path(f"{args.network}.onnx")
    check_output(output, args.force)

    from ..train.fit import Recipe
    from ..train.wifi_stream import train

    checkpoint = output.with_name(f"{output.name}.checkpoint")
    train(Recipe(args.seed, args.steps), output, checkpoint)
    print(f"Wrote {output}. {checkpoint} is only needed to export it again.", file=sys.stderr)
