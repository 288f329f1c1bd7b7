"""What any classifier says of separate windows, in the T-PRIME paper's classes."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from ..core.classify import classify
from ..core.contract import BURSTS
from ..core.labels import TPRIME_CLASSES, merged
from ..core.model import Model
from ..core.window_judge import judge_windows
from ..synth.units import IQ, SAMPLE_RATE
from .correlator import detect

#: The samples that a burst model is given in place of a window, which is what LG sees.
LOOK = 8192

_NEAR = 40  # samples; a preamble found further from a packet's start is not that packet's


def window_of(model: Model) -> int:
    return LOOK if model.contract.kind == BURSTS else model.contract.window


def name_windows(model: Model, iq: IQ) -> NDArray[np.str_]:
    """A label for each of the windows (n, samples).

    A burst model takes each as one look. A window model sees as much of its start as it can.
    """
    if model.contract.kind != BURSTS:
        return np.array(model.contract.labels)[judge_windows(model, iq).argmax(1)]
    look_ms = iq.shape[1] / SAMPLE_RATE * 1e3
    looks = (classify(window, SAMPLE_RATE, model, window_ms=look_ms)[0] for window in iq)
    return np.array([merged(look.label) for look in looks])


def labels_of(classes: NDArray[np.float32]) -> NDArray[np.str_]:
    """One-hot rows as labels."""
    return np.array(TPRIME_CLASSES)[classes.argmax(1)]


def detected(iq: IQ, starts: Iterable[int], label: str, threshold: float, chip_rate: bool) -> int:
    """How many of the packets, all of one label, the preamble detector finds and names."""
    found = [at for at, name in detect(iq, threshold, chip_rate) if merged(name) == label]
    return sum(any(abs(at - start) <= _NEAR for at in found) for start in starts)
