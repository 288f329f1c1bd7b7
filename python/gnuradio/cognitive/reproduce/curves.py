"""Accuracy against SNR on each channel (the paper's Fig. 4), and what decides it."""

from collections.abc import Callable, Iterator
from dataclasses import fields, replace
from functools import partial
from typing import Any

import numpy as np

from ..core.labels import NOISE
from ..core.model import Model
from ..core.shipped import DEFAULT_MODEL
from ..synth.channel import CHANNELS
from ..synth.field import steady_air
from ..synth.paper import PAPER, PAPER_CHANNELS, PROTOCOLS, Conditions
from ..synth.scene import make_scene, noiseless
from ..synth.units import IQ, SAMPLE_RATE, Rng, amplitude, noise
from ..train.curriculum import EVALUATION
from ..train.networks import NETWORKS
from ..train.paper_windows import BurstWindows, faded_burst
from ..train.window_scores import LOOK, detected, labels_of, name_windows, window_of
from .study import LG, Study

#: The share that is right, by channel, at each of the study's SNRs.
Curves = dict[str, list[float]]

#: The preamble detector's thresholds.
DETECTORS = {"preamble": 0.5, "preamble-tuned": 0.3}

DUEL_SNRS_DB = (-10, -5, 0, 5, 10)
LOOKS_MS = (0.05, 0.4, 1.0, 4.0, 20.0)
LOOK_SNRS_DB = (-15, -10, -5)

_LEAD = 20_000  # samples of traffic before a window, so that it may start anywhere in a packet
_TEST_BURSTS = 500


def _paper_set(study: Study, model: Model, conditions: Conditions = PAPER) -> BurstWindows:
    window, bursts = window_of(model), min(_TEST_BURSTS, 4 * study.size.windows)
    return BurstWindows.generated(window, window, study.seed, bursts, conditions, EVALUATION)


def _right(model: Model, iq: IQ, labels: Any) -> float:
    return float(np.mean(name_windows(model, iq) == labels))


def _paper_right(model: Model, bursts: BurstWindows, *test: Any) -> float:
    iq, classes = bursts.test(*test)
    return _right(model, iq, labels_of(classes))


def _paper_curves(study: Study, name: str, first_half: bool, rng: Rng) -> Curves:
    model = study.model("paper", name)
    right, size = partial(_paper_right, model, _paper_set(study, model)), study.size
    return {
        channel: [right(size.windows, channel, snr, rng, first_half) for snr in size.snrs_db]
        for channel in PAPER_CHANNELS
    }


def _field_curves(study: Study, name: str, _: Rng) -> Curves:
    """Every model gets the same windows."""
    model, rng, curves = study.model("field", name), study.rng("field windows"), {}
    labels = np.resize(PROTOCOLS, study.size.windows)
    for channel in CHANNELS:
        airs = (steady_air(label, 0, (channel,)) for label in labels)
        clean = np.array([noiseless(_LEAD + LOOK, air, rng)[0][_LEAD:] for air in airs])
        curves[channel] = [
            _right(model, clean * amplitude(snr) + noise(clean.size, rng).reshape(-1, LOOK), labels)
            for snr in study.size.snrs_db
        ]
    return curves


