"""The frames that RadioLLM learns from: generated ones, and how any set is read and described."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ...data.frames import FrameSet, Split
from ...nets.radiollm.design import Source
from ...synth import link
from ...synth.modulations import MODULATIONS
from ...synth.units import IQ, Rng
from ..curriculum import FRAMES

Indexes = NDArray[np.int64]

GENERATED, LENGTH = "generated", 128
RADIOML_SNRS_DB = tuple(range(-20, 20, 2))

_CLEAN_ENOUGH_DB = 14
_ORACLE_SHARE = 0.05


def generated(
    seed: int, each: int, snrs_db: tuple[int, ...] = (), sps: float | None = None
) -> FrameSet:
    """`each` frames for every modulation and SNR, made on demand. Without SNRs they are clean."""
    levels = np.array(snrs_db or [np.nan], np.float32)
    classes = np.arange(len(MODULATIONS)).repeat(len(levels) * each)
    snr_db = np.tile(levels.repeat(each), len(MODULATIONS))

    def frame(index: int) -> IQ:
        rng = np.random.default_rng([seed, FRAMES, len(snrs_db), index])
        name, path = MODULATIONS[classes[index]], link.draw_link(rng, sps)
        if snrs_db:  # a frame must hold its class
            path = replace(path, snr_db=float(snr_db[index]), burst_symbols=0)
            return link.receive(name, LENGTH, path, rng)[0]
        while not (iq := link.clean_signal(name, LENGTH, path, rng)).any():
            pass  # it fell between two bursts
        return iq

    def read(indexes: NDArray[np.integer]) -> IQ:
        return np.array([frame(int(i)) for i in indexes], np.complex64).reshape(-1, LENGTH)

    return FrameSet(GENERATED, GENERATED, MODULATIONS, LENGTH, classes, snr_db, None, read)


def source(frames: FrameSet) -> Source:
    origin = {
        GENERATED: "simulated single-carrier signals with fading and frequency offset",
        "radioml": "simulated analogue and digital transmissions at many signal-to-noise ratios",
        "oracle": "Wi-Fi packets recorded over the air from radios of one make",
    }.get(frames.kind, "labelled radio signals")
    text = f"The {frames.name[:80]} set holds {origin}, in {len(frames.labels)} classes."
    return Source(text, frames.length)


def at_unit_power(iq: IQ) -> IQ:
    """Each frame by itself, since a frame's level often gives its class away."""
    rms = np.sqrt(np.square(np.abs(iq), dtype=np.float64).mean(1, keepdims=True))
    return np.asarray(iq / np.where(rms > 0, rms, 1), np.complex64)


def read(frames: FrameSet, indexes: Indexes) -> IQ:
    return at_unit_power(frames.read(indexes))


def at_most(indexes: Indexes, count: int, rng: Rng) -> Indexes:
    return np.sort(rng.choice(indexes, min(count, len(indexes)), replace=False))


def for_pretraining(frames: FrameSet, parts: Split, rng: Rng) -> Split:
    """The paper's choice: frames of 14 dB or more where SNRs are known, and 5% of ORACLE."""
    train, validation, test = (
        part[~(frames.snr_db[part] < _CLEAN_ENOUGH_DB)]
        for part in (parts.train, parts.validation, parts.test)
    )
    if frames.kind == "oracle":
        train = at_most(train, max(round(_ORACLE_SHARE * len(train)), 1), rng)
    return Split(train, validation, test)
