"""Verdicts and totals as lines of JSON, for the command and the sink alike."""

from __future__ import annotations

import json
from collections.abc import Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .verdicts import Verdict

_FIRST = (
    "type",
    "sensor",
    "kind",
    "sample_start",
    "sample_count",
    "label",
    "confidence",
    "power_dbfs",
)
_CONFIDENCE, _POWER = 4, 2  # decimals
_DECIMALS = {"confidence": _CONFIDENCE, "power_dbfs": _POWER}
_encode = json.JSONEncoder(allow_nan=False).encode
_quoted = lru_cache(4096)(_encode)


def json_line(fields: Mapping[str, Any]) -> str:
    """One object and a newline. Raises ValueError or TypeError for what JSON cannot hold."""
    line = {key: fields[key] for key in _FIRST if key in fields} | dict(fields)
    for key, decimals in _DECIMALS.items():
        if key in line:
            line[key] = round(line[key], decimals)
    return _encode(line) + "\n"


def verdict_line(v: Verdict, more: Mapping[str, Any]) -> str:
    """The `json_line` of its fields but None and the probabilities, at a quarter of the cost."""
    if v.channel is not None:
        more = {"channel": v.channel, **more}
    if v.bandwidth_hz is not None:
        more = {"bandwidth_hz": v.bandwidth_hz, **more}
    return (
        f'{{"sample_start": {v.sample_start}, "sample_count": {v.sample_count}, '
        f'"label": {_quoted(v.label)}, "confidence": {round(v.confidence, _CONFIDENCE)}, '
        f'"power_dbfs": {round(v.power_dbfs, _POWER)}, '
        f'"continues": {"true" if v.continues else "false"}, "offset_hz": {v.offset_hz}'
        f"{', ' + _encode(more)[1:-1] if more else ''}}}\n"
    )
