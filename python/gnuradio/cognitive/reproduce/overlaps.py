"""Two protocols at once (the paper's Tables VI and VII)."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..core.classify import classify_channels, classify_chunks
from ..core.labels import TPRIME_CLASSES
from ..core.model import Model
from ..core.verdicts import Verdict
from ..core.window_judge import judge_windows
from ..synth import field
from ..synth.field import PAIRS, SETTINGS, Setting
from ..synth.scene import make_scene
from ..synth.units import IQ, SAMPLE_RATE, Rng
from ..train.field_windows import classes_row
from ..train.overlap_scores import both_named, multi_label_scores
from ..train.window_model import Job
from ..train.window_scores import LOOK
from .study import LG, Study

SNR_DB = 20

_STEADY_SECONDS = 0.005


def variants(study: Study, protocol: str) -> dict[str, Model]:
    study.model("field", LG)
    trunk, (steps, transfer_steps) = (
        study.checkpoint("field", LG),
        study.size.overlap_steps[protocol],
    )
    jobs = {
        "overlap": Job(LG, steps=steps, protocol=protocol, overlap=True),
        "transfer": Job(LG, steps=transfer_steps, protocol=protocol, overlap=True, transfer=trunk),
    }
    return {name: study.trained(name, job) for name, job in jobs.items()}


def _window(protocol: str, labels: Sequence[str], setting: Setting, rng: Rng) -> IQ:
    if protocol == "paper":
        return field.looped_scene(LOOK, labels, setting, SNR_DB, rng)
    if len(labels) == 1:
        return make_scene(2 * LOOK, field.steady_air(labels[0], SNR_DB), rng)[0][LOOK:]
    return field.overlap_scene(3 * LOOK, (labels[0], labels[1]), setting, SNR_DB, rng)[0][-LOOK:]


def tables(study: Study, protocol: str, rng: Rng) -> dict[str, dict[str, Any]]:
    """By variant and setting. "all" adds windows with one protocol or none."""
    cases: dict[str, tuple[Sequence[Sequence[str]], Setting]] = {
        name: (PAIRS * study.size.windows, setting) for name, setting in SETTINGS.items()
    }
    cases["single"] = [(label,) for label in TPRIME_CLASSES] * study.size.windows, SETTINGS["O1-25"]
    models, tests = variants(study, protocol), {}
    for name, (labels, setting) in cases.items():
        tests[name] = np.array([_window(protocol, some, setting, rng) for some in labels]), labels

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
    """By setting, the share of time in which the default model does as `both_named` says."""
    scores = {}
    for name, setting in SETTINGS.items():
        samples, counts = round(_STEADY_SECONDS * setting.sample_rate), np.zeros(4)
        for pair in PAIRS * -(-study.size.windows // 2):
            iq, bursts = field.overlap_scene(samples, pair, setting, SNR_DB, rng)
            counts += both_named(bursts, list(_verdicts(study.default_model, iq, setting)), samples)
        scores[name] = dict(zip(("named", "exact", "placed"), counts[:3] / counts[3], strict=True))
    return scores
