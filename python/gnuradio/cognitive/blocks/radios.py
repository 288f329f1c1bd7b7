"""UHD and SoapySDR receivers behind one interface. See docs/radios.md for what each one tags."""

import importlib
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..core.errors import CognitiveError, InstallError
from ..core.session import one_line


class RadioError(CognitiveError):
    """A radio cannot be opened or set as asked, or has stopped sending samples."""


@contextmanager
def driver_errors(action: str, cure: str) -> Iterator[None]:
    try:
        yield
    except (RuntimeError, ValueError, LookupError) as error:
        raise RadioError(f"Cannot {action}: {one_line(error)}. {cure}") from error


def _component(name: str) -> Any:
    try:
        return importlib.import_module(f"gnuradio.{name}")
    except ImportError as error:
        raise InstallError(
            f"gnuradio.{name} cannot be imported ({error}). Install a GNU Radio that has gr-{name}."
        ) from error


def _at_least(wanted: float, ranges: Any) -> float:
    """The lowest value in Soapy's ranges that reaches `wanted`, or else their highest."""
    values = [min(max(wanted, each.minimum()), each.maximum()) for each in ranges] or [wanted]
    return float(min((value for value in values if value >= wanted), default=max(values)))


class Uhd:
    example = "addr=192.168.10.2"
    cure = "Check the cable and the address with uhd_usrp_probe."

    def __init__(self, args: str) -> None:
        self._uhd = uhd = _component("uhd")
        self.block = uhd.usrp_source(args, uhd.stream_args(cpu_format="fc32", channels=[0]))
        self.block.set_time_now(uhd.time_spec(time.time()), uhd.ALL_MBOARDS)

    def set_rate(self, rate: float) -> float:
        self.block.set_samp_rate(rate)
        return float(self.block.get_samp_rate())

    def tune(self, hz: float) -> float:
        self.block.set_center_freq(hz, 0)
        return float(self.block.get_center_freq(0))

    def gain_range(self) -> tuple[float, float]:
        span = self.block.get_gain_range(0)
        return span.start(), span.stop()

    def set_gain(self, db: float | None) -> None:
        self.block.set_gain(sum(self.gain_range()) / 2 if db is None else db, 0)

    def antennas(self) -> list[str]:
        return list(self.block.get_antennas(0))

    def set_antenna(self, name: str) -> None:
        self.block.set_antenna(name, 0)


class Soapy:
    example = "driver=rtlsdr"
    cure = "Check that its SoapySDR module is installed, with SoapySDRUtil --info."

    def __init__(self, args: str) -> None:
        self.block = block = _component("soapy").source(args, "fc32", 1, "", "", [""], [""])
        if block.has_dc_offset_mode(0):
            block.set_dc_offset_mode(0, True)

    def set_rate(self, rate: float) -> float:
        block = self.block
        block.set_sample_rate(0, _at_least(rate, block.get_sample_rate_range(0)))
        rate = float(block.get_sample_rate(0))
        if widths := block.get_bandwidth_range(0):  # a default filter may be far narrower
            block.set_bandwidth(0, _at_least(rate, widths))
        return rate

    def tune(self, hz: float) -> float:
        self.block.set_frequency(0, hz)
        # gr-soapy 3.10.5 tags only the tuning of a named stage, and skips one that does not exist.
        self.block.set_frequency(0, "no such stage", 0.0)
        return float(self.block.get_frequency(0))

    def gain_range(self) -> tuple[float, float]:
        span = self.block.get_gain_range(0)
        return span.minimum(), span.maximum()

    def set_gain(self, db: float | None) -> None:
        if has_agc := self.block.has_gain_mode(0):
            self.block.set_gain_mode(0, db is None)
        if db is not None or not has_agc:
            self.block.set_gain(0, sum(self.gain_range()) / 2 if db is None else db)

    def antennas(self) -> list[str]:
        return list(self.block.list_antennas(0))

    def set_antenna(self, name: str) -> None:
        self.block.set_antenna(0, name)


DRIVERS: dict[str, type[Uhd] | type[Soapy]] = {"uhd": Uhd, "soapy": Soapy}
