"""Wi-Fi's 20 MHz channels, and one verdict for a burst that several of them hear."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from operator import attrgetter

from .burst_judge import PIECE_SECONDS
from .errors import RecordingError
from .labels import UNKNOWN, merged
from .verdicts import Verdict

ALL = "all"

_BANDS = (
    {n: 2407e6 + 5e6 * n for n in range(1, 14)} | {14: 2484e6},
    {n: 5000e6 + 5e6 * n for n in (*range(36, 65, 4), *range(100, 145, 4), *range(149, 178, 4))},
    {n: 5950e6 + 5e6 * n for n in range(1, 234, 4)},
)
_WIDTH_HZ = 20e6
_SKIRT_HZ = 25e6  # a strong signal's skirt reaches channels this far off
_ECHO_DB = 15  # skirts and mirror images are at least this far under their signal
_start = attrgetter("sample_start")


def channel_offsets(channel: int | str, centre_hz: float, reach_hz: float) -> dict[int, float]:
    """The offset from centre_hz of one channel, or of ALL that lie within reach_hz of it.

    The 2.4 and 6 GHz bands share numbers, so the band is the one nearest to centre_hz.
    """
    band = min(_BANDS, key=lambda band: min(abs(hz - centre_hz) for hz in band.values()))
    fitting = {n: hz - centre_hz for n, hz in band.items() if abs(hz - centre_hz) <= reach_hz + 1}
    if channel == ALL and fitting:
        return fitting
    if channel in fitting:
        return {int(channel): fitting[int(channel)]}
    where = f"the samples around {centre_hz / 1e6:g} MHz"
    if not fitting:
        raise RecordingError(
            f"No Wi-Fi channel fits in {where}. Check the frequency and rate, or give an offset."
        )
    raise RecordingError(
        f"Channel {channel} does not fit in {where}. Choose from {', '.join(map(str, fitting))}."
    )


def _end(verdict: Verdict) -> int:
    return verdict.sample_start + verdict.sample_count


def _rank(verdict: Verdict) -> tuple[bool, bool, float, int | None]:
    return verdict.label != UNKNOWN, not verdict.offset_hz, verdict.power_dbfs, verdict.channel


class EchoFilter:
    """Takes the verdicts of several channels, and gives each burst once, in order of start."""

    def __init__(self, offsets_hz: dict[int, float], sample_rate: float) -> None:
        self._offsets_hz = offsets_hz
        self._longest = round(1.01 * PIECE_SECONDS * sample_rate)  # a span and the time to close it
        self._slack = 20e-6 * sample_rate
        self._held: list[Verdict] = []
        self._passed = 0  # how many of those are decided, and stay only as witnesses

    def push(self, verdicts: Iterable[Verdict], reached: int | None) -> list[Verdict]:
        """reached: the sample up to which every channel is judged, or None at the end."""
        held = self._held
        held += filter(self._is_nearest, verdicts)
        held[self._passed :] = sorted(
            held[self._passed :], key=attrgetter("sample_start", "channel")
        )
        ripe = len(held)
        if reached is not None:
            ripe = bisect_left(held, reached - 2 * self._longest, self._passed, key=_start)
        out, active = [], held[: self._passed]
        added = self._passed
        for verdict in held[self._passed : ripe]:
            stop = bisect_right(held, verdict.sample_start + verdict.sample_count // 4, key=_start)
            active = [v for v in active if _end(v) > verdict.sample_start] + held[added:stop]
            added = max(added, stop)
            if not any(self._echoes(verdict, other) for other in active):
                out.append(verdict)
        now = held[ripe - 1].sample_start if ripe else 0
        witnesses = [v for v in held[:ripe] if _end(v) > now]
        self._held, self._passed = witnesses + held[ripe:], len(witnesses)
        return out

    def _centre_hz(self, verdict: Verdict) -> float:
        return self._offsets_hz[verdict.channel or 0] + verdict.offset_hz

    def _is_nearest(self, verdict: Verdict) -> bool:
        """A neighbour's burst is left to the channel that hears it best."""
        if not verdict.offset_hz:
            return True
        centre_hz = self._centre_hz(verdict)
        nearest = min(self._offsets_hz, key=lambda n: abs(self._offsets_hz[n] - centre_hz))
        return nearest == verdict.channel

    def _echoes(self, verdict: Verdict, other: Verdict) -> bool:
        if other.channel == verdict.channel or _rank(other) <= _rank(verdict):
            return False
        shared = min(_end(verdict), _end(other)) - max(verdict.sample_start, other.sample_start)
        if shared < 0.75 * verdict.sample_count:
            return False
        apart_hz = abs(self._centre_hz(verdict) - self._centre_hz(other))
        same_span = shared >= 0.9 * other.sample_count - self._slack
        faint = verdict.power_dbfs < other.power_dbfs - _ECHO_DB
        if faint and same_span:
            return True
        if verdict.label == UNKNOWN:
            return apart_hz < _WIDTH_HZ or (faint and apart_hz <= _SKIRT_HZ)
        alike = merged(verdict.label) == merged(other.label)
        return apart_hz < _WIDTH_HZ and (faint or (alike and same_span))
