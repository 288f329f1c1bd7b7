"""Train a model and write it as one ONNX file.

Progress is saved beside the output. After an interruption, the same command resumes.
"""

import argparse
import sys
from pathlib import Path

from ..core.errors import CognitiveError
from ..data import check_output
from ..train.networks import NETWORKS
from . import options

_STREAM, _STREAM_STEPS = "wifi-stream", 45_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    names = [_STREAM, *NETWORKS]
    parser.add_argument("network", choices=names, metavar="NETWORK", help=", ".join(names))
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="(default: NETWORK.onnx)")
    parser.add_argument(
        "--steps",
        type=options.between(int, 1, 10**8),
        help="batches to learn from (default: as the shipped models, or the paper's epochs)",
    )
    options.add_seed(parser)
    options.add_force(parser)

    group = parser.add_argument_group("T-PRIME and its baselines")
    source = group.add_mutually_exclusive_group()
    source.add_argument(
        "--protocol",
        choices=["field", "paper"],
        help="generate varied traffic, or the paper's rigid bursts (default: field)",
    )
    options.add_paper_data(source, group, "learn from")
    group.add_argument("--overlap", action="store_true", help="the multi-label variant")
    group.add_argument(
        "--transfer",
        type=Path,
        metavar="CHECKPOINT",
        help="the multi-label variant's transfer form, on this checkpoint's frozen trunk",
    )


def _check(args: argparse.Namespace) -> None:
    given = [key for key in ("protocol", "data", "overlap", "transfer") if getattr(args, key)]
    if args.network == _STREAM and given:
        raise CognitiveError(f"--{given[0]} is for T-PRIME and its baselines. Leave it out.")
    if args.transfer and not NETWORKS[args.network].is_tprime:
        raise CognitiveError("--transfer is for tprime-sm and tprime-lg. Leave it out.")
    options.check_paper_data(args)


def run(args: argparse.Namespace) -> None:
    _check(args)
    output = args.output or Path(f"{args.network}.onnx")
    check_output(output, args.force, [args.transfer] if args.transfer else [])
    checkpoint = output.with_name(f"{output.name}.checkpoint")

    if args.network == _STREAM:
        from ..train import feed, wifi_stream

        wifi_stream.train(feed.Recipe(args.seed, args.steps or _STREAM_STEPS), output, checkpoint)
    else:
        from ..train.window_model import Job, train

        job = Job(
            args.network,
            args.seed,
            args.steps,
            args.protocol or "field",
            args.overlap or bool(args.transfer),
            args.transfer,
            args.data,
            args.hold_out,
        )
        train(job, output, checkpoint)
    print(f"Wrote {output}. It runs without the checkpoints beside it.", file=sys.stderr)
