"""Time each interface on generated, fully busy air, pinned to one core.

Each speed is also shown as a ratio to the paper pipeline in the same run: T-PRIME LG in PyTorch,
one window at a time. Close other programs first.
"""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path

from . import options
from .report import table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--seconds",
        type=options.between(float, 0.01, 600),
        default=10.0,
        help="of air in the long file, a temporary one of 80 MB a second (default: 10)",
    )
    options.add_model(parser)
    options.add_seed(parser)
    parser.add_argument("--json", action="store_true", help="print the figures as one JSON object")


def run(args: argparse.Namespace) -> None:
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # threads and children inherit it

    from . import timings

    baseline = timings.paper_pipeline()
    if baseline is None:
        print(
            "No ratios: the paper pipeline needs torch (`pip install '.[train]'`).", file=sys.stderr
        )
    with tempfile.TemporaryDirectory() as folder:
        speeds, other = timings.measure_all(Path(folder), args.model, args.seconds, args.seed)
    if baseline:
        speeds = {"paper pipeline": baseline, **speeds}
    rows = {
        name: {"ms_per_s": speed / 1e6, "times_paper": speed / baseline if baseline else None}
        for name, speed in speeds.items()
    }
    if args.json:
        print(json.dumps({"speeds": rows, **other}))
        return
    cells = [
        (name, f"{s / 1e6:.1f}", f"{s / baseline:.1f}" if baseline else "-")
        for name, s in speeds.items()
    ]
    print(table([("one core", "MS/s", "x paper"), *cells]), end="\n\n")
    print(table([(name.replace("_", " "), f"{value:.2f}") for name, value in other.items()]))
