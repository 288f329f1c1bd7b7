"""An opened set of labelled frames: what is known about them, and their samples on demand."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Split:
    """Indexes into a FrameSet, each array ascending."""

    train: NDArray[np.int64]
    validation: NDArray[np.int64]
    test: NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class FrameSet:
    """n frames of `length` samples. Those of one class and SNR stand in their recorded order.

    kind: "radioml", "oracle" or "arrays". classes: (n,), indexes into `labels`. snr_db: (n,), NaN
    where the set has none. sample_rate: in Hz, if the files state it. read: k indexes, in any
    order, to (k, length) at the stored level. own_split: the split that the set came with.
    """

    name: str
    kind: str
    labels: tuple[str, ...]
    length: int
    classes: NDArray[np.int64] = field(repr=False)
    snr_db: NDArray[np.float32] = field(repr=False)
    sample_rate: float | None
    read: Callable[[NDArray[np.integer]], NDArray[np.complex64]] = field(repr=False)
    own_split: Split | None = field(default=None, repr=False)

    def __len__(self) -> int:
        return len(self.classes)
