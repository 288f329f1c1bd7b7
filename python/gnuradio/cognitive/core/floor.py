"""What tells white noise from a signal's faintest parts, for the network that finds the floor."""

import numpy as np

from .bands import Floats, Spectrum
from .native import dsp
from .sampling import squared

#: The clues; those at their start that are each the log of a possible floor; and the fewest
#: samples that say enough about their noise.
CLUES, CANDIDATES, SHORTEST = map(int, dsp.FLOOR_SIZES)

_PIECES = 64
_FLAT = 0.7, 1.25  # times the floor
_OF_THE_BAND, _OF_THE_TIME = 0.2, 0.05


def measure_floor(spectrum: Spectrum) -> tuple[float, Floats]:
    """A rough floor, and the clues relative to it. The samples are at about unit power."""
    rough, clues = dsp.measure_floor(spectrum.iq, spectrum.density)
    return rough, clues


def is_in_sight(spectrum: Spectrum, noise: float) -> bool:
    """Whether much of the band, or some of the time, holds just this noise."""

    def flat(powers: Floats) -> float:
        each = len(powers) // _PIECES
        levels = np.einsum("pn->p", powers[: each * _PIECES].reshape(_PIECES, -1)) / (each * noise)
        return np.count_nonzero((levels > _FLAT[0]) & (levels < _FLAT[1])) / _PIECES

    return flat(spectrum.density) > _OF_THE_BAND or flat(squared(spectrum.iq)) > _OF_THE_TIME
