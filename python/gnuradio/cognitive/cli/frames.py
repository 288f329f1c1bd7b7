"""What the commands that take sets of labelled frames share."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .report import section

if TYPE_CHECKING:
    from ..data.frames import FrameSet

LAYOUT = ("data_key", "label_key", "axes")


def add_layout(parser: Any) -> None:
    add = parser.add_argument
    add("--data-key", metavar="NAME", help="of the frames, in a file of several arrays")
    add("--label-key", metavar="NAME", help="of their labels")
    add("--axes", metavar="ORDER", help="n frames, c I and Q, t time; such as nct")


def open_set(path: Path, args: argparse.Namespace) -> FrameSet:
    from ..data.frames import open_frames

    return open_frames(path, **{key: getattr(args, key) for key in LAYOUT})


def scores_text(scores: dict[str, Any]) -> str:
    parts = [
        f"Overall accuracy {scores['accuracy']:.2%} and kappa {scores['kappa']:.4f}, "
        f"on {scores['frames']} test frames."
    ]
    if "paper_mode_accuracy" in scores:
        parts[0] += f" Before export mode: {scores['paper_mode_accuracy']:.2%}."
    if scores["snr_db"]:
        parts.append(section("SNR (dB)", {k: {"right": v} for k, v in scores["snr_db"].items()}))
    return "\n\n".join([*parts, section("label \\ verdict", scores["confusion"])])
