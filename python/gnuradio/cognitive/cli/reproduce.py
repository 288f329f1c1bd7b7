"""Train and test a paper's networks on generated signals, and set its figures beside ours.

Models, results, plots and report.md go in one folder. After an interruption, the same command
resumes.
"""

import argparse
from pathlib import Path

from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paper", choices=["tprime"])
    add("-o", "--output", type=Path, metavar="FOLDER", help="(default: PAPER-SIZE)")
    sizes = parser.add_mutually_exclusive_group()
    for name, text in (
        ("quick", "a few minutes, to see that each step runs (default: two hours of one core)"),
        ("full", "every network, for the paper's epochs; needs a GPU"),
    ):
        sizes.add_argument(f"--{name}", dest="size", action="store_const", const=name, help=text)
    add(
        "--captures",
        nargs="+",
        type=Path,
        default=[],
        metavar="RECORDING",
        help="also score every model on these labelled SigMF files, or folders of them",
    )
    options.add_seed(parser)


def run(args: argparse.Namespace) -> None:
    from ..reproduce.report import write_report
    from ..reproduce.study import SIZES, Study
    from ..reproduce.tprime import run_all

    size = SIZES[args.size or "default"]
    study = Study(args.output or Path(f"{args.paper}-{size.name}"), size, args.seed)
    print(f"Wrote {write_report(study, run_all(study, args.captures))}.")
