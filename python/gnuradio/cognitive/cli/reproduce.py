"""Train and test a paper's networks, and set its figures beside ours.

Models, results, plots and report.md go in one folder. After an interruption, the same command
resumes.
"""

import argparse
from pathlib import Path

from . import frames, options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paper", choices=["tprime", "radiollm"])
    add("-o", "--output", type=Path, metavar="FOLDER", help="(default: PAPER-SIZE)")
    sizes = parser.add_mutually_exclusive_group()
    for name, text in (
        ("quick", "minutes, to see that each step runs (default: two to four hours of one core)"),
        ("full", "every network, for the paper's epochs; needs a GPU"),
    ):
        sizes.add_argument(f"--{name}", dest="size", action="store_const", const=name, help=text)
    options.add_seed(parser)
    parser.add_argument_group("tprime").add_argument(
        "--captures",
        nargs="+",
        type=Path,
        default=[],
        metavar="RECORDING",
        help="also score every model on these labelled SigMF files, or folders of them",
    )
    group = parser.add_argument_group("radiollm")
    group.add_argument(
        "--data",
        type=Path,
        action="append",
        default=[],
        metavar="PATH",
        help="a set of labelled frames, beside the generated one; repeat it for more",
    )
    frames.add_layout(group)


def _tprime(args: argparse.Namespace, size: str, folder: Path) -> Path:
    from ..reproduce.report import write_report
    from ..reproduce.study import SIZES, Study
    from ..reproduce.tprime import run_all

    study = Study(folder, SIZES[size], args.seed)
    return write_report(study, run_all(study, args.captures))


def _radiollm(args: argparse.Namespace, size: str, folder: Path) -> Path:
    from ..reproduce.radiollm.plan import PLANS
    from ..reproduce.radiollm.report import run_all, write_report
    from ..reproduce.radiollm.study import Study

    study = Study(folder, PLANS[size], args.seed, [frames.open_set(p, args) for p in args.data])
    return write_report(study, run_all(study))


def run(args: argparse.Namespace) -> None:
    study, other = (_tprime, "data") if args.paper == "tprime" else (_radiollm, "captures")
    options.refuse(args, [other], args.paper)
    size = args.size or "default"
    print(f"Wrote {study(args, size, args.output or Path(f'{args.paper}-{size}'))}.")
