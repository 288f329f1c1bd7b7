"""`wifi-stream` from nothing to a calibrated ONNX file."""

import logging
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from ..core.classify import model_windows
from ..core.contract import Contract
from ..core.labels import CLASSES, N_OR_AC
from ..core.model import Model
from ..data import replacing
from ..nets.features import KERNEL, SLOTS
from ..nets.preamble import TOKEN
from ..nets.wifi_stream import OFFSETS_HZ, Shape
from ..synth.scene import Air, make_scene
from ..synth.units import SAMPLE_RATE
from . import calibrate, export
from .curriculum import CALIBRATION
from .feed import Recipe
from .look_fit import fit_looks, look_recipe
from .neighbour_fit import fit_namer
from .stream_export import Stages, build_graph, check_against_torch
from .stream_fit import fit_stream
from .stream_int8 import coarse_recipe, fit_coarse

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
        offsets_hz=OFFSETS_HZ,
    )


def train(recipe: Recipe, output: Path, checkpoint: Path) -> None:
    shape = Shape()
    net = fit_stream(recipe, shape, checkpoint)
    logger.info("Polishing on weak bursts.")
    polish = replace(recipe, steps=recipe.steps // 2 + 1, learning_rate=2e-3, steps_a_round=18)
    fit_stream(polish, shape, checkpoint.with_suffix(".polish.checkpoint"), net)

    logger.info("Learning to name neighbours.")
    namer = fit_namer(recipe, net, shape.window, checkpoint.with_suffix(".neighbours.checkpoint"))

    logger.info("Learning to run in 8 bits.")
    scenes = min(max(recipe.steps // 20, 8), 1500)  # a trial run stays short
    typical = calibrate.typical_features(recipe.seed, 8 * min(scenes // 4, 128), shape.window)
    coarse = fit_coarse(
        coarse_recipe(recipe), net, typical, checkpoint.with_suffix(".int8.checkpoint")
    )

    logger.info("Calibrating and exporting.")
    temperature = calibrate.fit_temperature(net, recipe.seed, 2 * scenes, shape.window)
    stages = Stages(net, temperature, namer)
    graph = build_graph(stages, shape.window, coarse)
    evidence = graph.graph.output[1].type.tensor_type.shape.dim[-1].dim_value
    contract = replace(make_contract(shape), evidence=evidence)
    iq, _ = make_scene(
        16 * contract.hop, Air(neighbours=1), np.random.default_rng([recipe.seed, CALIBRATION, 2])
    )
    (batch,) = model_windows([iq], SAMPLE_RATE, contract, 16)
    options = f"--seed {recipe.seed} --steps {recipe.steps}"
    with replacing(output) as temporary:
        export.save(graph, contract, temporary)
        difference = check_against_torch(temporary, stages, batch.iq)
        thresholds = calibrate.fit_thresholds(Model(temporary, provider="cpu"), recipe.seed, scenes)
        logger.info("Learning to judge looks.")
        stages.weigher = fit_looks(
            look_recipe(recipe), temporary, checkpoint.with_suffix(".looks.checkpoint")
        )
        provenance = {
            "command": f"gr-cognitive train wifi-stream {options}",
            "data": "generated scenes only",
            **export.VERSIONS,
            "recipe": asdict(recipe),
            "network": asdict(shape),
            "parameters": {
                name: sum(parameter.numel() for parameter in stage.parameters())
                for name, stage in stages.named_children()
            },
            "temperature": temperature,
            "difference_from_torch": difference,
        }
        contract = replace(contract, thresholds=thresholds, provenance=provenance)
        export.save(build_graph(stages, shape.window, coarse), contract, temporary)
