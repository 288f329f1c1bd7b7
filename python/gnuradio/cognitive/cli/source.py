"""The options that choose a file or a radio."""

from __future__ import annotations

import argparse
import signal
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

from ..core.errors import CognitiveError
from . import options
from .stopping import Stop, handling

if TYPE_CHECKING:
    from ..blocks.playback import Source
    from ..data import Recording

_ANY_RATE = 2e6  # for a model without a rate of its own; even an RTL-SDR gives it


def add_source(parser: argparse.ArgumentParser, default_rate: str = "suits the model") -> None:
    group = parser.add_argument_group("source: a file or a radio")
    one = group.add_mutually_exclusive_group(required=True).add_argument
    one("file", nargs="?", metavar="FILE", help=options.FILE_HELP)
    one("--uhd", metavar="ARGS", help="a USRP, such as addr=192.168.10.2")
    one("--soapy", metavar="ARGS", help="a SoapySDR device, such as driver=rtlsdr")
    add = group.add_argument
    add(
        "--rate",
        type=options.rate,
        metavar="HZ",
        help=f"sample rate, such as 20e6; overrides the file's (a radio's default: {default_rate})",
    )
    add(
        "--freq",
        type=options.frequency,
        metavar="HZ",
        help="the centre, such as 2.437e9; tunes a radio, or overrides the file's",
    )
    add(
        "--gain",
        type=options.between(float, -200, 200),
        metavar="DB",
        help="of a radio (default: AGC where there is one, or else mid-range)",
    )
    add("--antenna", metavar="NAME", help="a radio's port, such as TX/RX (default: the driver's)")
    add(
        "--seconds",
        type=options.between(float, 1e-6, 1e9),
        help="stop after this much has been received or read (default: at the end, or Ctrl-C)",
    )
    options.add_format(group)


def open_file(args: argparse.Namespace, annotations: bool = False) -> Recording:
    """Or a pipe."""
    from ..data import open_recording

    return open_recording(args.file, args.rate, args.format, pipes=True, annotations=annotations)


def ending_pipe(recording: Recording) -> AbstractContextManager[None]:
    """Within it, Ctrl-C and SIGTERM end a pipe as its writer would, so that what came is kept."""
    from ..data.pipes import Pipe

    if not isinstance(recording, Pipe):
        return nullcontext()
    stop = Stop()

    def end(number: int, frame: object) -> None:
        stop(number, frame)
        recording.end()

    return handling(end, signal.SIGINT, signal.SIGTERM)


def open_source(args: argparse.Namespace, default_rate: float | None) -> Source:
    """What the options of `add_source` name. default_rate: for a radio, without --rate."""
    from ..blocks.playback import Source

    seconds = args.seconds or 0.0
    if args.file is not None:
        options.refuse(args, ("gain", "antenna"), "a file")
        return Source.of_recording(open_file(args), seconds)

    from ..blocks.radio_source import radio_source

    options.refuse(args, ("format",), "a radio")
    if args.freq is None:
        raise CognitiveError("A radio needs a frequency. Give one, such as --freq 2.437e9.")
    driver = "soapy" if args.uhd is None else "uhd"
    rate = args.rate or default_rate or _ANY_RATE
    settings = rate, args.freq, args.gain, args.antenna or "", seconds
    radio = radio_source(driver, getattr(args, driver), *settings)
    return Source(radio, radio.sample_rate, round(seconds * radio.sample_rate) or None)


def run_source(source: Source, block: Any, stop: Stop, on_progress: Callable[[int], None]) -> None:
    """Feed the block until the samples end or a signal comes."""

    def on_tick(position: int) -> bool:
        on_progress(position)
        return bool(stop.signal)

    source.run(block, on_tick=on_tick)
