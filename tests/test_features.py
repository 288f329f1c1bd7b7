import numpy as np
import pytest
import torch

from gnuradio.cognitive.core import frontend
from gnuradio.cognitive.core.native import dsp
from gnuradio.cognitive.nets import features
from gnuradio.cognitive.nets.preamble import LTF_OFFSET, PREAMBLE_CHANNELS, TOKEN
from gnuradio.cognitive.nets.tprime import LG, TPrime
from gnuradio.cognitive.synth import impairments, wifi
from gnuradio.cognitive.synth.units import noise, shift

WINDOW = 16384


def normalised(iq):
    (batch,) = frontend.windows([iq], 1, 1, WINDOW, WINDOW, True, 100)
    return batch.iq


@pytest.fixture(scope="module")
def cases(scene):
    iq = scene[0][: 6 * WINDOW]
    clipped = impairments.clip(iq[:WINDOW], iq.std() / 2)
    extra = [noise(WINDOW, np.random.default_rng(0)), np.zeros(WINDOW), clipped, iq[:5000]]
    windows = normalised(np.concatenate([iq, *extra]))
    return windows, features.measure(torch.view_as_real(torch.from_numpy(windows))).numpy()


@pytest.mark.parametrize("lanes", [4, 8, 16])
def test_kernel_matches_the_definition_at_every_vector_width(cases, lanes):
    windows, expected = cases
    error = np.abs(dsp.measure_wifi(windows, lanes) - expected) / (1 + np.abs(expected))
    assert error[:, :-PREAMBLE_CHANNELS].max() < 1e-3
    assert (error.max(1) > 1e-3).sum() <= 1  # a rounding error may tip one preamble search


def test_kernel_describes_as_the_definition_does(cases):
    expected = features.describe(torch.from_numpy(cases[1])).numpy()
    assert np.abs(dsp.describe_wifi(cases[1]) - expected).max() < 1e-3


def test_a_window_is_measured_alike_in_any_batch(cases):
    alone = [dsp.measure_wifi(window[None]) for window in cases[0]]
    assert np.array_equal(dsp.measure_wifi(cases[0]), np.concatenate(alone))


def test_features_are_finite_and_as_many_as_stated(cases):
    described = features.describe(torch.from_numpy(cases[1]))
    assert described.shape[1:] == (features.FEATURES, WINDOW // TOKEN)
    assert described.abs().max() < 100


@pytest.mark.parametrize("offset_hz", [0, 120e3, -310e3, 450e3, -560e3])
def test_preamble_is_timed_to_the_sample_at_any_frequency_offset(offset_hz):
    rng = np.random.default_rng(1)
    packet = shift(wifi.control_packet("802.11g", rng)[0], offset_hz)
    iq = noise(WINDOW, rng) * np.float32(0.1)
    iq[3000 : 3000 + len(packet)] += packet
    score, position, _, _, offset = dsp.measure_wifi(normalised(iq))[0, -PREAMBLE_CHANNELS:][:5]
    token = score.argmax()
    assert token * TOKEN + position[token] - LTF_OFFSET == 3000
    assert offset[token] / (2 * np.pi) * 20e6 == pytest.approx(abs(offset_hz), abs=4e3)


def test_kernel_refuses_windows_that_it_cannot_measure():
    with pytest.raises(ValueError, match="multiple of 4096"):
        dsp.measure_wifi(np.zeros((1, 1000), np.complex64))


def test_the_benchmark_baseline_is_the_published_network():
    assert sum(p.numel() for p in TPrime(*LG, classes=5).parameters()) == 6_826_501
