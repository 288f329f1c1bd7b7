"""A labelled SigMF pair that grows, and is valid whenever its writer dies."""

import json
import os
from contextlib import ExitStack, suppress
from io import FileIO
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sigmf import keys

from ..core.errors import OutputError
from .datatypes import Datatype
from .outputs import check_output, replacing
from .sigmf_limits import MAX_CAPTURES
from .sigmf_stretches import Mark
from .sigmf_writer import new_globals, sigmf_paths


def new_paths(path: str | Path) -> tuple[Path, Path]:
    """As `sigmf_paths`, if both can be made and neither exists."""
    for each in (paths := sigmf_paths(path)):
        if os.path.lexists(each):
            raise OutputError(f"{each} already exists, and is never replaced. Choose another name.")
        check_output(each, force=False)
    return paths


_MOST_HELD = 1 << 20  # samples


class Appender:
    """The files appear with the first samples. Each stretch gets a capture and an annotation.

    A capture is saved before its samples, and its annotation after the first of them. The last
    annotation has no count until `close`, which SigMF reads as "to the capture's end".
    """

    def __init__(
        self, path: str | Path, stored: Datatype, rate: float, label: str, fields: dict[str, Any]
    ) -> None:
        self.data_path, self.meta_path = new_paths(path)
        self.stored, self._label = stored, label
        self._globals = json.dumps(new_globals(stored, rate) | fields, indent=2)
        self._file: FileIO | None = None
        self._mark: Mark | None = Mark()
        self._starts: list[int] = []
        self._captures: list[str] = []
        self._finished: list[str] = []  # the annotations that have their count
        self._held: list[NDArray[Any]] = []
        self._held_from = 0
        self._accepted = self._bytes = 0

    @property
    def samples(self) -> int:
        """Those in the file."""
        return self._bytes // self.stored.sample_bytes

    @property
    def stretches(self) -> int:
        return sum(start < self.samples for start in self._starts)

    def begin(self, mark: Mark) -> None:
        """The next sample does not follow from the last."""
        self._mark = mark

    def append(self, iq: NDArray[np.complex64]) -> None:
        """A new stretch waits for `flush`, so that a storm of gaps costs few saves."""
        values = self.stored.encode(iq)
        if self._mark is not None:
            if len(self._starts) == MAX_CAPTURES:
                raise OutputError(
                    f"{self.meta_path} has reached the limit of {MAX_CAPTURES:,} captures. "
                    "Record the rest under another name, at a rate that leaves fewer gaps."
                )
            self._starts.append(self._accepted)
            self._captures.append(json.dumps(self._mark.capture(self._accepted)))
        if self._mark is not None or self._held:
            self._held_from = self._held_from if self._held else self._accepted
            self._held.append(values.copy())
        else:
            self._write(values)
        self._accepted += len(iq)
        self._mark = None
        if self._held and self._accepted - self._held_from > _MOST_HELD:
            self.flush()

    def flush(self) -> None:
        if not self._held:
            return
        held, self._held = self._held, []
        if self._file is None:
            self._create()
        self._save()
        for values in held:
            self._write(values)
        self._save()

    def close(self) -> None:
        """Also after an error. Files that got no sample are removed."""
        try:
            self.flush()
        finally:
            if file := self._file:
                self._file = None
                with file:
                    if self._bytes % self.stored.sample_bytes:
                        file.truncate(self.samples * self.stored.sample_bytes)
                if self.samples:
                    with suppress(OutputError):  # on a full disk, the last save stands
                        self._save(final=True)
                else:
                    self.data_path.unlink()
                    self.meta_path.unlink()

    def _create(self) -> None:
        try:
            with ExitStack() as undo:
                self.meta_path.touch(exist_ok=False)
                undo.callback(self.meta_path.unlink)
                self._file = self.data_path.open("xb", buffering=0)
                undo.pop_all()
        except OSError as error:
            raise OutputError(
                f"Cannot create {error.filename}: {error.strerror}. Choose another name."
            ) from error

    def _write(self, values: NDArray[Any]) -> None:
        rest = values.view(np.uint8)
        try:
            while len(rest) and self._file:
                self._bytes += (count := self._file.write(rest.data))
                rest = rest[count:]
        except OSError as error:
            raise OutputError(
                f"Cannot write more to {self.data_path}: {error.strerror}. "
                "Free some space, and record the rest under another name."
            ) from error

    def _annotation(self, start: int, end: int | None) -> str:
        count = {} if end is None else {keys.SAMPLE_COUNT_KEY: end - start}
        return json.dumps({keys.SAMPLE_START_KEY: start, **count, keys.LABEL_KEY: self._label})

    def _save(self, final: bool = False) -> None:
        starts, finished = self._starts, self._finished
        while (n := len(finished)) + 1 < len(starts) and starts[n + 1] < self.samples:
            finished.append(self._annotation(starts[n], starts[n + 1]))
        last = [self._annotation(starts[n], self.samples if final else None)] * (self.samples > 0)
        captures = ",\n  ".join(self._captures[: n + 1] if final else self._captures)
        annotations = ",\n  ".join(finished + last)
        with replacing(self.meta_path) as temporary:
            temporary.write_text(
                f'{{"global": {self._globals},\n"captures": [\n  {captures}\n],\n'
                f'"annotations": [\n  {annotations}\n]}}\n'
            )
