"""The folder in which `evaluate` saves its scores and pictures."""

import argparse
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..data import check_output, replacing

SCORES = "scores.json"


def prepare(args: argparse.Namespace, pictures: Iterable[str], models: Iterable[Path]) -> None:
    """Before the work, so that a file in the way shows at once."""
    if args.output:
        args.output.mkdir(parents=True, exist_ok=True)
        inputs = [*models, *args.recordings]
        for name in (SCORES, *pictures):
            check_output(args.output / name, args.force, inputs)


def save(result: dict[str, Any], folder: Path) -> None:
    with replacing(folder / SCORES) as temporary:
        temporary.write_text(json.dumps(result, indent=1), "utf-8")
