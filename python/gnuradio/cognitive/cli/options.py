"""Options and argument types that several commands share."""

import argparse
import os
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from ..core.errors import CognitiveError
from ..core.providers import AUTO, PROVIDERS
from ..data.units import FORMATS, MAX_RATE, format_name, parse_hz, parse_rate

Number = TypeVar("Number", int, float)

_MOST_THREADS = 4

FILE_HELP = "SigMF, two-channel WAV or raw IQ; - for standard input"


def between(kind: type[Number], low: float, high: float) -> Callable[[str], Number]:
    def parse(text: str) -> Number:
        try:
            if low <= (value := kind(text)) <= high:
                return value
        except ValueError:
            pass
        noun = "whole number" if kind is int else "number"
        raise argparse.ArgumentTypeError(f"{text!r} is not a {noun} from {low:.10g} to {high:.10g}")

    return parse


def rate(text: str) -> float:
    try:
        return parse_rate(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from error


def frequency(text: str) -> float:
    if not abs(hz := parse_hz(text)) <= MAX_RATE:
        raise argparse.ArgumentTypeError(f"{text!r} is not a frequency like 2.437e9, -8e6 or 5MHz")
    return hz


def add_recording(parser: argparse.ArgumentParser, metavar: str = "FILE") -> None:
    """The arguments of `open_recording`, as file, rate and format."""
    parser.add_argument("file", metavar=metavar, help=FILE_HELP)
    parser.add_argument(
        "--rate", type=rate, metavar="HZ", help="sample rate, such as 20e6; overrides the file's"
    )
    add_format(parser)


def add_format(parser: Any) -> None:
    parser.add_argument(
        "--format", type=format_name, choices=FORMATS, help="of raw IQ whose extension names none"
    )


def spare_threads() -> int:
    return min(len(os.sched_getaffinity(0)), _MOST_THREADS)


def add_threads(parser: argparse.ArgumentParser, by_cores: bool = False) -> None:
    """by_cores: the default is None, for the command to take `spare_threads` for a file."""
    default = f"for a file, each core up to {_MOST_THREADS}; else 1" if by_cores else "1"
    parser.add_argument(
        "--threads",
        type=between(int, 1, 256),
        default=None if by_cores else 1,
        metavar="N",
        help=f"threads that run the model (default: {default})",
    )


def add_provider(parser: argparse.ArgumentParser, default: str = AUTO) -> None:
    parser.add_argument(
        "--provider",
        choices=PROVIDERS,
        default=default,
        help="where the model runs; a GPU that is named and cannot be had is an error "
        "(default: %(default)s)",
    )


def add_model(parser: argparse.ArgumentParser, default: str = "wifi-stream") -> None:
    parser.add_argument(
        "--model",
        default=default,
        metavar="NAME_OR_PATH",
        help="a bundled model or an ONNX file (default: %(default)s)",
    )


def add_seed(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--seed",
        type=between(int, 0, 2**32 - 1),
        default=0,
        help="the same seed gives the same result (default: %(default)s)",
    )


def add_force(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="replace an existing output")


def add_guesses(parser: Any) -> None:
    """For `Recording.with_guesses(args.use_guesses)`."""
    parser.add_argument(
        "--use-guesses",
        action="store_true",
        help="take the labels that `annotate` wrote as true, where no person has given one",
    )


def add_window(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--window",
        type=between(float, 0.05, 100),
        metavar="MS",
        help="one verdict for each look of this length, 0.05 to 100; longer hears weaker traffic",
    )


def _channel(text: str) -> int | str:
    if text.lower() == "all":
        return "all"
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a channel's number, such as 6, or all")
    return int(text)


def add_channel(parser: argparse.ArgumentParser) -> None:
    wide = parser.add_argument_group("samples wider than one channel")
    place = wide.add_mutually_exclusive_group()
    place.add_argument(
        "--channel",
        type=_channel,
        metavar="N|all",
        help="a file's Wi-Fi channel, or each that fits",
    )
    add_offset(place)


def add_offset(parser: Any) -> None:
    parser.add_argument(
        "--offset",
        type=frequency,
        default=0.0,
        metavar="HZ",
        help="of the channel from the centre, such as -8e6",
    )


def add_hold_out(parser: Any) -> None:
    parser.add_argument(
        "--hold-out",
        metavar="ROOM",
        help="with T-PRIME's --data: test on this room-day, not the last fifth of each folder",
    )


def add_backbone(parser: Any) -> None:
    parser.add_argument(
        "--backbone",
        metavar="NAME_OR_FOLDER",
        help="the language model, from the model hub or a folder (default: the weights' own, "
        "or openai-community/gpt2)",
    )


def refuse(args: argparse.Namespace, keys: Iterable[str], job: str) -> None:
    """An option that would do nothing is a mistake."""
    for key in keys:
        if (value := getattr(args, key)) is not None and value is not False and value != []:
            raise CognitiveError(
                f"--{key.replace('_', '-')} does not apply to {job}. Leave it out."
            )


def check_paper_data(args: argparse.Namespace) -> None:
    if args.hold_out and not args.data:
        raise CognitiveError("--hold-out names a room among the files of --data. Give both.")
