"""The study's picture of one data set."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ...data.pictures import plain_text, save_figure

_COLOURS = ("#D55E00", "#0072B2", "#009E73")


@plain_text
def save_curves(curves: dict[str, dict[int, list[Any]]], title: str, path: Path) -> None:
    """curves: by network and shots, a score for each seed."""
    figure = Figure((10, 3.8), layout="constrained")
    by_shots, by_snr = figure.subplots(1, 2, sharey=True)
    for (name, curve), colour in zip(curves.items(), _COLOURS, strict=True):
        style: dict[str, Any] = {"marker": "o", "ms": 4, "color": colour, "label": name}
        means = [100 * np.mean([run["accuracy"] for run in runs]) for runs in curve.values()]
        by_shots.semilogx(list(curve), means, **style)
        runs = curve[max(curve)]
        levels = list(runs[0]["snr_db"])
        means = [100 * np.mean([run["snr_db"][level] for run in runs]) for level in levels]
        by_snr.plot(list(map(float, levels)), means, **style)
    by_shots.set_xticks(list(curve), list(map(str, curve)))
    by_shots.set(xlabel="Examples of each class and SNR", ylabel="Right (%)", ylim=(0, 100))
    by_snr.set(xlabel=f"SNR as labelled (dB), with {max(curve)} examples")
    for axes in (by_shots, by_snr):
        axes.grid(alpha=0.3)
    by_shots.legend(loc="upper left")
    figure.suptitle(title)
    save_figure(figure, path)
