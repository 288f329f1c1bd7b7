"""Take the noise out of a recording.

The result is cf32 SigMF, with the input's length, scale, captures and annotations.
"""

import argparse
import sys
import time

from . import options
from .report import progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_recording(parser, "IN")
    parser.add_argument("output", metavar="OUT", help="writes OUT.sigmf-data and OUT.sigmf-meta")
    options.add_model(parser, "radiollm")
    options.add_threads(parser)
    options.add_force(parser)


def run(args: argparse.Namespace) -> None:
    from ..core.model import Model
    from ..data import open_recording
    from ..data.denoising import denoise_recording

    recording = open_recording(args.file, args.rate, args.format)
    model = Model(args.model, args.threads)
    started = time.perf_counter()
    with progress(recording.samples) as on_progress:
        data, meta = denoise_recording(recording, args.output, model, args.force, on_progress)
    print(
        f"Wrote {data} and {meta}: {recording.samples:,} samples through {model.contract.name} "
        f"in {time.perf_counter() - started:.1f} s.",
        file=sys.stderr,
    )
