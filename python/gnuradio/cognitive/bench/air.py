"""The generated signals that are timed. Each is made once, and must not be changed."""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

from ..core.labels import UNKNOWN
from ..data import Annotation, write_sigmf
from ..synth import link
from ..synth.modulations import CONSTELLATIONS, MODULATIONS, modulate
from ..synth.scene import Air, make_scene
from ..synth.units import IQ, SAMPLE_RATE, noise, phasor, unit_power

AIRT_RATE = 31.25e6
VARIED = 4_000_000  # samples of Wi-Fi before it repeats

_BUSY_SCENE, _LIGHT_SCENE = 200_000, 1_000_000


@cache
def busy_air(seed: int, samples: int = VARIED) -> IQ:
    """Packets back to back, at a level that 16 bits hold."""
    rng, air = np.random.default_rng(seed), Air(packed=True, whole=False)
    scenes = [make_scene(_BUSY_SCENE, air, rng)[0] for _ in range(0, samples, _BUSY_SCENE)]
    return np.concatenate([unit_power(scene) for scene in scenes])[:samples] * np.float32(0.05)


@cache
def light_air(seed: int, samples: int = VARIED) -> IQ:
    """Exchanges with their backoff, for 9 to 11% of the time, over impaired receivers' noise."""
    rng, scenes = np.random.default_rng(seed), list[IQ]()
    length = min(_LIGHT_SCENE, max(samples, 100_000))
    while len(scenes) * length < samples:
        iq, bursts = make_scene(length, Air(mean_gap=70_000), rng)
        if 0.09 <= sum(burst.count for burst in bursts) / length <= 0.11:
            scenes.append(iq)
    return np.concatenate(scenes)[:samples]


@cache
def idle_air(seed: int, samples: int = VARIED) -> IQ:
    """Impaired receivers' noise."""
    rng, length = np.random.default_rng(seed), min(_LIGHT_SCENE, samples)
    scenes = [make_scene(length, Air(labels=()), rng)[0] for _ in range(0, samples, length)]
    return np.concatenate(scenes)[:samples]


def modulated(seed: int, samples: int, sps: float = link.Link.sps, on: float = 1) -> IQ:
    """Each modulation in turn, at 15 dB. on: the share of the time, in bursts of 1000 symbols."""
    rng, times = np.random.default_rng(seed), np.arange(samples // len(MODULATIONS))
    keyed = times % (1000 * sps / on) < 1000 * sps
    signals = [
        modulate(name, len(times), sps, rng) * phasor(times * rng.uniform(-0.1, 0.1)) * keyed
        for name in MODULATIONS
    ]
    iq = np.concatenate(signals)
    return iq + noise(len(iq), rng) * np.float32(10 ** (-15 / 20))


def digital(seed: int, samples: int, sps: float = link.Link.sps) -> IQ:
    """Each digital modulation in turn, at 10 dB."""
    rng, names = np.random.default_rng(seed), (*CONSTELLATIONS, "GFSK")
    path = link.Link(sps, offset=0.03)
    return np.concatenate([link.receive(n, samples // len(names), path, rng)[0] for n in names])


def looped(iq: IQ, samples: int) -> Iterator[IQ]:
    return (iq[: samples - at] for at in range(0, samples, len(iq)))


def settled(path: Path) -> Path:
    """Once it is on the disk, whose work would otherwise be timed with ours."""
    with path.open("rb") as file:
        os.fsync(file)
    return path


def sigmf_file(
    stem: Path, iq: IQ, samples: int, rate: float = SAMPLE_RATE, datatype: str = "ci16"
) -> Path:
    """iq, repeated to this length."""
    chunks = ((chunk, ()) for chunk in looped(iq, samples))
    data, metadata = write_sigmf(stem, chunks, rate, "", datatype, force=True)
    settled(data)
    return metadata


def labelled_file(stem: Path, seed: int, samples: int, label: str | None = None) -> Path:
    """Ordinary traffic with an annotation for each burst. label: in place of each one's own."""
    air = Air(labels=(UNKNOWN,)) if label else Air()
    iq, bursts = make_scene(min(samples, _LIGHT_SCENE), air, np.random.default_rng(seed))
    notes = [Annotation(burst.start, burst.count, label or burst.label) for burst in bursts]
    chunks = (
        (chunk, [note for note in notes if note.start + note.count <= len(chunk)])
        for chunk in looped(iq, samples)
    )
    data, metadata = write_sigmf(stem, chunks, SAMPLE_RATE, "", "ci16")
    settled(data)
    return metadata


def raw_file(stem: Path, iq: IQ) -> Path:
    iq.tofile(path := Path(f"{stem}.cf32"))
    return settled(path)
