"""A folder of results, each measured once, so that a stopped study resumes."""

import json
import logging
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ..core.errors import OutputError
from ..data import replacing
from ..synth.units import Rng
from ..train.curriculum import EVALUATION

logger = logging.getLogger(__name__)


class Results:
    def __init__(self, folder: Path, seed: int, options: dict[str, Any]) -> None:
        """options: as JSON holds them. A folder that was begun with others is refused."""
        self.folder, self.seed = folder, seed
        mark, identity = folder / "results/study.json", options | {"seed": seed}
        if not mark.exists() and folder.is_dir() and any(folder.iterdir()):
            raise OutputError(f"{folder} holds other files. Choose a new or empty --output.")
        if (found := self.result("study", lambda _: identity)) != identity:
            raise OutputError(
                f"{folder} holds a study of {found}. Repeat its options, or change --output."
            )

    def result(self, name: str, measure: Callable[[Rng], Any]) -> Any:
        """What `measure` gave, now or in an earlier run, as JSON holds it."""
        path = self.folder / "results" / f"{name}.json"
        if not path.exists():
            logger.info("Measuring %s.", name)
            text = json.dumps(measure(self.rng(name)), indent=1)
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as temporary:
                temporary.write_text(text, "utf-8")
        try:
            return json.loads(path.read_text("utf-8"))
        except ValueError as error:
            raise OutputError(f"{path} is damaged. Delete it, and run again.") from error

    def rng(self, name: str) -> Rng:
        return np.random.default_rng([self.seed, EVALUATION, zlib.crc32(name.encode())])

    def report(self, results: dict[str, Any], parts: list[str]) -> Path:
        """Write results.json, and report.md from its paragraphs."""
        texts = {"results.json": json.dumps(results, indent=1), "report.md": "\n\n".join(parts)}
        for name, text in texts.items():
            with replacing(self.folder / name) as temporary:
                temporary.write_text(text + "\n", "utf-8")
        return self.folder / "report.md"
