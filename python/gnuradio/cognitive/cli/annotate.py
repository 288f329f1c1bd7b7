"""Write one SigMF annotation for each burst into a recording's metadata.

Your own annotations stay, and the samples are never touched. Raw IQ, WAV and archives get a new
.sigmf-meta beside them. Finished recordings are passed over, so the same command resumes a run.
"""

from __future__ import annotations

import argparse
import os
import sys
from collections import Counter
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.errors import CognitiveError, RecordingError
from . import options

if TYPE_CHECKING:
    from .annotate_task import Outcome, Task

_BAR = "{percentage:3.0f}%|{bar}| {desc} [{elapsed}<{remaining}]"
_DONE, _CURRENT, _FAILED = "annotated", "up to date", "failed"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "recordings",
        nargs="+",
        type=Path,
        metavar="RECORDING",
        help="SigMF, two-channel WAV, raw IQ, or a folder of them with its subfolders",
    )
    add("--rate", type=options.rate, metavar="HZ", help="such as 20e6; overrides each file's")
    options.add_format(parser)
    add(
        "--freq",
        type=options.frequency,
        metavar="HZ",
        help="the centre, such as 2.437e9, for new metadata and for --channel",
    )
    options.add_model(parser)
    options.add_window(parser)
    options.add_threads(parser)
    options.add_provider(parser)
    add("--force", action="store_true", help="annotate again what is up to date")
    where = parser.add_mutually_exclusive_group().add_argument
    where(
        "--jobs",
        type=options.between(int, 1, 1024),
        default=1,
        metavar="N",
        help="recordings at once, each in a process of its own (default: 1)",
    )
    where(
        "--scheduler",
        metavar="ADDRESS",
        help="run on this Dask cluster, whose workers see the recordings at the same paths",
    )
    options.add_channel(parser)


def _tasks(args: argparse.Namespace) -> list[Task]:
    from ..core.classify import make_judge
    from ..core.shipped import find_model
    from ..data.annotating import Settings, file_sha256
    from ..data.finding import UNTYPED, find_recordings
    from .annotate_task import Task, load_model

    paths = find_recordings(args.recordings, untyped=bool(args.format))
    if not paths:
        raise RecordingError(
            f"There is no recording in {', '.join(map(str, args.recordings))}. For raw IQ that "
            f"ends in {', '.join(UNTYPED)}, add --format and --rate."
        )
    file = find_model(args.model)
    name = str(file.absolute()) if file == Path(args.model).expanduser() else args.model
    model = name, file_sha256(file), args.threads, args.provider
    is_here = args.scheduler is None and min(args.jobs, len(paths)) == 1
    make_judge(load_model(*model[:3], args.provider if is_here else "cpu"), args.window)

    given = Settings(args.rate, args.format, args.freq, args.channel, args.offset, args.window)
    named, typed = set(args.recordings), replace(given, format=None)
    return [
        Task(
            path if args.scheduler is None else path.absolute(),
            model,
            given if path in named or path.suffix.lower() in UNTYPED else typed,
            args.force,
        )
        for path in paths
    ]


def _tell(path: Path, outcome: Outcome | BaseException) -> str:
    """Print what became of a recording, and return it in a word."""
    from tqdm import tqdm

    def warn(text: str) -> None:
        text = text if os.fspath(path.with_suffix("")) in text else f"{path}: {text}"
        tqdm.write(" ".join(["gr-cognitive:", *text.splitlines()]), sys.stderr)

    if isinstance(outcome, BaseException):
        warn(f"Its worker failed ({outcome!r}). Check its memory and installation, and run again.")
        return _FAILED
    for note in outcome.notes:
        warn(note)
    if isinstance(result := outcome.result, str):
        warn(result)
        return _FAILED
    count = f"{result.guesses:,} annotation{'s' * (result.guesses != 1)}"
    name = os.fsencode(result.meta).decode(errors="backslashreplace")
    tqdm.write(f"{name}: {count}{'' if result.written else ', ' + _CURRENT}")
    sys.stdout.flush()
    return _DONE if result.written else _CURRENT


def run(args: argparse.Namespace) -> int:
    from tqdm import tqdm

    from . import workers

    if args.scheduler is not None and not args.scheduler.strip():
        raise CognitiveError("--scheduler is empty. Give an address, such as tcp://head:8786.")
    tasks, totals = _tasks(args), Counter[str]()
    with tqdm(total=len(tasks), bar_format=_BAR, leave=False, disable=None, miniters=0) as bar:

        def on_progress(in_hand: float) -> None:
            bar.desc = f"{totals.total()} of {len(tasks)} recordings"
            bar.update(min(totals.total() + in_hand, len(tasks)) - bar.n)

        if args.scheduler:
            results = workers.run_on_cluster(tasks, args.scheduler)
        elif (jobs := min(args.jobs, len(tasks))) > 1:
            results = workers.run_in_children(tasks, jobs, on_progress)
        else:
            results = workers.run_here(tasks, on_progress)
        with closing(results):
            for n, outcome in results:
                totals[_tell(tasks[n].path, outcome)] += 1
                on_progress(0)
    if len(tasks) > 1:
        counts = ", ".join(f"{totals[word]:,} {word}" for word in (_DONE, _CURRENT, _FAILED))
        print(f"{len(tasks):,} recordings: {counts}.", file=sys.stderr)
    return int(bool(totals[_FAILED]))
