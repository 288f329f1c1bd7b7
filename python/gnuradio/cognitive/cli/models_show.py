"""`models list` and `models inspect`."""

from __future__ import annotations

import argparse
import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from ..adopt.layout import possible_layouts
from ..core.contract import Contract
from ..core.errors import InstallError, ModelError
from ..core.providers import CPU
from .report import table

if TYPE_CHECKING:
    from ..adopt.reading import OnnxFile


def add_actions(actions: Any) -> None:
    text = "Show the shipped models, and whether each is ready."
    command = actions.add_parser("list", help=text, description=text)
    command.add_argument("--json", action="store_true", help="print one JSON object")
    command.set_defaults(action=_list)

    text = "Show what an ONNX file says of itself, and what `models adopt` must be told."
    command = actions.add_parser("inspect", help=text, description=text)
    command.add_argument("model", metavar="NAME_OR_PATH", help="any ONNX file, or a shipped model")
    command.add_argument("--json", action="store_true", help="print one JSON object")
    command.set_defaults(action=_inspect)


def _rate(hz: float | None) -> str:
    return f"{hz / 1e6:g} MS/s" if hz else "any"


def _state(name: str) -> dict[str, Any]:
    from ..core.model import Model

    try:
        contract = Model(name, provider=CPU).contract
    except (ModelError, InstallError) as error:
        return {"ready": False, "problem": str(error)}
    keys = ("kind", "sample_rate", "window", "labels")
    return {"ready": True} | {key: getattr(contract, key) for key in keys}


def _list(args: argparse.Namespace) -> None:
    from ..core.shipped import BUILT_MODELS, bundled_models

    states = {name: _state(name) for name in (*bundled_models(), *BUILT_MODELS)}
    if args.json:
        print(json.dumps(states))
        return
    rows = [
        (name, "yes", s["kind"], _rate(s["sample_rate"]), s["window"], len(s["labels"]) or "-")
        if s["ready"]
        else (name, "no", *"----")
        for name, s in states.items()
    ]
    print(table([("model", "ready", "kind", "rate", "window", "labels"), *rows]))
    print("\nFor each one's scores, and what it cannot see, read docs/cards/MODEL.md.")
    for problem in dict.fromkeys(s["problem"] for s in states.values() if not s["ready"]):
        print(f"\n{problem}")


def _to_state(file: OnnxFile) -> dict[str, str]:
    """By option of `adopt`: what the file leaves open, with any hint."""
    shape = file.inputs[0].shape if len(file.inputs) == 1 else None
    layouts = possible_layouts(shape)
    sizes = [n for n in (file.outputs[0].shape or ())[1:] if n != 1]
    counted = len(file.outputs) == len(sizes) == 1 and isinstance(sizes[0], int)
    last = {name: str(node.op_type) for node in file.model.graph.node for name in node.output}
    ends = ", ".join(last.get(tensor.name, "its input") for tensor in file.outputs)
    hints = {
        "--labels": f"{sizes[0] if counted else 'one for each class'}, in the order of its outputs",
        "--rate": "the sample rate that it learnt at, or any",
        "--layout": f"its shape suits {' or '.join(map(str, layouts))}"
        if layouts
        else "its input does not show where I and Q are",
        "--normalization": "how each window was scaled in training",
        "--gives": f"what its output is; it ends in {ends}",
    }
    if not any(layout.window_in(shape) for layout in layouts):
        hints["--window"] = "the samples in one window"
    if len(file.outputs) > 1:
        hints["--tensor"] = "the output to use"
    return hints


def _contract_rows(contract: Contract) -> list[tuple[str, object]]:
    scaling = contract.normalization
    stated = contract.provenance.get("stated")
    return [
        ("kind", contract.kind),
        ("labels", ", ".join(contract.labels) or "none"),
        ("rate", _rate(contract.sample_rate)),
        ("window", f"{contract.window} samples, one every {contract.hop}"),
        ("normalisation", scaling.kind + ", DC removed" * scaling.remove_dc),
        *([("adopted as", json.dumps(stated, ensure_ascii=False))] if stated else []),
    ]


def _inspect(args: argparse.Namespace) -> bool:
    from ..adopt.reading import OnnxFile, plain
    from ..core.model import Model
    from ..core.shipped import find_model

    file, contract, problem = OnnxFile(find_model(args.model)), None, None
    try:
        if file.contract_text is None:
            file.session()
        else:
            contract = Model(file.path, provider=CPU).contract
    except ModelError as error:
        problem = str(error)
    hints = _to_state(file) if file.contract_text is None else {}
    facts: dict[str, Any] = {
        "inputs": [tensor._asdict() for tensor in file.inputs],
        "outputs": [tensor._asdict() for tensor in file.outputs],
        "opsets": file.opsets,
        "ir_version": file.model.ir_version,
        "producer": f"{file.model.producer_name} {file.model.producer_version}".strip(),
        "weight_files": sorted(path.name for path in file.files - {file.path}),
        "problem": problem,
        "contract": contract and asdict(contract),
        "cannot_infer": hints,
    }
    if args.json:
        print(json.dumps(facts, default=str, skipkeys=True))
        return bool(problem)
    rows: list[tuple[str, object]] = [
        *(("input", tensor) for tensor in file.inputs),
        *(("output", tensor) for tensor in file.outputs),
        ("opset", ", ".join(f"{domain} {version}" for domain, version in file.opsets.items())),
        ("IR version", facts["ir_version"]),
        ("made by", facts["producer"] or "not stated"),
        *(("weights in", name) for name in facts["weight_files"]),
        ("loads", f"no: {problem}" if problem else "yes"),
        *(_contract_rows(contract) if contract else ()),
    ]
    for key, value in rows:
        print(f"{key:15}{plain(value)}")
    if hints:
        print("\nThe file does not say these. State them to `gr-cognitive models adopt`:")
    for key, value in hints.items():
        print(f"  {key:17}{plain(value)}")
    return bool(problem)
