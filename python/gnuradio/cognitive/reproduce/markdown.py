"""Tables for the studies' reports."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    """Floats are shares, and show as per cent."""

    def cell(value: object) -> str:
        return (
            "-"
            if value is None
            else f"{100 * value:.1f}"
            if isinstance(value, float)
            else str(value)
        )

    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(cell, line)) + " |" for line in lines)


def grid(corner: str, rows: Mapping[str, Mapping[str, Any]]) -> str:
    columns = list(next(iter(rows.values())))
    return table([corner, *columns], ([name, *map(row.get, columns)] for name, row in rows.items()))
