"""Time every feature through every interface, each beside a baseline in the same run.

Close other programs first. With --live, a paced source feeds a skipping classifier instead.
"""

from __future__ import annotations

import argparse
import json
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from ..bench import SECTIONS
from ..core.errors import CognitiveError
from . import options
from .report import table

if TYPE_CHECKING:
    from ..bench.setting import Bench
    from ..bench.timing import Row

_LONGEST_FILE_S = 600
_LEAST_SHARE = 0.02


def _section(text: str) -> str:
    if text not in SECTIONS:
        raise argparse.ArgumentTypeError(f"{text!r} is none of {', '.join(SECTIONS)}")
    return text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    names = "; ".join(f"{name}: {what}" for name, what in SECTIONS.items())
    add("sections", nargs="*", type=_section, metavar="SECTION", help=f"{names} (default: all)")
    add(
        "--seconds",
        type=options.between(float, 0.001, 3600),
        default=10.0,
        help="of air in the longest files, temporary ones of 240 MB a second in all; under 10, "
        "every size shrinks. With --live, of the longest run (default: 10)",
    )
    add(
        "--runs",
        type=options.between(int, 1, 100),
        default=3,
        metavar="N",
        help="of each row, of which the best counts (default: 3)",
    )
    add("--no-stages", action="store_true", help="save the run that finds each stage's share")
    add("--live", action="store_true", help="measure coverage, delay and memory at a radio's pace")
    add(
        "--model",
        metavar="NAME_OR_PATH",
        help="time this one in place of the shipped model of its kind; without a section, it alone",
    )
    options.add_provider(parser, "cpu")
    options.add_seed(parser)
    add("--json", action="store_true", help="print the figures as one JSON object")


def _run_live(args: argparse.Namespace, bench: Bench) -> None:
    from ..bench import live
    from ..core.shipped import DEFAULT_MODEL

    with bench.pinned(2):
        model = bench.model(args.model or DEFAULT_MODEL)
        runs = live.measure_all(bench.folder, model, args.seconds, args.seed)
    if args.json:
        print(json.dumps(runs))
        return

    def cell(value: float | None) -> object:
        return "-" if value is None else f"{value:.2f}" if isinstance(value, float) else value

    keys = dict.fromkeys(key for figures in runs.values() for key in figures)
    rows = [(key.replace("_", " "), *(cell(run.get(key)) for run in runs.values())) for key in keys]
    print(table([("two cores", *runs), *rows]))


def _short(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def _line(row: Row, baseline: Row) -> str:
    scale, unit = (1e6, "MS") if row.per_second >= 1e5 else (1e3, "kS")
    scale, unit = (scale, unit) if row.unit == "samples" else (1, row.unit)
    speed = f"{_short(row.per_second / scale)} {unit}/s"
    memory = f"{row.peak_memory_mb:.0f}" if row.peak_memory_mb else ""
    ratio = "baseline" if row is baseline else _short(row.ratio)
    shares = [
        f"{stage} {share:.0%}" for stage, share in row.stages.items() if share >= _LEAST_SHARE
    ]
    growth = ""
    if row.memory_ratio and row.amount != baseline.amount:
        growth = (
            f"{row.seconds / baseline.seconds:.1f}x the time, {row.memory_ratio:.2f}x the memory"
        )
    notes = "; ".join(filter(None, (row.note, growth, ", ".join(shares))))
    return _columns(f"  {row.name}", speed, ratio, f"{row.seconds:.3g}", memory, notes)


def _columns(*cells: str) -> str:
    """Of fixed widths, as rows are printed when they are ready."""
    return "{:40}{:>15}{:>10}{:>10}{:>6}  {}".format(*cells).rstrip()


def _run_sections(args: argparse.Namespace, bench: Bench) -> None:
    from ..bench.running import place_of, run_section

    names = args.sections or SECTIONS
    if args.model:
        section, shipped = place_of(bench.model(args.model).contract)
        names, bench.chosen = args.sections or [section], {shipped: args.model}
    results, left_out = dict[str, list[object]](), list[str]()
    for name in dict.fromkeys(names):
        results[name] = []
        if not args.json:
            print(_columns(name, "speed", "ratio", "seconds", "MB", "processor time"), flush=True)
        for rows in run_section(name, bench, args.runs, not args.no_stages):
            results[name].append([asdict(row) for row in rows])
            if not args.json:
                print(*(_line(row, rows[0]) for row in rows), "", sep="\n", flush=True)
        for note in dict.fromkeys(bench.left_out):
            left_out.append(f"{name}: {note}")
            print(left_out[-1], file=sys.stderr)
        bench.left_out.clear()
    if args.json:
        print(json.dumps({"sections": results, "left_out": left_out}))


def run(args: argparse.Namespace) -> None:
    from ..bench.setting import Bench

    if args.live:
        options.refuse(args, ("no_stages",), "--live")
        if args.sections:
            raise CognitiveError("--live has no sections. Give one or the other.")
    elif args.seconds > _LONGEST_FILE_S:
        raise CognitiveError(f"Without --live, --seconds is at most {_LONGEST_FILE_S}. Give fewer.")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), args.seconds, args.seed, args.provider)
        (_run_live if args.live else _run_sections)(args, bench)
