"""`wifi-stream` from nothing to a calibrated ONNX file."""

import logging
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import torch

from .. import __version__
from ..core.classify import model_windows
from ..core.contract import Contract
from ..core.labels import CLASSES, N_OR_AC
from ..core.model import Model
from ..data import replacing
from ..nets.features import KERNEL, SLOTS
from ..nets.preamble import TOKEN
from ..nets.wifi_stream import Shape
from ..synth.scene import Air, make_scene
from ..synth.units import SAMPLE_RATE
from . import calibrate, export
from .curriculum import CALIBRATION
from .fit import Recipe, fit

logger = logging.getLogger(__name__)


def make_contract(shape: Shape) -> Contract:
    context = shape.context_tokens * TOKEN
    return Contract(
        name="wifi-stream",
        sample_rate=SAMPLE_RATE,
        min_sample_rate=18e6,
        window=shape.window,
        hop=shape.window - 2 * context,
        context=context,
        token=TOKEN,
        slot=TOKEN // SLOTS,
        labels=CLASSES,
        alike={"802.11n": N_OR_AC, "802.11ac": N_OR_AC},
        kernel=KERNEL,
    )


def train(recipe: Recipe, output: Path, checkpoint: Path) -> None:
    shape = Shape()
    net = fit(recipe, shape, checkpoint)

    logger.info("Calibrating and exporting.")
    scenes = min(max(recipe.steps // 20, 8), 1500)  # a trial run stays short
    temperature = calibrate.fit_temperature(net, recipe.seed, 2 * scenes, shape.window)
    head, contract = export.Head(net, temperature), make_contract(shape)
    graph = export.build_graph(head, contract)
    iq, _ = make_scene(
        16 * contract.hop, Air(), np.random.default_rng([recipe.seed, CALIBRATION, 2])
    )
    (batch,) = model_windows([iq], SAMPLE_RATE, contract, 16)
    options = f"--seed {recipe.seed} --steps {recipe.steps}"
    with replacing(output) as temporary:
        export.save(graph, contract, temporary)
        provenance = {
            "command": f"gr-cognitive train wifi-stream {options}",
            "data": "generated scenes only",
            "gr-cognitive": __version__,
            "torch": str(torch.__version__),
            "recipe": asdict(recipe),
            "network": asdict(shape),
            "parameters": sum(parameter.numel() for parameter in net.parameters()),
            "temperature": temperature,
            "difference_from_torch": export.check_against_torch(temporary, head, batch.iq),
        }
        thresholds = calibrate.fit_thresholds(Model(temporary), recipe.seed, scenes)
        contract = replace(contract, thresholds=thresholds, provenance=provenance)
        export.save(graph, contract, temporary)
