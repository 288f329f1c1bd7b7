"""Name every burst in a recording, or from a radio.

Verdicts go to standard output; progress and the summary go to standard error.
"""

from __future__ import annotations

import argparse
import sys
import time
from typing import TYPE_CHECKING

from ..core.errors import CognitiveError
from . import options
from .report import VerdictPrinter, progress
from .source import add_source, ending_pipe, open_file, open_source, run_source
from .stopping import stop_request

if TYPE_CHECKING:
    from ..core.model import Model


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_source(parser)
    options.add_model(parser)
    options.add_window(parser)
    options.add_threads(parser)
    options.add_provider(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")
    options.add_channel(parser)


def _printer(args: argparse.Namespace, model: Model, sample_rate: float) -> VerdictPrinter:
    from ..core.contract import BURSTS, SIGNALS

    finds_bursts = model.contract.kind in (BURSTS, SIGNALS)
    unit = "looks" if args.window else "bursts" if finds_bursts else "windows"
    return VerdictPrinter(sample_rate, args.json, unit, model.contract.labels)


def _classify_channels(args: argparse.Namespace, model: Model) -> int:
    from ..data.classifying import classify_plan, plan_channels

    options.refuse(args, ("gain", "antenna", "seconds"), "--channel")
    recording = open_file(args)
    printer = _printer(args, model, recording.sample_rate)
    plan = plan_channels(recording, model, args.channel, args.freq)
    started, reached = time.perf_counter(), 0
    bar = progress(total := recording.length, sys.stdout.isatty())
    with stop_request() as stop, ending_pipe(recording), bar as on_progress:

        def note(position: int) -> None:
            nonlocal reached
            on_progress(reached := position)

        for verdicts in classify_plan(recording, model, plan, args.window, note):
            printer(verdicts)
            if stop.signal:
                break
    end, samples = reached if stop.signal else recording.length or 0, 0
    for segment, channels in plan:
        if (count := min(segment.count, end - segment.start)) > 0:
            printer.heard.update(dict.fromkeys(channels, count))
            samples += count
    if samples:
        print(printer.summary(samples, time.perf_counter() - started), file=sys.stderr)
    return stop.status(total)


def _classify_stream(args: argparse.Namespace, model: Model) -> int:
    from ..blocks.burst_classifier import burst_classifier

    source = open_source(args, model.contract.sample_rate)
    printer = _printer(args, model, source.sample_rate)
    chain = burst_classifier(
        source.sample_rate,
        model,
        on_verdicts=printer,
        window_ms=args.window or 0.0,
        offset_hz=args.offset,
        when_behind=source.when_behind,
    )
    chain.log_errors = False
    if source.is_radio:
        printer.stamp = chain.classifier.stamp
    started = time.perf_counter()
    with stop_request() as stop:
        # Rows on a terminal are progress enough, and a bar would garble them.
        with progress(source.samples, sys.stdout.isatty()) as on_progress:
            run_source(source, chain, stop, on_progress)
        chain.raise_if_failed()
        accounts = chain.accounts()
        elapsed_s = None if source.is_radio else time.perf_counter() - started
        if accounts.seen:
            print(printer.summary(accounts.seen, elapsed_s), file=sys.stderr)
        if source.is_radio or accounts.lost:
            print(accounts.summary(), file=sys.stderr)
    source.raise_if_failed()
    return stop.status(source.samples)


def run(args: argparse.Namespace) -> int:
    from ..core.model import Model

    if args.file is not None and args.freq is not None and args.channel is None:
        raise CognitiveError(
            "For a file, --freq only places the channels of --channel. Give both, or --offset."
        )
    if args.file is None and args.channel is not None:
        raise CognitiveError("--channel is for files. Tune a radio with --freq, and --offset.")
    model = Model(args.model, args.threads, provider=args.provider)
    model.require_classifier()  # before a radio is opened
    return (_classify_stream if args.channel is None else _classify_channels)(args, model)
