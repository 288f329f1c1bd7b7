"""The augmentations, corruptions, classical filters and measures around RadioLLM."""

import numpy as np
import pytest
import torch

from gnuradio.cognitive.data.frames import split
from gnuradio.cognitive.synth.units import power
from gnuradio.cognitive.train.radiollm import augment, filters, scores, sets, tasks


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="module")
def clean():
    return sets.read(sets.generated(0, 4, sps=8), np.arange(52))


def test_a_generated_frame_depends_on_its_index_alone():
    frames = sets.generated(3, 10, (0, 18))
    assert np.array_equal(frames.read(np.array([7, 200]))[1], frames.read(np.array([200]))[0])
    assert (len(frames), frames.snr_db[[9, 10]].tolist()) == (260, [0, 18])


def test_pretraining_takes_only_frames_of_14_db_or_more(rng):
    frames = sets.generated(0, 10, sets.RADIOML_SNRS_DB)
    parts = sets.for_pretraining(frames, split(frames), rng)
    assert set(frames.snr_db[parts.train]) == {14, 16, 18}


def test_augmentations_keep_a_frames_power_and_warping_keeps_its_order(clean, rng):
    before = clean.copy()
    assert power(augment.augment(clean, rng)) == pytest.approx(1, abs=0.01)
    assert np.array_equal(clean, before)
    times = augment.warp(np.tile(np.arange(128, dtype=np.complex64), (20, 1)), rng).real
    assert (np.diff(times) > 0.8).all() and times[:, -1] == pytest.approx(127, abs=1e-3)
    assert 0.5 < np.abs(times - np.arange(128)).max() < 3


@pytest.mark.parametrize(("protocol", "true_db"), [(tasks.FIELD, 10), (tasks.PAPER, 7)])
def test_the_papers_noise_is_3_db_above_its_label(clean, rng, protocol, true_db):
    noise = protocol.add_noise(clean, np.full(len(clean), 10), rng) - clean
    assert -10 * np.log10(power(noise)) == pytest.approx(true_db, abs=0.2)


def test_masks_hide_scattered_samples_or_one_run(rng):
    hidden = [~tasks.draw_visible((3, 128), rng) for _ in range(300)]
    runs = [np.count_nonzero(np.diff(mask[0], prepend=False, append=False)) == 2 for mask in hidden]
    assert np.mean(runs) == pytest.approx(0.4, abs=0.08)
    for mask, run in zip(hidden, runs, strict=True):
        assert (0.095 < mask.mean() < 0.255) if run else (0.195 < mask.mean() < 0.505)


@pytest.mark.parametrize("protocol", tasks.PROTOCOLS.values())
def test_an_easy_set_pulls_as_hard_as_a_hard_one(protocol):
    scales = torch.tensor([0.1, 100], requires_grad=True)
    sum(protocol.loss(scale * torch.tensor([1.0, 2.0])) for scale in scales).backward()
    assert (scales.grad * scales).tolist() == pytest.approx([1, 1], abs=0.01)


def test_ssim_is_that_of_scikit_image_and_ignores_gain():
    t = np.arange(128)[None]
    reference, output = np.exp(0.2j * t), np.exp(0.2j * t) + 0.3 * np.exp(1.1j * t)
    assert scores.ssim(output, reference) == pytest.approx(0.932949, abs=1e-6)
    assert scores.ssim(3 * reference + 1 + 1j, reference) == pytest.approx(1)


def test_kappa_of_a_worked_example():
    assert scores.kappa(np.array([[20, 5], [10, 15]])) == pytest.approx(0.4)


def test_scores_count_each_class_and_snr():
    frames = sets.generated(0, 2, (0, 10))
    found = scores.classification(lambda iq: np.eye(13)[[0] * len(iq)], frames, np.arange(6))
    assert (found["accuracy"], found["kappa"]) == pytest.approx((4 / 6, 0))
    assert found["snr_db"] == {"0": 0.5, "10": 1}
    assert [row["BPSK"] for row in found["confusion"].values()] == [4, 2]


def test_the_filters_remove_the_noise_outside_the_band(clean, rng):
    noisy, noise = tasks.FIELD.add_noise(clean, np.zeros(52), rng), np.ones(52)
    blind, told = (filters.wiener(noisy, noise, 2, given) for given in (None, clean))
    smoothed = filters.savitzky_golay(noisy, 15, 2)
    gains = [scores.gain_db(noisy, output, clean) for output in (smoothed, blind, told)]
    assert min(gains) > 6.5 and max(gains) == gains[2] > 8.5
