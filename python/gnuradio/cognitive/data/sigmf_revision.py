"""SigMF metadata with its guesses replaced, and all else as its author wrote it."""

import json
from collections.abc import Iterable, Iterator
from functools import cache
from heapq import merge
from operator import itemgetter
from pathlib import Path
from typing import Any

import sigmf
from jsonschema.validators import validator_for
from sigmf import keys
from sigmf.schema import get_schema

from ..core.errors import RecordingError
from .json_text import Members, decoded
from .sigmf_guesses import DECLARATION, EXTENSION, RUN_KEY, Guess, as_written, is_untouched
from .sigmf_metadata import is_index

_first = itemgetter(0)


@cache
def _validator() -> Any:
    schema = get_schema()
    return validator_for(schema)(schema)


def _start(entry: Any) -> int | None:
    start: Any = entry.get(keys.SAMPLE_START_KEY) if isinstance(entry, dict) else None
    return int(start) if is_index(start) else None


class Revision:
    """Of the metadata `stored`; messages call it `path`."""

    def __init__(self, path: Path, stored: bytes) -> None:
        try:
            self._root = Members(decoded(stored))
            self._global = Members(self._root.text_of("global"))
        except (ValueError, RecursionError) as error:
            raise RecordingError(
                f"{path} is no longer SigMF metadata ({error}). Correct it and run again."
            ) from error
        self._kept: list[tuple[int, str]] = []
        self._edited: list[list[Any]] = []  # the spans that those of ours among them had
        self._kinds: dict[Any, Any] = {}  # one of each shape, as the schema is slow to apply
        self._earliest: int | None = None
        at = 0  # one with no valid start stays behind its neighbour
        for entry, text in self._root.items("annotations"):
            fields = entry if isinstance(entry, dict) else {}
            if (echo := as_written(fields)) is not None:
                if is_untouched(fields):
                    continue
                self._edited.append(echo[1:])
            if (start := _start(fields)) is not None:
                at = start
                if self._earliest is None or start < self._earliest:
                    self._earliest = start
            self._kept.append((at, text))
            self._kinds[(start is None, *fields, *map(type, fields.values()))] = entry
        self._kept.sort(key=_first)

    def outline(self) -> bytes:
        """With no more annotations than it takes to tell how they are indexed."""
        first = [] if self._earliest is None else [{keys.SAMPLE_START_KEY: self._earliest}]
        return encoded("".join(self._root.changed({"annotations": [json.dumps(first)]})))

    def pieces(
        self, guesses: Iterable[Guess], sample_rate: float, run: dict[str, Any]
    ) -> Iterator[str]:
        """The new text. guesses: by start. One that a person has edited is not given again."""
        edited = set(map(str, self._edited))
        ours = (
            (guess.start, guess.to_json())
            for guess in guesses
            if not edited or str(list(guess[1:5])) not in edited
        )
        texts = map(itemgetter(1), merge(self._kept, ours, key=_first))
        return self._with(texts, sample_rate, run)

    def fault(self, sample_rate: float) -> str | None:
        """Where what is kept breaks the SigMF schema."""
        root = json.loads(
            "".join(self._with(map(json.dumps, self._kinds.values()), sample_rate, {}))
        )
        if (error := next(_validator().iter_errors(root), None)) is None:
            return None
        where = [part for part in error.absolute_path if isinstance(part, str)]
        return ": ".join([*where, error.message[:120]])

    def _with(self, texts: Iterable[str], sample_rate: float, run: dict[str, Any]) -> Iterator[str]:
        root = self._root
        values: dict[str, Iterable[str]] = {"global": self._new_global(sample_rate, run)}
        captures = [(_start(entry) or 0, text) for entry, text in root.items("captures")]
        in_order = sorted(captures, key=_first)
        if captures != in_order or not captures:
            values["captures"] = root.listing(text for _, text in in_order)
        return root.changed(values | {"annotations": root.listing(texts)})

    def _new_global(self, sample_rate: float, run: dict[str, Any]) -> Iterator[str]:
        fields = self._global
        needed = {keys.VERSION_KEY: sigmf.__specification__, keys.SAMPLE_RATE_KEY: sample_rate}
        values = {k: json.dumps(v) for k, v in needed.items() if fields.text_of(k) == "null"}
        declared = list(fields.items(keys.EXTENSIONS_KEY))
        is_list = not declared or fields.text_of(keys.EXTENSIONS_KEY).startswith("[")
        names = [entry.get("name") for entry, _ in declared if isinstance(entry, dict)]
        if is_list and EXTENSION not in names:  # before SigMF 1.0 it was an object
            texts = [*(text for _, text in declared), json.dumps(DECLARATION)]
            values[keys.EXTENSIONS_KEY] = f"[{', '.join(texts)}]"
        values[RUN_KEY] = json.dumps(run)
        return fields.changed({key: [text] for key, text in values.items()})


def encoded(text: str) -> bytes:
    """UTF-8. Half a surrogate pair, which it cannot hold, becomes JSON's escape."""
    return text.encode("utf-8", "backslashreplace")
