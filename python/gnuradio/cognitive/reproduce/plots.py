"""The study's pictures."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..data.pictures import save_figure
from .curves import Curves

# Okabe and Ito's colours, one for each family. Tuned settings and first halves are dashed.
_COLOURS = {
    "wifi-stream": "#000000",
    "tprime-lg": "#D55E00",
    "tprime-sm": "#E69F00",
    "cnn1d": "#56B4E9",
    "resnet": "#009E73",
    "amcnet": "#0072B2",
    "mcformer": "#CC79A7",
    "preamble": "#888888",
}


def _draw(axes: Axes, snrs_db: Sequence[int], curves: dict[str, Any], title: str) -> None:
    for name, shares in curves.items():
        family = name.removesuffix("-tuned").removesuffix(", first half")
        style = "o-" if family == name else "s--"
        axes.plot(snrs_db, 100 * np.array(shares), style, color=_COLOURS[family], label=name, ms=3)
    axes.set(title=title, xlabel="SNR (dB)", ylabel="Right (%)", ylim=(-2, 102))
    axes.grid(alpha=0.3)


def mean_curve(curves: Curves) -> list[float]:
    return list(np.mean(list(curves.values()), 0))


def save_means(
    snrs_db: Sequence[int], by_protocol: dict[str, dict[str, Curves]], path: Path
) -> None:
    figure = Figure((12, 4.6), layout="constrained")
    panels = figure.subplots(1, len(by_protocol), sharey=True)
    for axes, (protocol, models) in zip(panels, by_protocol.items(), strict=True):
        means = {name: mean_curve(curves) for name, curves in models.items()}
        _draw(axes, snrs_db, means, f"{protocol.capitalize()} protocol, all channels (generated)")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center")
    save_figure(figure, path)


def save_channels(
    snrs_db: Sequence[int], models: dict[str, Curves], protocol: str, path: Path
) -> None:
    channels = list(next(iter(models.values())))
    rows = -(-len(channels) // 2)
    figure = Figure((12, 3.4 * rows), layout="constrained")
    for index, channel in enumerate(channels, 1):
        axes = figure.add_subplot(rows, 2, index)
        _draw(
            axes, snrs_db, {name: c[channel] for name, c in models.items()}, f"Channel: {channel}"
        )
    figure.suptitle(f"{protocol.capitalize()} protocol (generated)")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center")
    save_figure(figure, path)


def save_bars(panels: dict[str, dict[str, dict[str, float]]], path: Path) -> None:
    """panels: by title, then by series, the value for each group."""
    figure = Figure((5 * len(panels), 4.4), layout="constrained")
    for index, (title, series) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(1, len(panels), index)
        groups, width = list(next(iter(series.values()))), 0.8 / len(series)
        for n, ((name, values), colour) in enumerate(
            zip(series.items(), list(_COLOURS.values())[::-1], strict=False)
        ):
            places = np.arange(len(groups)) + (n + 0.5) * width - 0.4
            axes.bar(places, list(values.values()), width, label=name, color=colour)
        axes.set_xticks(range(len(groups)), groups)
        axes.set_title(title)
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.08), ncols=2, frameon=False)
    save_figure(figure, path)
