"""Name every burst in a recording.

Verdicts go to standard output; progress and the summary go to standard error.
"""

import argparse
import sys
import time

from ..data import FORMATS
from . import options
from .report import VerdictPrinter


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="SigMF, two-channel WAV or raw IQ")
    parser.add_argument(
        "--rate",
        type=options.rate,
        metavar="HZ",
        help="sample rate, such as 20e6; overrides the file's",
    )
    parser.add_argument("--format", choices=FORMATS, help="of raw IQ whose extension names none")
    options.add_model(parser)
    parser.add_argument(
        "--threads",
        type=options.between(int, 1, 256),
        default=1,
        metavar="N",
        help="threads that run the model (default: 1)",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")


def run(args: argparse.Namespace) -> None:
    from tqdm import tqdm

    from ..blocks.playback import play
    from ..core.model import Model
    from ..data import open_recording

    recording = open_recording(args.file, args.rate, args.format)
    model = Model(args.model, args.threads)
    printer = VerdictPrinter(recording.sample_rate, args.json)
    # Rows on a terminal are progress enough, and a bar would garble them.
    quiet = sys.stdout.isatty() or not sys.stderr.isatty()
    started = time.perf_counter()
    with tqdm(
        total=recording.samples, unit="S", unit_scale=True, leave=False, disable=quiet
    ) as bar:
        play(recording, model, printer, lambda position: bar.update(position - bar.n))
    print(printer.summary(recording.samples, time.perf_counter() - started), file=sys.stderr)
