"""Parameter checks whose errors say what is allowed."""

from collections.abc import Collection

import numpy as np


def check_choice(name: str, value: object, allowed: Collection[object]) -> None:
    """Raise ValueError unless value is one of those allowed."""
    if isinstance(allowed, range):
        if isinstance(value, int | np.integer) and int(value) in allowed:
            return
        cure = f"a whole number from {allowed[0]} to {allowed[-1]}"
    else:
        if value in allowed:
            return
        cure = "one of " + ", ".join(map(repr, allowed))
    raise ValueError(f"{name} cannot be {value!r}. Use {cure}.")


def check_between(name: str, value: float, low: float, high: float) -> None:
    """Raise ValueError unless low <= value <= high."""
    if not low <= value <= high:
        raise ValueError(f"{name} cannot be {value!r}. Use a value from {low:g} to {high:g}.")
