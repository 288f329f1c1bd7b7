"""The compiled transforms and local means, against NumPy and SciPy."""

import numpy as np
import pytest
from scipy import fft, ndimage, signal

from gnuradio.cognitive.core.native import dsp
from gnuradio.cognitive.core.sampling import low_pass
from gnuradio.cognitive.core.tilings import PEDESTAL, TILINGS
from gnuradio.cognitive.synth.units import noise


def assert_close(found, wanted):
    assert found.shape == wanted.shape
    assert abs(found - wanted).max() < 1e-5 * abs(wanted).max()


@pytest.mark.parametrize("lanes", [4, 8, 16])
@pytest.mark.parametrize(
    "shape", [1, 14, 250, 2310, 16384, 3**5 * 121, (1, 8), (19, 88), (33, 512)]
)
def test_the_transform_is_numpys_at_every_vector_width(shape, lanes):
    iq = noise(np.prod(shape), np.random.default_rng(0)).reshape(shape)
    assert_close(dsp.fft(iq, False, lanes), np.fft.fft(iq))
    assert_close(dsp.fft(iq, True, lanes), np.fft.ifft(iq, norm="forward"))


def test_only_fast_sizes_are_transformed():
    assert all(dsp.fast_size(size) == fft.next_fast_len(size) for size in range(1, 5000, 7))
    for shape in (0, 13, (2, 12), (2, 0), (2, 2, 8)):
        with pytest.raises(ValueError, match="Pass"):
            dsp.fft(np.zeros(shape, np.complex64))


@pytest.mark.parametrize("lanes", [4, 8, 16])
@pytest.mark.parametrize("count", [5, 700])
def test_interpolation_weighs_the_samples_around_each_position(count, lanes):
    iq, bank = noise(count, np.random.default_rng(0)), low_pass(1)
    taps, places = bank.shape[1], np.arange(-8, count + 8)
    wanted = np.correlate(np.pad(iq, 8 + taps // 2), bank[64, :, 0])[1:]
    assert_close(dsp.interpolate(iq, places + 0.25, bank, lanes), wanted)
    assert not dsp.interpolate(iq, np.tile([np.nan, np.inf, -1e30, 1e30], 5), bank, lanes).any()


@pytest.mark.parametrize("lanes", [4, 8, 16])
@pytest.mark.parametrize(("count", "order"), [(8, 1), (544, 32), (1500, 64)])
def test_prediction_is_scipys_filter_each_way(count, order, lanes):
    rng = np.random.default_rng(0)
    iq, taps = noise(count, rng), noise(order + 1, rng)
    assert_close(
        dsp.autocorrelation(iq, order), signal.correlate(iq, iq)[count - 1 :][: order + 1] / count
    )
    forward = np.pad(signal.convolve(iq, taps, "valid"), (order, 0))
    backward = np.pad(signal.correlate(iq, taps, "valid"), (0, order))
    assert_close(dsp.prediction_errors(iq, taps, lanes), abs(np.array([forward, backward])) ** 2)
    with pytest.raises(ValueError, match="Pass more samples"):
        dsp.prediction_errors(iq[:order], taps)


@pytest.mark.parametrize("reach", [(0, 0), (0, 5), (3, 0), (2, 7), (38, 11), (39, 1), (999, 0)])
def test_box_means_wrap_bins_but_not_rows(reach):
    cells = np.random.default_rng(0).exponential(size=(40, 23))
    box = [2 * away + 1 for away in reach]
    sums, counts = (
        ndimage.uniform_filter(each, box, mode=("constant", "wrap")) for each in (cells, cells**0)
    )
    assert_close(dsp.box_means(cells, [reach])[0], sums / counts)


def test_a_strong_cell_leaves_no_trace_beyond_its_reach():
    cells = np.ones((1, 100))
    cells[0, 10] = 1e20
    assert dsp.box_means(cells, [(0, 3)])[0, 0, 14:] == pytest.approx(1)


def test_the_spectrogram_reads_noise_as_its_power_without_the_dc():
    cells = dsp.spectrogram(2 * noise(100_000, np.random.default_rng(0)) + 5j, 64, 5j)
    assert cells.mean(0) == pytest.approx(np.full(64, 4), rel=0.1)


@pytest.mark.parametrize("tiling", TILINGS)
def test_a_tiling_gives_back_what_training_expects(tiling):
    rng = np.random.default_rng(0)
    iq = noise(8192, rng)
    spectra = tiling.analyse(iq)
    means = np.exp(tiling.describe(spectra, 1)) - PEDESTAL
    assert means.mean((1, 2)) == pytest.approx(1, abs=0.05)
    cells = abs(spectra.reshape(*spectra.shape[:2], -1, tiling.bins)) ** 2 * 2 / tiling.size
    assert_close(means[0], cells.mean((1, 3)))
    out = np.zeros_like(iq)
    tiling.synthesise(spectra, means[0] ** 0, np.ones(1), out)
    assert_close(out, iq)

    gains, shares = rng.random(means[0].shape), rng.random(256)
    frames = np.fft.ifft(spectra * gains.repeat(tiling.bins, 1)[:, None]) * tiling.taper
    wanted = tiling.overlap_add(frames.reshape(-1, tiling.size)) * shares.repeat(32)
    tiling.synthesise(spectra, gains, shares, out)
    assert_close(out, iq + wanted)
    with pytest.raises(ValueError, match="Pass"):
        tiling.synthesise(spectra, gains[1:], shares, out)
    with pytest.raises(ValueError, match="Pass"):
        tiling.analyse(iq[1:])
