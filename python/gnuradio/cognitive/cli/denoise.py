"""Take the noise out of a recording.

The result is cf32 SigMF, with the input's length, scale, captures and annotations.
"""

import argparse
import sys
import time

from . import options
from .report import progress
from .source import ending_pipe, open_file


def _span(text: str) -> tuple[int, int]:
    start, _, count = text.partition(":")
    if not (start.isdecimal() and count.isdecimal()):
        raise argparse.ArgumentTypeError(
            f"{text!r} is not START:COUNT in whole samples, such as 1000:20"
        )
    return int(start), int(count)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_recording(parser, "IN")
    parser.add_argument("output", metavar="OUT", help="writes OUT.sigmf-data and OUT.sigmf-meta")
    options.add_model(parser, "denoise-stream")
    parser.add_argument(
        "--dropout",
        type=_span,
        action="append",
        default=[],
        metavar="START:COUNT",
        help="fill these samples, counted from 0, like those of each SigMF annotation labelled "
        "dropout; may be repeated",
    )
    parser.add_argument(
        "--fill-zeros", action="store_true", help="fill runs of exact zeros inside a signal too"
    )
    parser.add_argument(
        "--remove-impulses", action="store_true", help="also wanted ones, such as ADS-B pulses"
    )
    parser.add_argument(
        "--remove-tones", action="store_true", help="also wanted ones, such as an AM carrier"
    )
    options.add_threads(parser)
    options.add_provider(parser)
    options.add_force(parser)


def run(args: argparse.Namespace) -> None:
    from ..core.model import Model
    from ..data.denoising import denoise_recording

    recording = open_file(args, annotations=True)
    model = Model(args.model, args.threads, provider=args.provider)
    started = time.perf_counter()
    with ending_pipe(recording), progress(recording.length) as on_progress:
        data, meta = denoise_recording(
            recording,
            args.output,
            model,
            args.force,
            on_progress,
            dropouts=args.dropout,
            fill_zeros=args.fill_zeros,
            remove_impulses=args.remove_impulses,
            remove_tones=args.remove_tones,
        )
    print(
        f"Wrote {data} and {meta}: {recording.length:,} samples through {model.contract.name} "
        f"in {time.perf_counter() - started:.1f} s.",
        file=sys.stderr,
    )
