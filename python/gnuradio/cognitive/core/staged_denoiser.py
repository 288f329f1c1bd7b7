"""How `denoise-stream` cleans one window. docs/cards/denoise-stream.md describes the steps.

It finds the noise floor, rebuilds the strongest signal from its symbols where that beats filtering,
and then keeps whatever else stands above the floor.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

from .bands import Floats, Spectrum, find_band
from .clock import find_clock
from .contract import FLOOR, GAINS, SYMBOLS
from .floor import SHORTEST, is_in_sight, measure_floor
from .frontend import IQ
from .symbols import Symbols
from .tilings import TILINGS, whole_rows

#: Runs the network of this name on these inputs.
Stage = Callable[..., Sequence[Floats]]

#: The share of what is removed that is put back. What lies under the noise then survives, scaled.
LEFT = 0.03

#: Between these SNRs it does less and less. A floor so low may well be the signal's own splatter.
CLEAN_DB = 28.0, 34.0

# Above this SNR, a floor that is nowhere in sight may be the skirts of a wide signal. It is then
# trusted only if rebuilding the signal removes this share of it.
_DOUBTFUL_DB, _PROOF = 7.0, 0.55

_FEWEST_SYMBOLS = 40
_WIDEST = 0.8
_CLEANEST = 2500.0  # a symbol's energy over the noise density
_WORTH = -0.3  # the log of the foreseen error over a Wiener filter's


def find_noise(spectrum: Spectrum, stage: Stage) -> float:
    rough, clues = measure_floor(spectrum)
    return rough * float(np.exp(stage(FLOOR, clues[None])[0][0]))


def rebuild(spectrum: Spectrum, noise: float, stage: Stage) -> IQ | None:
    """The strongest signal from its symbols, unless a filter would do as well."""
    band = find_band(spectrum, noise)
    if not band or band.width > _WIDEST or band.power > _CLEANEST * noise * band.width:
        return None
    if band.width * len(spectrum.iq) < _FEWEST_SYMBOLS:
        return None
    symbols = Symbols(spectrum.iq, band, find_clock(spectrum, band, noise), noise)
    tokens, foreseen = stage(SYMBOLS, symbols.tokens, symbols.facts)
    if (foreseen - _WORTH) @ symbols.levels**2 > 0:
        return None
    return symbols.restore(tokens)


def correction(iq: IQ, noise: float, stage: Stage) -> IQ:
    """What to add, so that only what stands above the floor is left."""
    padded = whole_rows(iq)
    spectra = [tiling.analyse(padded) for tiling in TILINGS]
    means = [
        tiling.describe(each, noise)[None] for tiling, each in zip(TILINGS, spectra, strict=True)
    ]
    *gains, blend = (part[0] for part in stage(GAINS, *means))
    out: IQ = np.negative(padded.view(np.float32)).view(np.complex64)
    for tiling, each, gain, shares in zip(TILINGS, spectra, gains, blend, strict=True):
        tiling.synthesise(each, gain, shares, out)
    return out[: len(iq)]


def clean_window(iq: IQ, stage: Stage) -> IQ:
    """iq: of any length, at unit power or silent."""
    if len(iq) < SHORTEST:
        return iq
    spectrum = Spectrum(iq)
    noise = find_noise(spectrum, stage)
    snr_db = -10 * math.log10(noise + 1e-30)
    noisy = (CLEAN_DB[1] - snr_db) / (CLEAN_DB[1] - CLEAN_DB[0])
    if noisy <= 0:
        return iq
    rebuilt = rebuild(spectrum, noise, stage)
    doubtful = snr_db > _DOUBTFUL_DB and not is_in_sight(spectrum, noise)
    if doubtful and rebuilt is None:
        return iq
    out = correction(iq if rebuilt is None else iq - rebuilt, noise, stage)
    pairs = out.view(np.float32)  # in place and as reals, which is several times faster
    if doubtful and pairs @ pairs < _PROOF * noise * len(iq):
        return iq
    pairs *= (1 - LEFT) * min(noisy, 1)
    pairs += iq.view(np.float32)
    return out
