"""A denoiser or a frame classifier as an ONNX file, checked against torch."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from torch import nn

from ...core.contract import Contract, denoiser_contract, frame_contract
from ...core.errors import RecordingError
from ...data import replacing
from ...nets.radiollm.design import inner_length
from ...nets.radiollm.model import RadioLLM
from ...synth import link
from ...synth.modulations import MODULATIONS
from ...synth.units import IQ
from .. import export
from ..curriculum import CALIBRATION
from ..quantize import quantized
from ..window_export import answers, save_compared, traced
from . import sets
from .weights import Weights

logger = logging.getLogger(__name__)

_CHECKED, _CALIBRATED = 1 << 12, 1 << 15  # samples
_INT8_LIMIT = 0.05  # of the output's own size


def contract_for(
    name: str, length: int, labels: tuple[str, ...], rate: float | None, provenance: dict[str, Any]
) -> Contract:
    provenance, batch = provenance | export.VERSIONS, max(2048 // length, 1)
    if not labels:
        window = inner_length(length)
        return denoiser_contract(name, window, min(8, window // 4), provenance, batch)
    try:
        return frame_contract(name, length, labels, rate, provenance, batch)
    except ValueError as error:
        raise RecordingError(f"These frames make no classifier: {error}. Check the set.") from error


def typical_frames(length: int) -> IQ:
    """Generated, from nearly all noise to nearly none."""
    rng = np.random.default_rng([0, CALIBRATION])
    names = np.resize(MODULATIONS, max((_CHECKED + _CALIBRATED) // length, 8))
    links = (replace(link.draw_link(rng), snr_db=rng.uniform(-10, 30)) for _ in names)
    frames = [link.receive(n, length, path, rng)[0] for n, path in zip(names, links, strict=True)]
    return sets.at_unit_power(np.array(frames))


def write(net: nn.Module, contract: Contract, frames: IQ, path: Path, int8: bool = False) -> None:
    """frames: typical inputs. int8 is kept only if it stays close to torch."""
    count = max(min(_CHECKED // contract.window, len(frames) // 2), 2)
    checked, expected = frames[:count], answers(net.eval(), frames[:count], contract.kind)
    if isinstance(net, RadioLLM):
        net.freeze()
    with replacing(path) as temporary:
        graph = traced(net, contract.kind, checked).graph  # folding works out the anchors' keys
        model = export.as_model(export.folded(graph, ["MatMulAddFusion", "LayerNormFusionL1"]))
        errors = save_compared(model, contract, temporary, checked, expected)
        notes = {"float32": export.check_difference(float(np.abs(errors).max()))}
        if int8:
            small = quantized(temporary, frames[count:] if len(frames) > count else frames)
            errors = save_compared(small, contract, temporary, checked, expected)
            if (share := float(np.linalg.norm(errors) / np.linalg.norm(expected))) < _INT8_LIMIT:
                model, notes["int8_relative"] = small, share
            else:
                logger.info("In 8 bits it would be %.0f%% off, so it stays float32.", 100 * share)
        provenance = contract.provenance | {"difference_from_torch": notes}
        export.save(model, replace(contract, provenance=provenance), temporary)


def build(weights: Weights, path: Path, frames: IQ | None = None, int8: bool = True) -> None:
    """Join the weights with their language model, in export mode."""
    design = replace(weights.design, export_mode=True)
    rate = weights.provenance.get("sample_rate")
    contract = contract_for(
        "radiollm", design.sources[0].length, design.labels, rate, weights.provenance
    )
    frames = typical_frames(contract.window) if frames is None else frames
    write(weights.network(design), contract, frames, path, int8)
