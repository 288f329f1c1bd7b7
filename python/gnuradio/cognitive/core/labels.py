"""The names that verdicts and annotations carry."""

from collections.abc import Iterable

WIFI = ("802.11b", "802.11g", "802.11n", "802.11ac", "802.11ax")
UNKNOWN = "unknown"
CLASSES = (*WIFI, UNKNOWN)

#: Without their preamble, 802.11n and 802.11ac look alike.
N_OR_AC = "802.11n/ac"

#: Said of a window or a look that holds no signal.
NOISE = "noise"

#: The T-PRIME paper's classes, in its order. Its simulations leave out the last.
TPRIME_CLASSES = ("802.11ax", "802.11b", N_OR_AC, "802.11g", NOISE)


def merged(label: str) -> str:
    """The label with 802.11n and 802.11ac as one class."""
    return N_OR_AC if label in ("802.11n", "802.11ac") else label


def spelt_as(labels: Iterable[str], label: str) -> str:
    """The spelling among `labels`, or their n/ac, for a label typed in any case; or else itself."""
    known = {each.casefold(): each for each in (*labels, NOISE)}
    return known.get(label.casefold()) or known.get(merged(label.casefold()), label)


def split_labels(labels: str | Iterable[str]) -> frozenset[str]:
    """From a list, or from one string with commas."""
    names = labels.split(",") if isinstance(labels, str) else list(labels)
    if not all(isinstance(name, str) for name in names):
        raise ValueError(f"labels must be text, such as '802.11g, 802.11n', not {labels!r}.")
    return frozenset(name.strip() for name in names) - {""}
