"""The part of `evaluate` that scores a model such as `modulation`."""

from __future__ import annotations

import argparse
import json
from typing import TYPE_CHECKING

from . import options, score_folder
from .report import section

if TYPE_CHECKING:
    from ..core.model import Model

_EACH = 10
_PICTURE = "confusion.png"


def run(args: argparse.Namespace, model: Model) -> None:
    from ..train.modulation_scores import score_generated, score_recordings

    options.refuse(args, ("window", "data"), model.contract.name)
    score_folder.prepare(args, [] if args.recordings else [_PICTURE], [model.path])
    if args.recordings:
        result = score_recordings(args.recordings, model, args.use_guesses)
    else:
        result = score_generated(model, args.scenes or _EACH, args.seed)
    if args.output:
        score_folder.save(result, args.output)
        if not args.recordings:
            from .plots import save_confusion

            title = f"{model.contract.name} on generated signals"
            save_confusion(result["confusion"], title, args.output / _PICTURE)
    tables = (section(corner, rows) for corner, rows in result.items() if rows)
    print(json.dumps(result) if args.json else "\n\n".join(tables))
