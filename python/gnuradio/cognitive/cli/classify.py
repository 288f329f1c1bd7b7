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
    options.add_threads(parser, by_cores=True)
    options.add_provider(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")
    parser.add_argument(
        "--every-window", action="store_true", help="run the model on plainly idle air too"
    )
    options.add_channel(parser)


def _printer(args: argparse.Namespace, model: Model, sample_rate: float) -> VerdictPrinter:
    from ..core.contract import BURSTS, SIGNALS

    finds_bursts = model.contract.kind in (BURSTS, SIGNALS)
    unit = "looks" if args.window else "bursts" if finds_bursts else "windows"
    return VerdictPrinter(sample_rate, args.json, unit, model.contract.labels)


def _classify_file(args: argparse.Namespace, model: Model) -> int:
    from ..core.accounts import Accounts
    from ..data import classifying

    by_number = args.channel is not None
    options.refuse(args, ("gain", "antenna"), "a file")
    options.refuse(args, ("seconds",) if by_number else (), "--channel")
    recording = open_file(args)
    printer = _printer(args, model, rate := recording.sample_rate)
    if by_number:
        plan = classifying.plan_channels(recording, model, args.channel, args.freq)
    else:
        plan = classifying.plan_offset(recording, args.offset, args.seconds)
    end = plan[-1][0].start + plan[-1][0].count
    total = None if recording.is_endless(end) else end
    started, reached = time.perf_counter(), 0
    bar = progress(total, sys.stdout.isatty())  # it would garble rows on a terminal
    with stop_request() as stop, ending_pipe(recording), bar as on_progress:

        def note(position: int) -> bool:
            nonlocal reached
            on_progress(reached := position)
            return bool(stop.signal)

        for verdicts in classifying.classify_plan(recording, model, plan, args.window, note):
            printer(verdicts)
    if stop.signal or recording.length is not None:
        end = min(end, reached if stop.signal else recording.length or 0)
    heard = [(part, n) for part in plan if (n := min(part[0].count, end - part[0].start)) > 0]
    for (_, channels), count in heard if by_number else ():
        printer.heard.update(dict.fromkeys(channels, count))
    if samples := sum(count for _, count in heard):
        print(printer.summary(samples, time.perf_counter() - started), file=sys.stderr)
    if not by_number and (lost := classifying.lost_samples([part[0] for part, _ in heard], rate)):
        busy = printer.busy.samples
        print(
            Accounts(samples + lost, busy, samples - busy, 0, lost, rate).summary(), file=sys.stderr
        )
    return stop.status(total)


def _classify_radio(args: argparse.Namespace, model: Model) -> int:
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
    printer.stamp = chain.classifier.stamp
    with stop_request() as stop:
        with progress(source.samples, sys.stdout.isatty()) as on_progress:
            run_source(source, chain, stop, on_progress)
        chain.raise_if_failed()
        accounts = chain.accounts()
        if accounts.seen:
            print(printer.summary(accounts.seen), file=sys.stderr)
        print(accounts.summary(), file=sys.stderr)
    source.raise_if_failed()
    return stop.status(source.samples)


def run(args: argparse.Namespace) -> int:
    from ..core.model import Model
    from ..data.pipes import is_pipe

    if args.file is not None and args.freq is not None and args.channel is None:
        raise CognitiveError(
            "For a file, --freq only places the channels of --channel. Give both, or --offset."
        )
    if args.file is None and args.channel is not None:
        raise CognitiveError("--channel is for files. Tune a radio with --freq, and --offset.")
    is_live = args.file is None or is_pipe(args.file)  # threads work ahead, which delays verdicts
    threads = args.threads or (1 if is_live else options.spare_threads())
    model = Model(args.model, threads, provider=args.provider, every_window=args.every_window)
    model.require_classifier()  # before a radio is opened
    return (_classify_radio if args.file is None else _classify_file)(args, model)
