"""The compiled twins of the staged networks, against the graphs that define them."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from gnuradio import cognitive
from onnx import numpy_helper

from gnuradio.cognitive.core.bands import Spectrum, find_band
from gnuradio.cognitive.core.clock import find_clock
from gnuradio.cognitive.core.contract import FLOOR, GAINS, NAMING, SYMBOLS
from gnuradio.cognitive.core.floor import measure_floor
from gnuradio.cognitive.core.native import dsp
from gnuradio.cognitive.core.probes import difference
from gnuradio.cognitive.core.runner import Runner
from gnuradio.cognitive.core.shipped import find_model
from gnuradio.cognitive.core.stage_kernels import TWINS, parameters_tensor, proven_twins
from gnuradio.cognitive.core.symbols import Symbols
from gnuradio.cognitive.core.tilings import TILINGS, whole_rows
from gnuradio.cognitive.synth import link

MODELS = {**dict.fromkeys((FLOOR, SYMBOLS, GAINS), "denoise-stream"), NAMING: "modulation"}

with_twins = pytest.mark.skipif(dsp.PRODUCT_LANES == 4, reason="only AVX2 makes the twins faster")


def inputs_of(name, samples, conditions):
    iq, _ = link.receive(name, samples, conditions, np.random.default_rng(0))
    spectrum, noise = Spectrum(iq), 10 ** (-conditions.snr_db / 10)
    band = find_band(spectrum, noise)
    symbols = Symbols(iq, band, find_clock(spectrum, band, noise), noise)
    return {
        FLOOR: [measure_floor(spectrum)[1][None]],
        GAINS: [tiling.describe(tiling.analyse(whole_rows(iq)), noise)[None] for tiling in TILINGS],
    } | dict.fromkeys((SYMBOLS, NAMING), (symbols.tokens, symbols.facts))


@pytest.fixture(scope="module")
def cases():
    """Noisy, clean, in bursts, shorter than a segment; then silent, and at full scale."""
    heard = [
        inputs_of("QPSK", 16384, link.Link(2, 0)),
        inputs_of("QAM64", 8192, link.Link(4, 30)),
        inputs_of("GFSK", 12000, link.Link(8, 15, burst_symbols=200)),
        inputs_of("OOK", 600, link.Link(8, 10)),
    ]
    return heard + [
        {stage: [np.full_like(x, fill) for x in inputs] for stage, inputs in heard[1].items()}
        for fill in (0, 4)
    ]


def parameters_of(stage):
    return Runner(find_model(MODELS[stage]), "").run([parameters_tensor(stage)], dict)[0]


@pytest.mark.parametrize("stage", MODELS)
def test_a_twin_gives_what_the_graph_gives_at_every_vector_width(cases, stage):
    graph, twin = cognitive.Model(MODELS[stage], kernel=False), TWINS[stage](parameters_of(stage))
    for case in cases:
        wanted = graph.stage(stage, *case[stage])
        for lanes in (4, 8, 16):
            for ours, theirs in zip(twin(case[stage], lanes), wanted, strict=True):
                assert abs(ours - theirs).max() < 1e-5 or difference(ours, theirs) < 0.003


@pytest.mark.parametrize("stage", MODELS)
def test_a_twin_refuses_what_does_not_fit(cases, stage):
    parameters, (first, *rest) = parameters_of(stage), cases[0][stage]
    for wrong in (parameters[:-1], np.append(parameters, 0)):
        with pytest.raises(ValueError, match="Pass"):
            TWINS[stage](wrong)
    for wrong in ([], [first[:0], *rest], [first[:, 1:], *rest], [first, *rest, first]):
        with pytest.raises(ValueError, match="Pass"):
            TWINS[stage](parameters)(wrong)


@with_twins
@pytest.mark.parametrize("name", ["denoise-stream", "modulation"])
def test_the_shipped_models_use_twins_and_older_files_their_graphs(name):
    runner = Runner(find_model(name), "")
    assert tuple(proven_twins(runner)) == runner.contract.stages
    assert not proven_twins(Runner(Path(__file__).parent / f"stored/{name}-format-4.onnx", ""))


@with_twins
@pytest.mark.parametrize("stage", MODELS)
def test_a_model_runs_its_twins(cases, stage):
    found = cognitive.Model(MODELS[stage]).stage(stage, *cases[0][stage])
    assert all(map(np.array_equal, found, TWINS[stage](parameters_of(stage))(cases[0][stage])))


@pytest.mark.parametrize("spoil", [np.negative, lambda values: np.append(values, values[:7])])
def test_the_graph_decides_when_the_parameters_are_not_its_own(cases, tmp_path, spoil):
    model = onnx.load(find_model("modulation"))
    (kept,) = (each for each in model.graph.initializer if each.name == parameters_tensor(NAMING))
    kept.CopyFrom(numpy_helper.from_array(spoil(numpy_helper.to_array(kept)), kept.name))
    model.graph.output[-1].type.tensor_type.shape.dim[0].dim_value = kept.dims[0]
    onnx.save(model, path := tmp_path / "edited.onnx")
    edited, graph = cognitive.Model(path), cognitive.Model("modulation", kernel=False)
    assert np.array_equal(*(each.stage(NAMING, *cases[0][NAMING]) for each in (edited, graph)))
