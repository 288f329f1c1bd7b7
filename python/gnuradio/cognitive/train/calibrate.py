"""Choose a trained network's temperature and thresholds, on scenes that it never learnt from."""

from dataclasses import replace
from functools import cache

import numpy as np
import torch
from scipy.optimize import minimize_scalar

from ..core.burst_judge import BurstJudge
from ..core.classify import model_windows
from ..core.contract import Thresholds
from ..core.labels import CLASSES, WIFI
from ..core.model import Model
from ..core.native import dsp
from ..nets.wifi_stream import WifiStream
from ..synth.scene import make_scene
from .curriculum import CALIBRATION, FAINTEST_DB, draw_air
from .examples import make_shard
from .loss import class_loss
from .scoring import Score, score

_SCENE_WINDOWS = 12
_TRIALS = {
    "start": (0.15, 0.2, 0.3, 0.4, 0.5),
    "busy": (0.4, 0.5, 0.6),
    "gap_slots": (2.0, 4.0, 8.0, 16.0),
    "mean_busy": (0.75, 0.8, 0.85, 0.9),
    "preamble": (0.2, 0.35, 0.5, 0.65),
    "named": (0.9, 0.95),  # never lower: real air holds stranger signals than ours
    "neighbour_start": (0.2, 0.3, 0.5, 0.7),
    "neighbour_mean_busy": (0.75, 0.8, 0.85, 0.9),
}


def typical_features(seed: int, windows: int, window: int) -> torch.Tensor:
    """(windows, features, tokens)"""
    features, _ = make_shard(seed, 1, windows, window, CALIBRATION)
    return torch.from_numpy(features).float().transpose(1, 2).contiguous()


def fit_temperature(net: WifiStream, seed: int, windows: int, window: int) -> float:
    """The divisor of the class logits that makes their probabilities most truthful."""
    features, targets = (
        torch.from_numpy(a).float() for a in make_shard(seed, 0, windows, window, CALIBRATION)
    )
    with torch.no_grad():
        logits = net(features.transpose(1, 2)).transpose(1, 2)[..., : len(CLASSES)]
    best = minimize_scalar(
        lambda temperature: class_loss(
            logits / temperature, targets[:, :, 0, :1], targets[:, :, 0, 2:3]
        ).item(),
        bounds=(0.5, 3),
        options={"xatol": 0.005},
    )
    return round(float(best.x), 3)


def _merit(total: Score, idle_share: float) -> float:
    """Bursts named rightly, less false ones, less other signals' airtime called Wi-Fi.

    idle_share: the share of empty scenes that got any verdict, even `unknown`.
    """
    false = total.false_bursts / max(total.named_verdicts, 1)
    mistaken = total.other_samples_named / max(total.other_samples, 1)
    return (
        float(np.nan_to_num(total.mean_accuracy(WIFI))) - 0.5 * false - 0.2 * idle_share - mistaken
    )


def fit_thresholds(model: Model, seed: int, scenes: int) -> Thresholds:
    """Tries a few values of each threshold in turn, twice over."""
    contract = model.contract
    samples = contract.window + (_SCENE_WINDOWS - 1) * contract.hop
    rng = np.random.default_rng([seed, CALIBRATION, 1])
    cases = []
    for _ in range(scenes):
        air = draw_air(rng)
        if air.snr_db[0] < FAINTEST_DB:
            continue
        overlap = tuple(replace(network, whole=True) for network in air.overlap)
        iq, bursts = make_scene(samples, replace(air, whole=True, overlap=overlap), rng)
        (batch,) = model_windows([iq], contract.stated_rate, contract, _SCENE_WINDOWS)
        energies = dsp.slot_energies(batch.iq, batch.gains, contract.slot)
        cases.append((bursts, model.run(batch.iq), energies))

    @cache  # each round tries the leader again, and the second pass repeats most of the first
    def merit(trial: Thresholds) -> float:
        total, judge, idle = Score(), BurstJudge(model, trial), []
        for bursts, outputs, energies in cases:
            judge.restart(0)
            verdicts = judge.join(outputs, energies, contract.window)
            total += score(bursts, verdicts, CLASSES)
            if not bursts:
                idle.append(bool(verdicts))
        return _merit(total, sum(idle) / max(len(idle), 1))

    best = contract.thresholds
    for name, values in 2 * list(_TRIALS.items()):
        trials = [replace(best, **{name: value}) for value in values]  # type: ignore[arg-type]
        best = max([best, *trials], key=merit)
    return best
