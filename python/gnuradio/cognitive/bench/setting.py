"""What the sections of one run share: sizes, models, a folder, and what this machine lacks."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

from ..core.errors import InstallError
from ..core.model import Model
from ..core.shipped import RADIOLLM, built_path

FULL_SECONDS = 10.0

GNU_RADIO, TWO_CORES, HDF5 = "GNU Radio", "two cores", "h5py"
TRAIN, LANGUAGE = "`pip install '.[train]'`", "`pip install '.[radiollm]'`"
BUILT = f"`gr-cognitive models build {RADIOLLM}`"

_PACKAGES = {
    TRAIN: ("torch", "onnx", "safetensors"),
    LANGUAGE: ("torch", "transformers", "peft"),
    HDF5: ("h5py",),
}


def _has_gnu_radio() -> bool:
    try:
        from ..blocks import native  # noqa: F401
    except InstallError:
        return False
    return True


@dataclass
class Bench:
    """seconds: of Wi-Fi in the longest file. chosen: a model that stands in for a section's own."""

    folder: Path
    seconds: float = FULL_SECONDS
    seed: int = 0
    provider: str = "cpu"
    chosen: dict[str, str] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)
    cores: list[int] = field(default_factory=lambda: sorted(os.sched_getaffinity(0)))

    def length(self, full: float, least: int = 20_000) -> int:
        """Of a stream: `full` by default, and in proportion to `seconds`."""
        return max(round(full * self.seconds / FULL_SECONDS), least)

    def size(self, full: float, least: int = 20_000) -> int:
        """Of what is held in memory: as `length`, but never more than `full`."""
        return min(self.length(full, least), round(full))

    def model(self, shipped: str, threads: int = 1) -> Model:
        return Model(self.chosen.get(shipped, shipped), threads, provider=self.provider)

    def has(self, need: str, rows: str) -> bool:
        """Whether these rows can be timed. If not, `left_out` says so."""
        if need == GNU_RADIO:
            found = _has_gnu_radio()
        elif need == TWO_CORES:
            found = len(self.cores) > 1
        elif need == BUILT:
            found = built_path(RADIOLLM).is_file()
        else:
            found = all(map(find_spec, _PACKAGES[need]))
        if not found:
            self.left_out.append(f"Left out for want of {need}: {rows}.")
        return found

    @contextmanager
    def pinned(self, count: int) -> Iterator[None]:
        """Holds this thread, and the threads and processes that it starts, to so many cores."""
        before = os.sched_getaffinity(0)
        os.sched_setaffinity(0, self.cores[-count:])
        try:
            yield
        finally:
            os.sched_setaffinity(0, before)
