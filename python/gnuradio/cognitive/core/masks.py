"""Runs of True in an array."""

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
Places = NDArray[np.intp]


def run_edges(mask: Mask) -> tuple[Places, Places]:
    """Where each run of True starts, and where it has ended."""
    padded = np.zeros(len(mask) + 2, np.bool_)
    padded[1:-1] = mask
    (edges,) = (padded[1:] != padded[:-1]).nonzero()
    return edges[::2], edges[1::2]


def covered(starts: Places, ends: Places, length: int) -> Mask:
    """The inverse of `run_edges`."""
    if not len(starts):
        return np.zeros(length, np.bool_)
    edges = np.concatenate([[0], np.column_stack([starts, ends]).ravel(), [length]])
    return np.repeat(np.arange(len(edges) - 1) % 2 == 1, np.diff(edges))
