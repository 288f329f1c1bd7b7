"""Read anyone's ONNX file, as data and from its own folder only."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from ..core.contract import METADATA_KEY
from ..core.errors import InstallError, ModelError
from ..core.session import import_runtime, one_line, open_session
from .layout import Shape, shape_text

try:
    import onnx
except ImportError as error:
    raise InstallError(
        "This needs onnx. Run `pip install '.[adopt]'` in the source folder."
    ) from error

MAX_BYTES = 2_000_000_000  # a protobuf ends at 2 GiB, and the wrapping needs room
FLOATS = {
    "float": onnx.TensorProto.FLOAT,
    "float16": onnx.TensorProto.FLOAT16,
    "double": onnx.TensorProto.DOUBLE,
}


def plain(text: object) -> str:
    """A file's own words, with nothing in them that a terminal would obey."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text))


class Tensor(NamedTuple):
    name: str
    type: str
    shape: Shape | None

    def __str__(self) -> str:
        return plain(f"{self.name!r}, {self.type} {shape_text(self.shape)}")


def _described(value: onnx.ValueInfoProto) -> Tensor:
    if not value.type.HasField("tensor_type"):
        return Tensor(value.name, value.type.WhichOneof("value") or "undefined", None)
    tensor = value.type.tensor_type
    names = {number: name.lower() for name, number in onnx.TensorProto.DataType.items()}
    shape = [d.dim_value if d.dim_value > 0 else str(d.dim_param or "?") for d in tensor.shape.dim]
    known = tensor.HasField("shape")
    return Tensor(value.name, names.get(tensor.elem_type, "undefined"), shape if known else None)


def _external(message: Any) -> Iterator[onnx.TensorProto]:
    """The tensors whose values lie in other files, in subgraphs and functions too."""
    if isinstance(message, onnx.TensorProto):
        if message.data_location == onnx.TensorProto.EXTERNAL:
            yield message
        return
    for field, value in message.ListFields():
        if field.message_type:
            for inner in [value] if hasattr(value, "ListFields") else value:
                yield from _external(inner)


class OnnxFile:
    """`model` holds all its weights; `files` are those that were read."""

    def __init__(self, path: Path) -> None:
        self.path, self.files, self._folder = path, {path}, path.parent.resolve()
        if not os.path.isfile(path):  # noqa: PTH113 (Path's raises on a name too long)
            raise ModelError(f"There is no file {path}. Give an ONNX file.")
        self._count(size := path.stat().st_size)
        stored = path.read_bytes()
        self.sha256 = hashlib.sha256(stored).hexdigest()
        try:
            self.model = onnx.load_model_from_string(stored)
            if not (self.model.ir_version and self.model.graph.output):
                raise ValueError("no graph")
        except Exception as error:  # protobuf's errors share no narrower base
            raise ModelError(
                f"{path} is not an ONNX file, or is cut short. Checkpoints and Keras files can "
                "hold code, so they are not opened: export with torch.onnx.export or tf2onnx."
            ) from error
        tensors = list(_external(self.model))
        self._count(size + sum(map(self._external_size, tensors)))  # before any is read
        for tensor in tensors:
            with self._reading(tensor):
                onnx.external_data_helper.load_external_data_for_tensor(tensor, str(self._folder))
            tensor.data_location = onnx.TensorProto.DEFAULT
            del tensor.external_data[:]
        graph = self.model.graph
        weights = {tensor.name for tensor in graph.initializer}
        self.inputs = [_described(value) for value in graph.input if value.name not in weights]
        self.outputs = [_described(value) for value in graph.output]
        self.opsets = {each.domain or "ai.onnx": each.version for each in self.model.opset_import}
        self.contract_text = {p.key: p.value for p in self.model.metadata_props}.get(METADATA_KEY)

    def _count(self, size: int) -> None:
        if size > MAX_BYTES:
            raise ModelError(
                f"{self.path} holds over {MAX_BYTES / 1e9:g} GB, which one ONNX file cannot. "
                "Quantise it, or use a smaller network."
            )

    def _external_size(self, tensor: onnx.TensorProto) -> int:
        with self._reading(tensor) as entries:
            file = (self._folder / entries.get("location", "")).resolve()
            if not file.is_relative_to(self._folder):
                raise ValueError("that is outside the model's folder")
            if not file.is_file():
                raise ValueError("there is no such file")
            self.files.add(file)
            length = int(entries.get("length", 0))
            return length if length > 0 else file.stat().st_size

    @contextmanager
    def _reading(self, tensor: onnx.TensorProto) -> Iterator[dict[str, str]]:
        entries = {entry.key: entry.value for entry in tensor.external_data}
        try:
            yield entries
        except (
            ValueError,
            TypeError,
            OSError,
            RuntimeError,
            onnx.checker.ValidationError,
        ) as error:
            raise ModelError(
                f"{self.path} keeps weights in {entries.get('location')!r}, which cannot be used "
                f"({plain(one_line(error))}). Put a copy of that file beside it, "
                "or export it as one file."
            ) from error

    def session(self) -> Any:
        version = import_runtime().__version__
        try:
            return open_session(self.model.SerializeToString())
        except Exception as error:  # the runtime's errors share no narrower base
            raise ModelError(
                f"ONNX Runtime {version} does not load {self.path} ({plain(one_line(error))}). "
                "Export it with standard operators only, at an opset and IR version that it knows."
            ) from error
