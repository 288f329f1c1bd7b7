"""Change JSON where it stands. Parsing and dumping would round numbers and drop repeated keys."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

_SPACE = re.compile(r"[ \t\r\n]*")
_COLON = re.compile(r"[ \t\r\n]*:[ \t\r\n]*")
_NEXT = re.compile(r"[ \t\r\n]*(?:,([ \t\r\n]*)|([\]}]))")
_VALUE = json.JSONDecoder().raw_decode
_EXTENT = json.JSONDecoder(object_hook=len).raw_decode  # keeps no object


class Span(NamedTuple):
    start: int
    end: int


def decoded(stored: bytes) -> str:
    """As `json.loads` reads bytes."""
    return stored.decode(json.detect_encoding(stored), "surrogatepass")


def _expect(pattern: re.Pattern[str], text: str, at: int) -> re.Match[str]:
    if not (match := pattern.match(text, at)):
        raise json.JSONDecodeError("Expecting a delimiter", text, at)
    return match


def items(text: str, span: Span) -> Iterator[tuple[Any, str]]:
    """Each item of a list that `Members` found, with its text. What is no list is its only item."""
    if text[span.start] != "[":
        if value := _VALUE(text, span.start)[0]:
            yield value, text[span.start : span.end]
        return
    at = _expect(_SPACE, text, span.start + 1).end()
    while at < span.end - 1:
        value, end = _VALUE(text, at)
        yield value, text[at:end]
        at = _expect(_NEXT, text, end).end()


class Members:
    """The object that is all of `text`, which must have a member. Raises ValueError."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.spans: dict[str, Span] = {}  # of the values; of a repeated key, the last counts
        at = _expect(_SPACE, text, 0).end()
        if text[at : at + 1] != "{":
            raise json.JSONDecodeError("Expecting an object", text, at)
        self.gap = _expect(_SPACE, text, at + 1)[0]  # before a key
        at, closer = at + 1 + len(self.gap), None
        while not closer:
            key, at = _VALUE(text, at)
            start = _expect(_COLON, text, at).end()
            self._end = _EXTENT(text, start)[1]
            after = _expect(_NEXT, text, self._end)
            if not isinstance(key, str) or after[2] == "]":
                raise json.JSONDecodeError("Expecting a member", text, at)
            self.spans[key] = Span(start, self._end)
            at, closer = after.end(), after[2]
        if _expect(_SPACE, text, at).end() < len(text):
            raise json.JSONDecodeError("Extra data", text, at)

    def text_of(self, key: str) -> str:
        return self.text[slice(*self.spans[key])] if key in self.spans else "null"

    def items(self, key: str) -> Iterator[tuple[Any, str]]:
        return items(self.text, self.spans[key]) if key in self.spans else iter(())

    def listing(self, texts: Iterable[str]) -> Iterator[str]:
        """A list to be a member's value, with an item a line."""
        outer = self.gap if "\n" in self.gap else "\n"
        inner, opener = outer + (outer.lstrip("\r\n") or "  "), "["
        for text in texts:
            yield opener + inner + text
            opener = ","
        yield "[]" if opener == "[" else outer + "]"

    def changed(self, values: dict[str, Iterable[str]]) -> Iterator[str]:
        """The text in pieces, with these values replaced or added."""
        at = 0
        for key in sorted(values.keys() & self.spans.keys(), key=self.spans.__getitem__):
            yield self.text[at : self.spans[key].start]
            yield from values[key]
            at = self.spans[key].end
        yield self.text[at : self._end]
        for key in values:
            if key not in self.spans:
                yield f",{self.gap}{json.dumps(key)}: "
                yield from values[key]
        yield self.text[self._end :]
