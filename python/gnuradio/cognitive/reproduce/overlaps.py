"""Two protocols at once (the paper's Tables VI and VII)."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..core.classify import classify_channels, classify_chunks
from ..core.labels import TPRIME_CLASSES
from ..core.model import Model
from ..core.verdicts import Verdict
from ..core.window_judge import judge_windows
from ..synth import field, paper
from ..synth.channel import SPREAD, draw_response, propagate
from ..synth.field import PAIRS, SETTINGS, Setting
from ..synth.scene import make_scene
from ..synth.units import IQ, SAMPLE_RATE, Rng, amplitude, unit_power
from ..train.field_windows import INDOOR, classes_row
from ..train.overlap_scores import both_named, multi_label_scores
from ..train.window_model import Job
from ..train.window_scores import LOOK
from .study import LG, Study

SNR_DB = 20

_ON_AIR = paper.Conditions(chip_rate_b=False)
_STEADY_SECONDS = 0.005


def variants(study: Study) -> dict[str, Model]:
    study.model("field", LG)
    trunk, (steps, transfer_steps) = study.checkpoint("field", LG), study.size.overlap_steps
    jobs = {
        "overlap": Job(LG, steps=steps, overlap=True),
        "transfer": Job(LG, steps=transfer_steps, overlap=True, transfer=trunk),
    }
    return {name: study.trained(name, job) for name, job in jobs.items()}


def _looped(label: str, snr_db: float, rng: Rng) -> IQ:
    """One of the paper's bursts, sent without end across a few metres."""
    iq, _ = paper.burst(label, int(rng.integers(2)), int(rng.integers(1 << 63)), _ON_AIR)
    iq = np.resize(np.roll(iq, rng.integers(len(iq))), 2 * LOOK)
    faded = propagate(iq[None], draw_response(INDOOR[rng.integers(len(INDOOR))], 1, rng))
    return unit_power(faded[SPREAD:-SPREAD]) * np.float32(amplitude(snr_db))


def _window(protocol: str, pair: tuple[str, str], setting: Setting, rng: Rng) -> IQ:
    if protocol == "field":
        return field.overlap_scene(3 * LOOK, pair, setting, SNR_DB, rng)[0][-LOOK:]
    signals = [_looped(pair[0], SNR_DB, rng), _looped(pair[1], SNR_DB + rng.uniform(-3, 3), rng)]
    offsets_hz = setting.incumbent_hz, setting.interferer_hz
    return field.mix(signals, offsets_hz, setting.sample_rate, rng)[LOOK // 2 :][:LOOK]


def tables(study: Study, protocol: str, rng: Rng) -> dict[str, dict[str, Any]]:
    """By variant and setting. "all" adds windows with one protocol or none."""
    models, pairs = variants(study), PAIRS * study.size.windows
    tests = {
        name: (np.array([_window(protocol, pair, setting, rng) for pair in pairs]), pairs)
        for name, setting in SETTINGS.items()
    }
    singles = [(label,) for label in TPRIME_CLASSES] * study.size.windows
    airs = (field.steady_air(label, SNR_DB) for (label,) in singles)
    tests["single"] = np.array([make_scene(2 * LOOK, air, rng)[0][LOOK:] for air in airs]), singles  # type: ignore[assignment]

    scores: dict[str, dict[str, Any]] = {}
    for variant, model in models.items():
        said: dict[str, tuple[Any, ...]] = {
            name: (judge_windows(model, iq), np.array([classes_row(some) for some in labels]))
            for name, (iq, labels) in tests.items()
        }
        said["all"] = tuple(map(np.concatenate, zip(*said.values(), strict=True)))
        scores[variant] = {name: multi_label_scores(*rows) for name, rows in said.items()}
    return scores


def _verdicts(model: Model, iq: IQ, setting: Setting) -> Iterator[Verdict]:
    """With offsets from the receiver's centre. A wide receiver gets both channels classified."""
    if setting.sample_rate == SAMPLE_RATE:
        yield from classify_chunks([iq], SAMPLE_RATE, model)
        return
    offsets_hz = {1: setting.incumbent_hz, 2: setting.interferer_hz}
    for some in classify_channels([iq], setting.sample_rate, model, offsets_hz):
        yield from (v._replace(offset_hz=v.offset_hz + offsets_hz[v.channel or 0]) for v in some)


def streams(study: Study, rng: Rng) -> dict[str, dict[str, float]]:
    """By setting, the share of time in which the default model names both, and also places both."""
    scores = {}
    for name, setting in SETTINGS.items():
        samples, counts = round(_STEADY_SECONDS * setting.sample_rate), np.zeros(3)
        for pair in PAIRS * -(-study.size.windows // 2):
            iq, bursts = field.overlap_scene(samples, pair, setting, SNR_DB, rng)
            counts += both_named(bursts, list(_verdicts(study.default_model, iq, setting)), samples)
        scores[name] = {"named": counts[0] / counts[2], "placed": counts[1] / counts[2]}
    return scores
