"""Parameter checks whose errors say what is allowed."""

from collections.abc import Collection


def check_choice(name: str, value: object, allowed: Collection[object]) -> None:
    """Raise ValueError unless value is one of those allowed."""
    if value in allowed:
        return
    if isinstance(allowed, range):
        cure = f"a whole number from {allowed[0]} to {allowed[-1]}"
    else:
        cure = "one of " + ", ".join(map(repr, allowed))
    raise ValueError(f"{name} cannot be {value!r}. Use {cure}.")


def check_between(name: str, value: float, low: float, high: float) -> None:
    """Raise ValueError unless low <= value <= high."""
    if not low <= value <= high:
        raise ValueError(f"{name} cannot be {value!r}. Use a value from {low:g} to {high:g}.")