def _detector_curves(study: Study, protocol: str, threshold: float, rng: Rng) -> Curves:
    """The mean over the protocols of packets named rightly, of those sent."""

    def sent(label: str, channel: str, snr_db: float) -> tuple[IQ, list[int]]:
        if protocol == "paper":
            return faded_burst(label, channel, snr_db, rng)
        iq, bursts = make_scene(
            60_000, replace(steady_air(label, snr_db, (channel,)), whole=True), rng
        )
        return iq, [burst.start for burst in bursts]

    def right(label: str, channel: str, snr_db: float) -> float:
        scenes = [sent(label, channel, snr_db) for _ in range(-(-study.size.windows // 30))]
        found = sum(detected(*scene, label, threshold, protocol == "paper") for scene in scenes)
        return found / sum(len(starts) for _, starts in scenes)

    return {
        channel: [
            float(np.mean([right(label, channel, snr) for label in PROTOCOLS]))
            for snr in study.size.snrs_db
        ]
        for channel in (PAPER_CHANNELS if protocol == "paper" else CHANNELS)
    }


def _measures(study: Study, protocol: str) -> Iterator[tuple[str, Callable[[Rng], Curves]]]:
    for name in (DEFAULT_MODEL, *study.size.steps):
        if protocol == "field":
            yield name, partial(_field_curves, study, name)
            continue
        yield name, partial(_paper_curves, study, name, False)
        if name in NETWORKS and NETWORKS[name].is_tprime:
            yield f"{name}, first half", partial(_paper_curves, study, name, True)
    for name, threshold in DETECTORS.items():
        yield name, partial(_detector_curves, study, protocol, threshold)


def snr_curves(study: Study, protocol: str) -> dict[str, Curves]:
    return {
        name: study.result(f"{protocol}/{name}", measure)
        for name, measure in _measures(study, protocol)
    }


def conditions(study: Study, rng: Rng) -> dict[str, dict[str, float]]:
    """LG from the paper protocol at -10 dB, with one of that protocol's conditions lifted."""
    model, count = study.model("paper", LG), 4 * study.size.windows
    cases = {"none": PAPER} | {f.name: Conditions(**{f.name: False}) for f in fields(Conditions)}
    scores = {}
    for name, case in cases.items():
        right = partial(_paper_right, model, _paper_set(study, model, case), count)
        scores[name] = {
            part: float(np.mean([right(channel, -10, rng, half) for channel in PAPER_CHANNELS]))
            for part, half in (("whole", False), ("first half", True))
        }
    return scores


def _steady(labels: Any, samples: int, snr_db: float, plain: bool, rng: Rng) -> Iterator[IQ]:
    for label in labels:
        lead = int(rng.integers(_LEAD))
        yield make_scene(lead + samples, steady_air(label, snr_db, plain=plain), rng)[0][lead:]


def duel(study: Study, rng: Rng) -> dict[str, dict[str, dict[str, float]]]:
    """By receiver, SNR and model, the share that is right of the same windows from all channels."""
    models = {name: study.model("field", name) for name in ("tprime-sm", LG, DEFAULT_MODEL)}

    def right(labels: Any, snr_db: float, plain: bool) -> dict[str, float]:
        iq = np.array(list(_steady(labels, LOOK, snr_db, plain, rng)))
        return {name: _right(model, iq, labels) for name, model in models.items()}

    scores = {}
    for receiver, share in (("plain", 16), ("impaired", 4)):
        labels, plain = np.resize(PROTOCOLS, share * study.size.windows), receiver == "plain"
        scores[receiver] = {str(snr): right(labels, snr, plain) for snr in DUEL_SNRS_DB}
        scores[receiver][NOISE] = right(np.full(len(labels), NOISE), 0, plain)
    return scores


def looks(study: Study, rng: Rng) -> dict[str, dict[str, float]]:
    """By length in ms and SNR, the share of the default model's looks that is right."""

    def right(labels: Any, ms: float, snr_db: float) -> float:
        scenes = _steady(labels, round(ms * 1e-3 * SAMPLE_RATE), snr_db, True, rng)
        said = [name_windows(study.default_model, iq[None])[0] for iq in scenes]
        return float(np.mean(np.array(said) == labels))

    scores = {}
    for ms in LOOKS_MS:
        count = study.size.windows * (1 if ms > 4 else 4)
        scores[f"{ms:g}"] = {
            str(snr): right(
                np.resize(PROTOCOLS, count * (4 if (ms, snr) == (4, -10) else 1)), ms, snr
            )
            for snr in LOOK_SNRS_DB
        } | {NOISE: right(np.full(count, NOISE), ms, 0)}
    return scores
