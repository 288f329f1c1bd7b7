"""What a fine-tuned file keeps so that it can be tuned again, and which models can be tuned."""

import base64
import io
import json
from pathlib import Path

import numpy as np
import onnx

from ...core.contract import BURSTS, SIGNALS, SINGLE_LABEL, Contract
from ...core.errors import ModelError
from ...core.labels import CLASSES, TPRIME_CLASSES
from ...core.model import Model
from ...core.session import one_line
from ...synth.units import SAMPLE_RATE, Rng
from . import graft
from .bursts import Bursts
from .families import Family, Signals, Windows
from .rows import KEEP, Rows

#: A change to the features or to `Rows` needs a new number.
KEY, FORMAT = "gr-cognitive-finetune", 1

_REMEMBERED = 1500  # rows of each label
MAX_ROW_BYTES = 1 << 30  # unpacked; a label takes under 10 MB


def remember(path: Path, base: Contract, rows: Rows, rng: Rng) -> None:
    """Add the first model's contract, and some features of the user's signals."""
    labels = sorted(set(rows.label.tolist()) - {KEEP})
    picks = [rng.permutation(np.flatnonzero(rows.label == each))[:_REMEMBERED] for each in labels]
    np.savez_compressed(buffer := io.BytesIO(), *rows.where(np.concatenate(picks)))
    text = base64.b64encode(buffer.getvalue()).decode()
    graph = onnx.load_from_string(path.read_bytes())
    notes = {"format": FORMAT, "base": base.to_json(), "rows": text}
    graph.metadata_props.add(key=KEY, value=json.dumps(notes))
    path.write_bytes(graph.SerializeToString())


def _family(contract: Contract) -> type[Family] | None:
    if contract.kind == BURSTS and contract.labels == CLASSES and contract.evidence:
        return Bursts
    is_tprime = contract.labels == TPRIME_CLASSES and contract.sample_rate == SAMPLE_RATE
    if contract.kind == SINGLE_LABEL and is_tprime and contract.normalization.kind == "rms":
        return None if contract.window % 256 else Windows
    return Signals if contract.kind == SIGNALS else None


def open_family(model: Model) -> tuple[Family, list[Rows]]:
    """The model without any head, and what an earlier head was taught."""
    graph, contract, rows = onnx.load_from_string(model.path.read_bytes()), model.contract, []
    try:
        if text := next((each.value for each in graph.metadata_props if each.key == KEY), None):
            notes = json.loads(text)
            if notes["format"] > FORMAT:
                raise ValueError("it is from a later release")
            arrays = np.load(io.BytesIO(base64.b64decode(notes["rows"])))
            if sum(entry.file_size for entry in arrays.zip.infolist()) > MAX_ROW_BYTES:
                raise ValueError(f"it remembers over {MAX_ROW_BYTES >> 20} MiB")
            contract, rows = Contract.from_json(notes["base"]), [Rows(*arrays.values())]
            graft.strip(graph)
        if not (family := _family(contract)):
            raise ValueError("there are no generated signals with which to keep its classes")
        return family(graph, contract), rows
    except Exception as error:  # the runtime's errors share no narrower base
        raise ModelError(
            f"{model.path} cannot be fine-tuned: {one_line(error)[:200]}. Start from "
            "wifi-stream, tprime-sm, tprime-lg or modulation, or use `gr-cognitive train`."
        ) from error
