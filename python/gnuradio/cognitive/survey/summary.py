"""A survey's figures, as the object that `--json` prints. Every other report is made from it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from ..core.joining import Key
from .measures import Row, median
from .tally import Tally, summed

Figures = dict[str, Any]


def name_of(key: Key) -> str:
    return f"{key[0]} at {key[1] / 1e6:+g} MHz" if key[1] else key[0]


def _class(rows: Sequence[Row], rate: float, watched: int) -> Figures:
    samples = sum(row.cover.samples for row in rows)
    return {
        "airtime_s": samples / rate,
        "share": samples / watched if watched else None,
        "bursts": sum(row.lengths.total() for row in rows),
        "median_length_s": median((row.lengths for row in rows), rate),
        "median_power_dbfs": median((row.decibel_tenths for row in rows), 10),
    }


def _figures(tallies: Sequence[Tally], rate: float, always: Sequence[str]) -> Figures:
    accounts = summed((tally.accounts for tally in tallies), rate)
    rows: defaultdict[Key, list[Row]] = defaultdict(list, {(label, 0.0): [] for label in always})
    for tally in tallies:
        for key, row in tally.rows.items():
            rows[key].append(row)
    watched = accounts.seen
    classes = {key: _class(rows[key], rate, watched) for key in sorted(rows)}
    busiest = sorted(classes, key=lambda key: -classes[key]["airtime_s"])
    return {
        "seconds": {
            key: None if (samples := getattr(accounts, key)) is None else samples / rate
            for key in ("air", "classified", "idle", "skipped", "lost")
        },
        "busy_share": (accounts.classified or 0) / watched if watched else None,
        "classes": {key[0]: classes[key] for key in busiest if not key[1]},
        "neighbours": {
            name_of(key): {"label": key[0], "offset_hz": key[1], **classes[key]}
            for key in busiest
            if key[1]
        },
        "gaps": accounts.gaps,
        "clipped": accounts.clipped,
    }


def summarise(
    tallies: Sequence[Tally], rate: float, always: Sequence[str], about: Figures
) -> Figures:
    """always: the labels that get a row even with no burst. about: how the survey was made."""
    channels = [
        {"name": tally.place.name, **tally.place._asdict(), "visits": tally.visits}
        | _figures([tally], rate, always)
        for tally in tallies
    ]
    return _figures(tallies, rate, always) | {"channels": channels} | about
