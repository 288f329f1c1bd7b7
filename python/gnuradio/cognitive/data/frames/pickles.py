"""The arrays in a pickle, read without running any of it.

No name in the file is imported, not even NumPy's: those that describe an array give inert
records, and the array is then made from its bytes. Python's pure unpickler does the parsing, as
the C one has no way to refuse an opcode and sizes its memo by a number in the file.
"""

import mmap
import pickle
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...core.errors import RecordingError
from ..recording import reading
from .parsing import Store, parsing

_MAX_TEXT = 256
_MAX_GROWTH = 4  # arrays over file size; above 1 only if the pickle repeats a value
_NUMPY = re.compile(r"numpy(\._?core\.(multiarray|numeric))?")


def open_pickle(path: Path) -> Store:
    """The entries of a pickled dict. Text in keys and labels is str, even from Python 2."""
    with (
        reading(path) as file,
        parsing(path),
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped,  # no read passes its end
    ):
        content = _Unpickler(path, mapped).load()
        if not isinstance(content, dict):
            raise RecordingError(
                f"{path} is a pickle, but not of a dict. Save {{'data': frames, 'label': labels}}."
            )
        maker = _Maker(_MAX_GROWTH * len(mapped))
        return {_key(key): partial(maker.array, value) for key, value in content.items()}


@dataclass(eq=False)
class _Dtype:
    code: Any
    state: Any = (3, "=")

    def make(self) -> np.dtype[Any]:
        name = _text(self.state[1]) + _text(self.code)
        if (
            not re.fullmatch(r"[<>|=][biufcSUO]\d+", name)
            or np.dtype(name).itemsize > 4 * _MAX_TEXT
        ):
            raise ValueError(f"an array has the type {name}")
        return np.dtype(name)


@dataclass(eq=False)
class _Array:
    """state: (version, shape, dtype, whether in Fortran order, bytes or a list of objects)."""

    state: Any = None
    axis_order: Any = None


class _Maker:
    """Turns records and lists into arrays, of `budget` bytes in all."""

    def __init__(self, budget: int) -> None:
        self._budget = budget

    def array(self, value: Any) -> Any:
        array = np.asarray(self._make(value))
        if array.dtype.hasobject:
            raise ValueError("an array holds objects")
        return array

    def _make(self, value: Any) -> Any:
        self._spend(1)
        if isinstance(value, list | tuple):
            return [self._make(item) for item in value]
        if not isinstance(value, _Array):
            return _plain(value)
        shape, described, fortran, data = value.state[-4:]
        dtype = described.make()
        if dtype.hasobject:
            items = self.array(data)
            return items.reshape(*shape, *items.shape[1:])
        self._spend(len(data))
        array = np.frombuffer(_bytes(data), dtype).reshape(shape, order="F" if fortran else "C")
        return array.transpose(value.axis_order) if value.axis_order else array

    def _spend(self, size: int) -> None:
        self._budget -= size
        if self._budget < 0:
            raise ValueError("it repeats values to fill far more memory than its own size")


def _bytes(value: Any) -> Any:
    return value.encode("latin-1") if isinstance(value, str) else value


def _text(value: Any) -> str:
    if not isinstance(value, str | bytes) or len(value) > _MAX_TEXT:
        raise ValueError(f"a name is not text of at most {_MAX_TEXT} characters")
    return value.decode("latin-1") if isinstance(value, bytes) else value


def _plain(value: Any) -> Any:
    return _text(value) if isinstance(value, str | bytes) else value


def _key(key: Any) -> Any:
    return tuple(map(_plain, key[:3])) if isinstance(key, tuple) else _plain(key)


def _from_buffer(data: Any, dtype: Any, shape: Any, order: Any, axis_order: Any = None) -> _Array:
    return _Array((1, shape, dtype, order == "F", data), axis_order)


def _scalar(dtype: Any, data: Any) -> Any:
    return np.frombuffer(_bytes(data), dtype.make()).item()


_STAND_INS: dict[tuple[str, str], Any] = {
    ("numpy", "ndarray"): None,
    ("numpy", "_reconstruct"): lambda kind, shape, code: _Array(),
    ("numpy", "_frombuffer"): _from_buffer,
    ("numpy", "dtype"): lambda code, align=False, copy=False: _Dtype(code),
    ("numpy", "scalar"): _scalar,
    # How Python 3 spells bytes in protocols 0 to 2. They stay text until they are needed.
    ("_codecs", "encode"): lambda text, encoding: text,
    ("__builtin__", "bytes"): lambda: b"",
}


def _build(unpickler: Any) -> None:
    state = unpickler.stack.pop()
    if not isinstance(unpickler.stack[-1], _Array | _Dtype):
        raise ValueError("it sets the state of something that is not an array")
    unpickler.stack[-1].state = state


def _shallow(load: Callable[[Any], None], unpickler: Any) -> None:
    """Hashing tuples nested without limit would overflow the C stack, or never end."""
    load(unpickler)
    for inner in unpickler.stack[-1]:
        if isinstance(inner, tuple) and (len(inner) > 64 or tuple in map(type, inner)):
            raise ValueError("its tuples are nested too deeply")


def _refuse(unpickler: Any) -> None:
    raise ValueError("it builds an object that is not an array")


def _opcodes() -> dict[int, Any]:
    table: dict[int, Any] = dict(pickle._Unpickler.dispatch)
    table[pickle.BUILD[0]] = _build
    table[pickle.BYTEARRAY8[0]] = table[pickle.BINBYTES8[0]]  # its own allocates before it reads
    for code in pickle.TUPLE + pickle.TUPLE1 + pickle.TUPLE2 + pickle.TUPLE3:
        table[code] = partial(_shallow, table[code])
    for code in pickle.EXT1 + pickle.EXT2 + pickle.EXT4 + pickle.NEWOBJ + pickle.NEWOBJ_EX:
        table[code] = _refuse
    return table


class _Unpickler(pickle._Unpickler):
    dispatch = _opcodes()

    def __init__(self, path: Path, file: mmap.mmap) -> None:
        super().__init__(file, encoding="bytes")
        self._path = path

    def find_class(self, module: str, name: str) -> Any:
        key = ("numpy" if _NUMPY.fullmatch(module) else module, name)
        if key not in _STAND_INS:
            raise RecordingError(
                f"{self._path} asks for {f'{module}.{name}'[:80]!r}, and a pickle may hold only "
                "arrays, lists, tuples and dicts, since anything else can run code. "
                "Save the arrays alone, with numpy.savez."
            )
        return _STAND_INS[key]
