"""One verdict for each look of a chosen length."""

import json

import numpy as np
import pytest
from gnuradio import cognitive

from gnuradio.cognitive.core import frontend
from gnuradio.cognitive.core.classify import make_judge, model_windows
from gnuradio.cognitive.core.labels import TPRIME_CLASSES, merged
from gnuradio.cognitive.synth.field import steady_air, wide_scene
from gnuradio.cognitive.synth.scene import Air, make_scene


def steady(label, samples, snr_db, seed=0):
    return make_scene(samples, steady_air(label, snr_db), np.random.default_rng(seed))[0]


@pytest.mark.parametrize("seed", range(25))
def test_looks_cover_every_sample_once_however_the_windows_are_batched(model, scene, seed):
    rng = np.random.default_rng(seed)
    ms, iq = 0.05 * 200 ** rng.random(), scene[0][: round(150_000 ** rng.uniform(0.4, 1))]

    def looks(size):
        judge, batches = make_judge(model, ms), model_windows([iq], 20e6, model.contract, size)
        return [v for batch in batches for v in judge.push(batch.iq, batch.gains, batch.valid)]

    starts, singly, together = range(0, len(iq), round(ms * 20_000)), looks(1), looks(7)
    assert [v[:2] for v in singly] == [(s, min(starts.step, len(iq) - s)) for s in starts]
    assert [v[:3] for v in singly] == [v[:3] for v in together]
    assert [v.confidence for v in singly] == pytest.approx(
        [v.confidence for v in together], abs=1e-3
    )


def test_a_longer_look_hears_weaker_traffic(model):
    cases = [(label, steady(label, 80_000, -10, n)) for n in range(10) for label in TPRIME_CLASSES]

    def right(ms):
        return np.mean(
            [
                merged(verdict.label) == label
                for label, iq in cases
                for verdict in cognitive.classify(iq, 20e6, model, window_ms=ms)
            ]
        )

    assert right(0.1) < right(1) < right(4)
    assert right(4) >= 0.94


def test_the_longest_look_and_its_short_tail(model):
    iq = np.tile(steady("802.11ax", 500_000, -5), 5)[:2_000_020]
    verdicts = cognitive.classify(iq, 20e6, model, window_ms=100)
    assert [v[:3] for v in verdicts] == [(0, 2_000_000, "802.11ax"), (2_000_000, 20, "802.11ax")]


def test_each_look_has_its_own_label_and_power_in_the_sources_samples(model):
    parts = [steady("802.11b", 20_000, 20), np.zeros(20_000), steady("802.11ax", 20_000, 30)]
    iq = frontend.resample(np.concatenate(parts), 20e6, 25e6)
    iq[25_000:50_000] = 0
    verdicts = cognitive.classify(iq[:70_001], 25e6, model, window_ms=1)
    assert [v[:3] for v in verdicts] == [
        (0, 25_000, "802.11b"),
        (25_000, 25_000, "noise"),
        (50_000, 20_001, "802.11ax"),
    ]
    assert verdicts[0].power_dbfs == pytest.approx(10 * np.log10(parts[0].var()), abs=0.2)


def test_a_look_at_a_neighbour_alone_has_its_offset(model):
    air = Air((20, 20), ("802.11g",), steady=True, whole=False, offset_hz=-10e6)
    iq, _ = wide_scene(80_000, [air], 20e6, np.random.default_rng(0))
    assert [v.offset_hz for v in cognitive.classify(iq, 20e6, model, window_ms=2)] == [-10e6] * 2


@pytest.mark.parametrize("ms", [-1, 0.04, 101, float("nan")])
def test_a_length_out_of_range_is_refused(model, scene, ms):
    with pytest.raises(ValueError, match=r"0\.05 to 100"):
        cognitive.classify(scene[0], 20e6, model, window_ms=ms)


def test_the_command_gives_the_same_looks_and_refuses_a_model_without_them(
    command, model, tmp_path
):
    iq = steady("802.11g", 200_000, -5)
    iq.tofile(tmp_path / "a.cf32")
    arguments = "classify", "a.cf32", "--rate", "20M", "--window", "4", "--json"
    lines = map(json.loads, command(*arguments).stdout.splitlines())
    assert [(v["sample_start"], v["sample_count"], v["label"]) for v in lines] == [
        v[:3] for v in cognitive.classify(iq, 20e6, model, window_ms=4)
    ]
    (line,) = command(*arguments, "--model", "tprime-sm").stderr.splitlines()
    assert "wifi-stream" in line
