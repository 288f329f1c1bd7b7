"""Sample rates and format names as people type them."""

import re

from ..core.errors import RecordingError

FORMATS = ("cf32", "cf64", "ci16", "ci8", "cu8")
#: Each also as UHD, SoapySDR and GNU Radio name it.
FORMAT_NAMES = {
    **dict.fromkeys(("cf32", "fc32", "cfile"), "cf32"),
    **dict.fromkeys(("cf64", "fc64"), "cf64"),
    **dict.fromkeys(("ci16", "cs16", "sc16"), "ci16"),
    **dict.fromkeys(("ci8", "cs8", "sc8"), "ci8"),
    "cu8": "cu8",
}
MAX_RATE = 1e12  # the SigMF schema's bound

_RATE = re.compile(
    r"([+-]?(?:\d+\.?\d*|\.\d+))(?:e([+-]?\d{1,3}))?\s*([kmg]?)(?:hz|sps|sa?/s|s)?", re.IGNORECASE
)
_EXPONENTS = {"": 0, "k": 3, "m": 6, "g": 9}


class RateError(RecordingError, ValueError):
    """Not a sample rate. Also a ValueError, so `parse_rate` can be an argparse type."""


def is_rate(value: float) -> bool:
    """Whether a number can be a sample rate in Hz; NaN cannot."""
    return 0 < value <= MAX_RATE


def format_name(text: str) -> str:
    """One of FORMATS for any spelling of it, or else the text."""
    return FORMAT_NAMES.get(text.lower().removesuffix("_le"), text)


def parse_hz(text: str) -> float:
    """Read "20e6", "-20M", "20MHz" or "20 MS/s", or give NaN. Case is ignored, so "m" is mega."""
    if not (match := _RATE.fullmatch(text.strip().replace("_", ""))):
        return float("nan")
    digits, exponent, prefix = match.groups()
    # One conversion rounds once: 30.72 * 1e6 need not equal 30.72e6.
    return float(f"{digits}e{int(exponent or 0) + _EXPONENTS[prefix.lower()]}")


def parse_rate(text: str) -> float:
    if is_rate(rate := parse_hz(text)):
        return rate
    raise RateError(f"{text!r} is not a sample rate. Write it like 20e6, 31.25M or 20MHz.")
