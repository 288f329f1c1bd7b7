"""The shipped model on other people's recordings, none of which it was trained on."""

import json

import numpy as np
import pytest
from comparing import kept
from scipy.signal import resample_poly

from gnuradio.cognitive import classify, open_recording
from gnuradio.cognitive.core import frontend
from gnuradio.cognitive.synth.units import amplitude, noise, unit_power


def test_real_packets_are_named(command, real_wifi):
    figures = json.loads(command("evaluate", real_wifi, "--json").stdout)
    assert figures["total"]["bursts"] > 350
    assert figures["total"]["right"] >= 0.97
    assert figures["total"]["false_share"] < 0.02
    assert all(figures["classes"][label]["right"] >= 0.95 for label in ("802.11g", "802.11n"))
    assert all(row["right"] >= 0.9 for row in figures["sources"].values() if row["bursts"])


def test_every_packet_from_other_generators_is_named(command, real_wifi):
    total = json.loads(command("evaluate", real_wifi / "vectors", "--json").stdout)["total"]
    assert (total["bursts"], total["right"], total["false_bursts"]) == (58, 1, 0)


@pytest.mark.parametrize("snr_db", [5, 15, 30])
def test_real_signals_that_are_not_wifi_are_not_called_wifi(model, real_wifi, snr_db):
    paths = sorted(real_wifi.glob("other_*.sigmf-meta"))
    assert paths
    for recording in map(open_recording, paths):
        signal = unit_power(frontend.resample(recording.read(), recording.sample_rate, 20e6))
        iq = np.pad(signal * amplitude(snr_db), 5000)
        verdicts = classify(iq + noise(len(iq), np.random.default_rng(0)), 20e6, model)
        airtime = sum(a.count for a in recording.annotations) * 20e6 / recording.sample_rate
        assert sum(v.sample_count for v in verdicts if v.label != "unknown") < 0.05 * airtime


@pytest.mark.parametrize(
    ("change", "stretch"),
    [
        pytest.param(lambda iq: iq * 1e3, 1, id="+60 dB"),
        pytest.param(lambda iq: iq * 1e-3, 1, id="-60 dB"),
        pytest.param(lambda iq: np.rint(iq * 127 / np.abs(iq.view("f4")).max()), 1, id="8 bits"),
        pytest.param(lambda iq: resample_poly(iq, 5, 4), 5 / 4, id="25 MS/s"),
        pytest.param(lambda iq: resample_poly(iq, 25, 16), 25 / 16, id="31.25 MS/s"),
        pytest.param(lambda iq: resample_poly(iq, 2, 1), 2, id="40 MS/s"),
    ],
)
def test_gain_datatype_and_rate_leave_the_verdicts_alone(model, real_wifi, change, stretch):
    same = total = 0
    for path in sorted(real_wifi.glob("*.sigmf-meta")):
        if not path.name.startswith("other_"):
            iq = open_recording(path).read()
            before, after = classify(iq, 20e6, model), classify(change(iq), 20e6 * stretch, model)
            same += kept(before, after, stretch)
            total += max(len(before), len(after))
    assert same >= 0.99 * total > 300
