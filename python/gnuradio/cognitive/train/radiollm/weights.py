"""RadioLLM's own parameters in safetensors files, the large ones as 8-bit integers."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch
from torch import Tensor

from ...core.contract import METADATA_KEY
from ...core.errors import ModelError
from ...core.session import one_line
from ...core.shipped import BUILT_MODELS, shipped_weights
from ...data.outputs import replacing_all
from ...nets.radiollm.design import Design, Source, inner_length
from ...nets.radiollm.model import RadioLLM

FORMAT = 1

_SMALLEST = 100_000  # values; a smaller tensor stays in float32
_STEP = ".step"


@dataclass(frozen=True)
class Weights:
    design: Design
    state: dict[str, Tensor]
    fingerprint: str | None  # of the language model that they were trained with
    provenance: dict[str, Any]

    def network(self, design: Design | None = None, dropout: float = 0.0) -> RadioLLM:
        """design: a variant of the stored one. What it adds to that starts afresh."""
        net = RadioLLM(design or self.design, dropout)
        if (net.backbone and net.backbone.fingerprint) != self.fingerprint:
            raise ModelError(
                f"{net.design.backbone} is not the language model that these weights were trained "
                f"with. Use {self.design.backbone}, or a folder with a copy of it."
            )
        state = {k: v for k, v in self.state.items() if not k.startswith("outputs.")}
        stored = [inner_length(source.length) for source in self.design.sources]
        for index, source in enumerate(net.design.sources):
            if (length := inner_length(source.length)) in stored:
                same = index if stored[index : index + 1] == [length] else stored.index(length)
                for part in ("weight", "bias"):
                    if (value := self.state.get(f"outputs.{same}.{part}")) is not None:
                        state[f"outputs.{index}.{part}"] = value
        if net.design.labels != self.design.labels:
            state = {k: v for k, v in state.items() if not k.startswith("head.")}
        try:
            missing = net.load_state_dict(state, strict=False).missing_keys
            if lost := [key for key in missing if not key.startswith(self._fresh(net.design))]:
                raise RuntimeError(f"{lost[0]} is missing")
        except RuntimeError as error:
            reason = one_line(error)[:200]
            raise ModelError(f"The weights are damaged ({reason}). Train them again.") from error
        return net.eval()

    def _fresh(self, design: Design) -> tuple[str, ...]:
        same = (design.labels, design.sources) == (self.design.labels, self.design.sources)
        return () if same else ("head.", "outputs.", "decoder.", "hidden_value")

    def on(self, backbone: str | None) -> "Weights":
        """With the language model taken from elsewhere, such as a folder."""
        return replace(self, design=replace(self.design, backbone=backbone or self.design.backbone))


def part_paths(path: Path, parts: int) -> list[Path]:
    return [path] if parts == 1 else [path.with_stem(f"{path.stem}-{n + 1}") for n in range(parts)]


def save(net: RadioLLM, provenance: dict[str, Any], paths: Sequence[Path]) -> None:
    """The anchors are folded first."""
    net.fold()
    files: list[dict[str, Tensor]] = [{} for _ in paths]
    for name, value in sorted(net.state_dict().items(), key=lambda item: -item[1].numel()):
        tensors = min(files, key=lambda held: sum(tensor.nbytes for tensor in held.values()))
        if value.numel() < _SMALLEST:
            tensors[name] = value.contiguous()
        else:
            tensors[name + _STEP] = step = value.abs().amax(1, keepdim=True).clamp(min=1e-30) / 127
            tensors[name] = (value / step).round().to(torch.int8).contiguous()
    header = {
        "format": FORMAT,
        "parts": len(paths),
        "design": asdict(net.design),
        "fingerprint": net.backbone and net.backbone.fingerprint,
        "provenance": provenance,
    }
    with replacing_all(*paths) as temporaries:
        for tensors, path in zip(files, temporaries, strict=True):
            path.write_bytes(safetensors.torch.save(tensors, {METADATA_KEY: json.dumps(header)}))


def _header(path: Path) -> Any:
    with safetensors.safe_open(path, "pt") as file:
        return json.loads(file.metadata()[METADATA_KEY])


def load(name_or_path: str | Path) -> Weights:
    """A shipped model's name, or a file; of several parts, any one."""
    path = shipped_weights(name_or_path)[0] if name_or_path in BUILT_MODELS else Path(name_or_path)
    try:
        header = _header(path)
        if header["format"] > FORMAT or header["parts"] > 100:
            raise ValueError("they are from a later release")
        whole = path if header["parts"] == 1 else path.with_stem(path.stem.rpartition("-")[0])
        stored: dict[str, Tensor] = {}
        for part in part_paths(whole, header["parts"]):
            if _header(part) != header:
                raise ValueError(f"{part.name} is from another run")
            stored |= safetensors.torch.load_file(part)
        state = {
            name: value * stored[name + _STEP] if value.dtype == torch.int8 else value
            for name, value in stored.items()
            if not name.endswith(_STEP)
        }
        fields = header["design"]
        fields["sources"] = tuple(Source(**source) for source in fields["sources"])
        design = Design(**fields | {"labels": tuple(fields["labels"])})
        return Weights(design, state, header["fingerprint"], dict(header["provenance"]))
    except Exception as error:  # the reader's own errors share no narrower base
        raise ModelError(
            f"{path} does not load as RadioLLM's weights ({error}). Give the .safetensors file "
            f"that `gr-cognitive train radiollm` writes, or the name {BUILT_MODELS[0]}."
        ) from error
