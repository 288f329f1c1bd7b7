import logging
import tracemalloc
from itertools import repeat

import numpy as np
import pytest
import tiny_models
from gnuradio import cognitive
from stream_harness import noise

from gnuradio.cognitive.core import shipped
from gnuradio.cognitive.core.contract import denoiser_contract
from gnuradio.cognitive.core.errors import ModelError, RecordingError


@pytest.fixture
def load(tmp_path):
    def load(write, threads=1, **shape):
        return cognitive.Model(write(tmp_path / "tiny.onnx", **shape), threads)

    return load


@pytest.mark.parametrize("context", [0, 1, 16, 32])
def test_every_length_keeps_its_samples_in_place(load, context):
    model, iq = load(tiny_models.identity, context=context, batch=2), noise(530)
    for length in range(len(iq)):
        out = cognitive.denoise(iq[:length], model)
        assert out.dtype == np.complex64 and out.shape == (length,)
        assert np.abs(out - iq[:length]).max(initial=0) < 1e-6


def test_a_filter_acts_as_it_would_on_the_whole_stream(load):
    iq = noise(3001)
    out = cognitive.denoise(iq, load(tiny_models.fir))
    np.testing.assert_allclose(out, np.convolve(iq, tiny_models.TAPS, "same"), atol=1e-3)


@pytest.mark.parametrize("length", [129, 1000, 1088])
def test_windows_that_disagree_leave_no_seam(load, length):
    ramp = np.arange(length).astype(np.complex64)  # one window's mean is 96 above the last one's
    steps = np.diff(cognitive.denoise(ramp, load(tiny_models.window_mean)).real)
    assert steps.min() > -1e-3 and steps.max() < 96 * np.pi / 2 / 32


@pytest.mark.parametrize("length", [1, 50, 128, 130, 1000])
def test_the_model_is_shown_no_padding_at_either_end(load, length):
    out = cognitive.denoise(np.full(length, 2j), load(tiny_models.window_mean))
    np.testing.assert_allclose(out, 2j, atol=1e-5)


@pytest.mark.parametrize("threads", [1, 3])
def test_chunks_and_threads_do_not_change_a_bit(load, threads):
    iq, rng = noise(5000), np.random.default_rng(1)
    expected = cognitive.denoise(iq, load(tiny_models.batch_mean))
    denoiser = cognitive.Denoiser(load(tiny_models.batch_mean, threads))
    for cuts in (0, 3, 40, 3000):
        chunks = np.split(iq, np.sort(rng.integers(0, len(iq), cuts)))
        out = np.concatenate([*map(denoiser.push, chunks), denoiser.finish()])
        assert out.tobytes() == expected.tobytes()


@pytest.mark.parametrize("level", [1e-30, 1e-9, 1e30])
def test_the_level_changes_only_the_scale(load, level):
    model, iq = load(tiny_models.batch_mean), noise(700)
    out = cognitive.denoise(iq * np.float32(level), model).astype(complex) / level
    np.testing.assert_allclose(out, cognitive.denoise(iq, model), atol=1e-5)


def test_silence_stays_silence(load):
    out = cognitive.denoise(np.append(noise(200), np.zeros(800)), load(tiny_models.batch_mean))
    assert not out[328:].any()


def test_bad_samples_spoil_only_themselves_and_are_reported_once(load, caplog):
    iq, bad = noise(2000), [0, 100, *range(500, 800), 1999]
    spoilt = iq.copy()
    spoilt[bad] = np.resize([np.nan, complex(1, np.inf), -np.inf], len(bad))
    with caplog.at_level(logging.WARNING):
        out = cognitive.denoise(spoilt, load(tiny_models.fir))
    assert len(caplog.records) == 1
    assert out[bad].tobytes() == spoilt[bad].tobytes()
    iq[bad] = out[bad] = 0
    expected = np.convolve(iq, tiny_models.TAPS, "same")
    expected[bad] = 0
    np.testing.assert_allclose(out, expected, atol=1e-3)


def test_a_long_stream_takes_flat_memory(load):
    denoiser, chunk = cognitive.Denoiser(load(tiny_models.identity, batch=64)), noise(10_000)
    tracemalloc.start()
    samples = sum(map(len, denoiser.stream(repeat(chunk, 200))))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert samples == 2_000_000 and peak < 2e6


def test_a_model_runs_complex_windows_a_batch_at_a_time(load):
    model, windows = load(tiny_models.batch_mean), noise(10 * 128).reshape(10, 128)
    out = model.run(windows)
    assert out.dtype == np.complex64 and out.shape == windows.shape
    np.testing.assert_array_equal(out[4:8], model.run(windows[4:8]))


def test_the_wrong_kind_of_model_or_samples_is_refused(load, model):
    denoiser = load(tiny_models.identity)
    with pytest.raises(ModelError, match="is a classifier"):
        cognitive.denoise(noise(9), model)
    with pytest.raises(ModelError, match="is a denoiser"):
        cognitive.classify(noise(9), 20e6, denoiser)
    with pytest.raises(RecordingError, match="not complex"):
        cognitive.denoise(np.ones(9), denoiser)


def test_at_most_two_windows_overlap():
    with pytest.raises(ValueError, match="context is over"):
        denoiser_contract("wide", 128, 33, {})


def test_radiollm_is_sought_in_the_cache_under_the_hash_of_its_weights(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(shipped, "_PRETRAINED", tmp_path)
    weights = [tmp_path / f"radiollm-{part}.safetensors" for part in (1, 2)]
    for path in reversed(weights):
        path.write_text(path.name)
    assert shipped.shipped_weights("radiollm") == weights
    built = tiny_models.identity(shipped.built_path("radiollm"))
    assert built.parent == tmp_path / "gr-cognitive"
    assert len(cognitive.denoise(noise(9), "radiollm")) == 9
    weights[1].write_text("a later release")
    with pytest.raises(ModelError, match="`gr-cognitive models build radiollm`"):
        cognitive.denoise(noise(9), "radiollm")


def test_a_model_with_stages_gets_a_short_stream_as_it_is(load):
    model, shapes = load(tiny_models.identity), []
    object.__setattr__(model.contract, "stages", ("any",))
    model.run = lambda windows: shapes.append(windows.shape) or windows
    np.testing.assert_allclose(cognitive.denoise(noise(50), model), noise(50), atol=1e-6)
    assert shapes == [(1, 50)]


def test_only_a_repair_needs_scipy(load, python):
    result = python(
        "-c",
        "import sys; sys.modules['scipy'] = None; from gnuradio import cognitive;"
        f"cognitive.denoise([1j] * 999, '{load(tiny_models.identity).path}')",
    )
    assert result.returncode == 0, result.stderr
