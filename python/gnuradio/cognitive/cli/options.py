"""Options and argument types that several commands share."""

import argparse
from collections.abc import Callable
from typing import TypeVar

from ..data import parse_rate

Number = TypeVar("Number", int, float)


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


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        default="wifi-stream",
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
