"""Spare the page faults of arrays that are made and freed for every window."""

import numpy as np


def keep_freed_memory() -> None:
    """glibc hands free memory back once it has twice the largest block yet freed; see mallopt(3).

    A window's arrays together pass that, which costs a fifth of the time. This block is never
    touched, and leaves any limit that the program has set as it is.
    """
    np.empty(1 << 23, np.uint8)
