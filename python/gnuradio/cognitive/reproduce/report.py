"""The study's results as one Markdown page, with the paper's figures beside ours."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..core.labels import NOISE
from ..core.shipped import DEFAULT_MODEL
from ..synth.field import SETTINGS
from ..train.networks import NETWORKS
from . import plots
from .markdown import grid, table
from .study import LG, Study

# The paper's Tables VI (exact, single, AUC), VIII (without and with RMS) and IX (ms).
_OVERLAPS = {
    "O1-25": (0.558, 0.999, 0.878),
    "O1-50": (0.72, 0.999, 0.954),
    "O2-25": (0.757, 0.944, 0.963),
    "O2-50": (0.66, 0.931, 0.929),
    "all": (0.875, 0.982, 0.98),
}
_LEVELS = {"0": (0.525, 0.928), "10": (0.938, 0.959), "20": (0.939, 0.953), "30": (0.973, 0.976)}
_STAGES = {"published, PyTorch": (0.41, 9.84, 18.98), "published, TensorRT": (0.51, 10.05, 10.91)}

# Its Table VII: precision and recall for ax, b, n and g.
_CLASSES = {
    "O1-25": ((0.72, 0.75), (1, 1), (0.77, 0.62), (0.86, 0.78)),
    "O1-50": ((0.83, 0.86), (1, 0.99), (0.85, 0.83), (0.96, 0.83)),
    "O2-25": ((0.98, 0.97), (0.82, 0.93), (0.91, 0.8), (0.86, 0.92)),
    "O2-50": ((0.97, 0.9), (0.87, 0.96), (0.78, 0.86), (0.74, 0.8)),
}

_LIFTED = {
    "none": "Nothing",
    "fixed_seed": "One scrambler seed (T2)",
    "looped_payload": "Looped payload (T2)",
    "aligned": "Windows aligned to the burst (T2)",
    "no_offset": "No carrier offset (T2)",
    "chip_rate_b": "802.11b left at 11 MS/s (T4)",
    "path_loss": "Path loss in Model B",
}

Results = dict[str, Any]


def _curves(results: Results) -> Iterator[str]:
    yield "## Accuracy against SNR (Fig. 4)"
    yield (
        "Per cent of windows, or of packets for the preamble detector; SNR in dB. "
        "The paper has LG above 98% at -10 dB.\n\n![All channels](snr.png)"
    )
    for protocol, models in results["curves"].items():
        yield f"### {protocol.capitalize()} protocol ([each channel](snr-{protocol}.png))"
        rows = ([name, *plots.mean_curve(curves)] for name, curves in models.items())
        yield table(["Model", *results["snrs_db"]], rows)
    yield "### LG from the paper protocol at -10 dB, tested with one condition lifted"
    yield grid("Lifted", {_LIFTED[name]: row for name, row in results["conditions"].items()})


def _duel(results: Results) -> Iterator[str]:
    yield "## The default model against T-PRIME"
    for receiver, by_snr in results["duel"].items():
        yield f"Field protocol, {receiver} receiver, the same 8192 samples; SNR in dB."
        rows = {name: {snr: row[name] for snr, row in by_snr.items()} for name in by_snr[NOISE]}
        errors = {name: sum(1 - share for share in row.values()) for name, row in rows.items()}
        for name, row in rows.items():
            row["errors, of LG's"] = f"{errors[name] / max(errors[LG], 1e-9):.2f}"
        yield grid("Model", rows)
    yield f"Looks of `{DEFAULT_MODEL}` on steady traffic; SNR in dB."
    yield grid("Look (ms)", results["looks"])


def _overlap_rows(results: Results) -> Iterator[tuple[str, dict[str, Any]]]:
    for protocol, variants in results["overlaps"].items():
        for variant, settings in variants.items():
            yield f"{variant}, {protocol} protocol", settings


def _overlaps(results: Results) -> Iterator[str]:
    def scores(exact: float, single: float, auc: float) -> str:
        return f"{100 * exact:.1f} / {100 * single:.1f} / {auc:.3f}"

    yield "## Overlaps (Tables VI and VII)"
    yield "Exact % / single % / AUC. `all` adds windows with one protocol or none."
    rows = {"published, over the air": {name: scores(*row) for name, row in _OVERLAPS.items()}}
    for name, by in _overlap_rows(results):
        rows[name] = {s: scores(by[s]["exact"], by[s]["single"], by[s]["auc"]) for s in _OVERLAPS}
    yield grid("LG", rows)
    yield "Precision / recall."
    labels = list(results["overlaps"]["field"]["overlap"]["O1-25"]["classes"])
    lines = []
    for setting, published in _CLASSES.items():
        pairs: dict[str, Any] = {"published, over the air": published}
        for name, by in _overlap_rows(results):
            pairs[name] = [(c["precision"], c["recall"]) for c in by[setting]["classes"].values()]
        lines += [
            [setting, name, *(f"{p:.2f} / {r:.2f}" for p, r in row)] for name, row in pairs.items()
        ]
    yield table(["Setting", "LG", *labels], lines)
    yield f"`{DEFAULT_MODEL}`: per cent of time with both named, nothing else, and both placed."
    yield grid("Setting", results["streams"])


def _pipeline(results: Results) -> Iterator[str]:
    yield "## RMS normalisation (Table VIII)"
    rows = ([dbm, *_LEVELS[dbm], *row.values()] for dbm, row in results["levels"].items())
    yield table(
        ["dBm", "Published, without", "Published, with", "Without", "By batch", "By window"], rows
    )
    yield "## Latency (Table IX)"
    yield "For one block of 12,900 samples at 31.25 MS/s. The published rows are from a Jetson TX2."
    lines: list[list[Any]] = [
        [name, *map(str, ms), 0.4128 / max(ms)] for name, ms in _STAGES.items()
    ]
    for name, row in results["latency"].items():
        *stages, examined = row.values()
        lines.append([name, *(f"{ms:.3f}" for ms in stages), float(examined)])
    yield table(
        ["Pipeline", "Receive (ms)", "Process (ms)", "Infer (ms)", "Air examined (%)"], lines
    )
    yield "![Overlaps, normalisation and latency](tables.png)"


def _training(study: Study, results: Results) -> Iterator[str]:
    yield "## Training"
    rows = (
        [
            name,
            f"{p['parameters']:,}",
            f"{p['windows']:,}",
            f"{p['epochs']:.2f}" if "epochs" in p else None,
        ]
        + [p.get("accuracy", {}).get(kind) for kind in ("float32", "int8")]
        for name, p in results["training"].items()
    )
    yield table(
        ["Model", "Parameters", "Windows", "Epochs", "Held out, float32", "Held out, int8"], rows
    )
    if left_out := [name for name in NETWORKS if name not in study.size.steps]:
        yield f"Not trained at this size: {', '.join(left_out)}."
    if results["captures"]:
        yield "## Recorded captures"
        yield "Per cent of labelled time."
        yield grid("Model", results["captures"])


def _bars(results: Results) -> dict[str, dict[str, dict[str, float]]]:
    exact = {"published": {name: 100 * _OVERLAPS[name][0] for name in SETTINGS}}
    for name, by in _overlap_rows(results):
        exact[name] = {setting: 100 * by[setting]["exact"] for setting in SETTINGS}
    levels, latency = results["levels"], results["latency"]
    return {
        "Overlaps exactly right (%)": exact,
        "Right (%), by normalisation": {
            way: {f"{dbm} dBm": 100 * row[way] for dbm, row in levels.items()}
            for way in levels["0"]
        },
        "Latency (ms)": {name: dict(list(row.items())[:3]) for name, row in latency.items()},
    }


def write_report(study: Study, results: Results) -> Path:
    folder = study.folder
    plots.save_means(results["snrs_db"], results["curves"], folder / "snr.png")
    for protocol, models in results["curves"].items():
        plots.save_channels(results["snrs_db"], models, protocol, folder / f"snr-{protocol}.png")
    plots.save_bars(_bars(results), folder / "tables.png")
    warning = " It only shows that each step runs: nothing is trained." * (
        study.size.name == "quick"
    )
    parts = [
        "# T-PRIME, reproduced",
        f"Size `{study.size.name}`, seed {study.seed}.{warning} "
        "Our figures are on generated signals, except under Recorded captures.",
        *_curves(results),
        *_duel(results),
        *_overlaps(results),
        *_pipeline(results),
        *_training(study, results),
    ]
    return study.report(results, parts)
