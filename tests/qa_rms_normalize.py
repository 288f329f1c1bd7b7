import numpy as np
import pytest
from stream_harness import CHUNKINGS, noise, run

from gnuradio.cognitive._blocks import rms_normalize

either_dc = pytest.mark.parametrize("remove_dc", [False, True])


def normalized(iq, remove_dc=False):
    iq = iq.astype(np.complex128)
    iq = iq - iq.mean() if remove_dc else iq
    gain = np.sqrt(np.mean(np.abs(iq) ** 2))
    return iq / gain, gain


@either_dc
@pytest.mark.parametrize("count", [2, 100, 250])
def test_each_stretch_of_a_stream_gets_unit_rms_and_its_gain(remove_dc, count):
    iq = 3 * noise(count) + (2 - 1j)
    out = run(rms_normalize(window=100, remove_dc=remove_dc), iq)
    starts = range(0, count, 100)
    parts, gains = zip(*(normalized(iq[n : n + 100], remove_dc) for n in starts), strict=True)
    np.testing.assert_allclose(out.iq, np.concatenate(parts), atol=1e-6)
    assert out.tags == [(n, "rms_gain", pytest.approx(gains[n // 100])) for n in starts]


@either_dc
def test_windows_give_the_same_bits_as_a_stream(remove_dc):
    iq = noise(640) + 1
    rows = run(rms_normalize(64, vector=True, remove_dc=remove_dc), iq.reshape(-1, 64))
    stream = run(rms_normalize(64, remove_dc=remove_dc), iq)
    assert rows.iq.tobytes() == stream.iq.tobytes()
    assert [(64 * n, gain) for n, gain in rows.tagged("rms_gain")] == stream.tagged("rms_gain")


@pytest.mark.parametrize(("window", "vector"), [(1, False), (101, False), (64, True)])
@pytest.mark.parametrize("chunking", CHUNKINGS)
def test_chunking_changes_nothing_and_tags_pass(window, vector, chunking):
    iq = noise(1280)
    iq[700] = np.nan
    iq = iq.reshape(-1, window) if vector else iq
    marks = [(n, "mark", n) for n in (0, 1, 17, len(iq) - 1)]
    whole = run(rms_normalize(window, vector), iq, marks)
    assert [tag for tag in whole.tags if tag[1] == "mark"] == marks
    assert run(rms_normalize(window, vector), iq, marks, chunking).same_as(whole)


def test_a_stretch_may_be_longer_than_the_buffers():
    iq = noise(300_000)
    np.testing.assert_allclose(run(rms_normalize(1 << 20), iq).iq, normalized(iq)[0], atol=1e-6)


@pytest.mark.parametrize("vector", [False, True])
def test_an_empty_stream_gives_nothing(vector):
    out = run(rms_normalize(64, vector), np.zeros((0, 64) if vector else 0))
    assert out.iq.size == 0
    assert out.tags == []


@either_dc
@pytest.mark.parametrize("amplitude", [1e-9, 1e-3, 1e3, 1e15, 5e37])
def test_gain_does_not_change_the_output(remove_dc, amplitude):
    iq = noise(1024) + 0.5
    expected, gain = normalized(iq, remove_dc)
    out = run(rms_normalize(remove_dc=remove_dc), iq * np.float32(amplitude))
    np.testing.assert_allclose(out.iq, expected, atol=2e-6)
    assert out.tagged("rms_gain") == [(0, pytest.approx(gain * amplitude, rel=1e-6))]


def test_a_weak_signal_survives_the_removal_of_a_strong_dc():
    iq = 1e-6 * noise(1024) + np.complex64(1 + 1j)
    out = run(rms_normalize(remove_dc=True), iq)
    np.testing.assert_allclose(out.iq, normalized(iq, remove_dc=True)[0], atol=1e-5)


@either_dc
@pytest.mark.parametrize("vector", [False, True])
def test_padding_is_left_out_and_stays_zero(remove_dc, vector):
    rows = (noise(128) + 1).reshape(2, 64)
    rows[1, 10:] = 0
    tags = [(1 if vector else 64, "window_valid", 10)]
    out = run(rms_normalize(64, vector, remove_dc), rows if vector else rows.ravel(), tags)
    last = out.iq.ravel()[64:]
    np.testing.assert_allclose(last[:10], normalized(rows[1, :10], remove_dc)[0], atol=1e-6)
    assert not last[10:].any()


@pytest.mark.parametrize("value", [10**6, -1, "all"])
def test_an_impossible_window_valid_is_ignored(value):
    iq = noise(64)
    out = run(rms_normalize(64), iq, [(0, "window_valid", value)])
    np.testing.assert_allclose(out.iq, normalized(iq)[0], atol=1e-6)


@either_dc
def test_nan_and_inf_become_zeros_and_are_counted(remove_dc):
    rows = (noise(192) + 1).reshape(3, 64)
    bad = [0, 9, 63]
    rows[1, bad] = [np.nan, complex(1, np.inf), -np.inf]
    rows[2] = np.nan
    out = run(rms_normalize(64, True, remove_dc), rows)
    expected = normalized(np.delete(rows[1], bad), remove_dc)[0]
    np.testing.assert_allclose(np.delete(out.iq[1], bad), expected, atol=1e-6)
    assert not out.iq[1, bad].any()
    assert not out.iq[2].any()
    assert out.tagged("bad_samples") == [(1, 3), (2, 64)]


@pytest.mark.parametrize(
    ("amplitude", "options"), [(0, {"floor": 0}), (1e-14, {}), (0.01, {"floor": 0.1})]
)
def test_silence_is_not_amplified(amplitude, options):
    iq = noise(1024) * np.float32(amplitude)
    out = run(rms_normalize(**options), iq)
    np.testing.assert_array_equal(out.iq, iq)
    assert out.tagged("rms_gain") == [(0, 1.0)]


@pytest.mark.parametrize("level", [0.1 + 0.7j, -3.3e14])
def test_a_constant_less_its_dc_is_exactly_zero(level):
    assert not run(rms_normalize(1001, remove_dc=True, floor=0), np.full(1500, level)).iq.any()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"window": 0}, "window is 0"),
        ({"window": 2**31}, "1048576"),
        ({"floor": -120}, "not in dB"),
        ({"floor": float("nan")}, "floor is nan"),
    ],
)
def test_bad_settings_are_refused(options, words):
    with pytest.raises(ValueError, match=words):
        rms_normalize(**options)
