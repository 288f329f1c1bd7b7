"""Signals on other channels: beside this one's, under it, and in wide recordings."""

import json
from dataclasses import replace

import numpy as np
import pytest
from gnuradio import cognitive

from gnuradio.cognitive.core.channels import EchoFilter, channel_offsets
from gnuradio.cognitive.core.labels import WIFI
from gnuradio.cognitive.data import write_sigmf
from gnuradio.cognitive.synth.field import PAIRS, SETTINGS, overlap_scene, wide_scene
from gnuradio.cognitive.synth.scene import Air
from gnuradio.cognitive.train.overlap_scores import both_named, multi_label_scores
from gnuradio.cognitive.train.scoring import score

RATE, CENTRE_HZ = 80e6, 2.437e9
SENDING = {1: -25e6, 6: 0.0, 11: 25e6}
AIR = Air((15, 30), WIFI, mean_gap=8000, plain=True)


@pytest.fixture(scope="module")
def wide():
    """Three busy channels, and a DC spike."""
    networks = [replace(AIR, offset_hz=hz) for hz in SENDING.values()]
    iq, bursts = wide_scene(1_600_000, networks, RATE, np.random.default_rng(3))
    return iq + np.complex64(0.03 + 0.02j), bursts


@pytest.fixture
def wide_file(wide, tmp_path):
    _, meta = write_sigmf(tmp_path / "wide", [(wide[0], [])], RATE, "")
    fields = json.loads(meta.read_text())
    fields["captures"][0]["core:frequency"] = CENTRE_HZ
    meta.write_text(json.dumps(fields))
    return meta


def scored(bursts, verdicts, offset_hz):
    """(share right, false bursts) on one channel."""
    own = [replace(b, offset_hz=0.0) for b in bursts if b.offset_hz == offset_hz]
    result = score(own, [v for v in verdicts if not v.offset_hz], WIFI)
    return result.right(WIFI)[0] / len(own), result.false_bursts


def test_two_steady_protocols_are_both_named_and_placed(model):
    rng, counts = np.random.default_rng(0), np.zeros(4)
    for pair in PAIRS * 10:
        iq, bursts = overlap_scene(60_000, pair, SETTINGS["O1-50"], 20, rng)
        counts += both_named(bursts, cognitive.classify(iq, 20e6, model), len(iq))
    assert counts[2] / counts[3] > 0.8


@pytest.mark.parametrize("offset_hz", [-15e6, -10e6, -5e6, 5e6, 10e6, 15e6])
def test_a_neighbours_bursts_are_marked_and_not_taken_for_this_channels(model, offset_hz):
    rng, airtime = np.random.default_rng(1), {}
    for _ in range(5):
        iq, _ = wide_scene(100_000, [replace(AIR, offset_hz=offset_hz)], 20e6, rng)
        for v in cognitive.classify(iq, 20e6, model):
            airtime[v.offset_hz] = airtime.get(v.offset_hz, 0) + v.sample_count
    assert airtime[offset_hz] > 0.8 * sum(airtime.values())
    assert airtime.get(0, 0) < 0.05 * sum(airtime.values())


@pytest.mark.parametrize("channel", SENDING)
def test_a_channel_is_picked_by_number_or_by_offset(model, wide, channel):
    iq, bursts = wide
    by_number = cognitive.classify(iq, RATE, model, channel=channel, frequency_hz=CENTRE_HZ)
    by_offset = cognitive.classify(iq, RATE, model, offset_hz=SENDING[channel])
    assert by_number == [v._replace(channel=channel) for v in by_offset]
    right, false = scored(bursts, by_offset, SENDING[channel])
    assert (right > 0.93, false <= 2) == (True, True)


def test_a_dc_spike_does_not_become_a_signal_on_another_channel(model):
    iq, _ = wide_scene(800_000, [Air(labels=())], 40e6, np.random.default_rng(0))
    assert cognitive.classify(iq + np.complex64(0.1j), 40e6, model, offset_hz=5e6) == []


def test_all_channels_report_each_burst_once_on_its_own(command, wide, wide_file):
    result = command("classify", wide_file, "--channel", "all", "--json")
    lines = map(json.loads, result.stdout.splitlines())
    verdicts = [cognitive.Verdict(**line, probabilities=()) for line in lines]
    assert len(verdicts) == pytest.approx(len(wide[1]), rel=0.05)
    for channel, offset_hz in SENDING.items():
        assert scored(wide[1], [v for v in verdicts if v.channel == channel], offset_hz)[0] > 0.93
    assert [v.sample_start for v in verdicts] == sorted(v.sample_start for v in verdicts)
    assert "channel 11: 802.11g" in result.stderr


def test_the_summary_counts_neighbours_apart(command, wide_file):
    result = command("classify", wide_file, "--offset", "-5e6")
    own, neighbours = result.stderr.split("neighbours")
    assert "neighbour at +5 MHz" in result.stdout
    assert "802.11g at +5 MHz" in neighbours
    assert "MHz" not in own


@pytest.mark.parametrize(
    ("arguments", "cure"),
    [
        (["--channel", "13"], "Choose from 1, 2, 3"),
        (["--channel", "six"], "such as 6"),
        (["--channel", "6", "--freq", "915MHz"], "No Wi-Fi channel"),
        (["--offset", "35M"], "within 31 MHz"),
        (["--offset", "far"], "not a frequency"),
        (["--offset", "5M", "--channel", "6"], "not allowed"),
        (["--freq", "2.4G"], "--channel"),
    ],
)
def test_a_channel_that_is_not_there_is_one_line(command, wide_file, arguments, cure):
    (line,) = command("classify", wide_file, *arguments).stderr.splitlines()
    assert cure in line


def test_a_channel_needs_the_recordings_frequency(command):
    arguments = "classify", cognitive.EXAMPLE_RECORDING, "--channel", 6
    assert "--freq" in command(*arguments).stderr
    assert command(*arguments, "--freq", "2437 MHz").stdout.splitlines()[1].split()[0] == "6"


@pytest.mark.parametrize(
    ("centre_hz", "expected"),
    [
        (2.48e9, {13: -8e6, 14: 4e6}),
        (5.19e9, {36: -10e6, 40: 10e6}),
        (5.965e9, {1: -10e6, 5: 10e6}),
    ],
)
def test_channel_numbers_follow_the_band(centre_hz, expected):
    assert channel_offsets("all", centre_hz, 11e6) == expected


def heard(channel, label="802.11g", power=-30, start=1000, count=4000, offset_hz=0.0):
    return cognitive.Verdict(start, count, label, 1, power, False, (), offset_hz, channel)


@pytest.mark.parametrize(
    ("other", "kept"),
    [
        (heard(5, offset_hz=5e6), False),  # the same burst, from next door
        (heard(7, power=-32), False),  # and misjudged as that channel's own
        (heard(11, "802.11n/ac", -55), False),  # a mirror image
        (heard(10, "unknown", -50, 2000, 500), False),  # a scrap of its skirt
        (heard(8, "802.11ax", -33), True),
        (heard(11, power=-33), True),
        (heard(1, power=-60, start=3000), True),
        (heard(11, offset_hz=10e6, start=9000), True),  # from past the recording's edge
    ],
)
def test_echoes_of_a_burst_go_and_other_bursts_stay(other, kept):
    echoes = EchoFilter(channel_offsets("all", CENTRE_HZ, 26e6), RATE)
    said = echoes.push([other], 6000) + echoes.push([heard(6)], 10**7) + echoes.push([], None)
    assert set(said) == {heard(6), *[other] * kept}


def test_firing_every_output_is_single_but_not_exact():
    truth = np.array([[1, 1, 0, 0, 0], [0, 1, 1, 0, 0], [1, 0, 1, 0, 0]])
    eager, right = (
        multi_label_scores(np.ones((3, 5)), truth),
        multi_label_scores(truth * 0.6, truth),
    )
    assert [eager[key] for key in ("exact", "single", "false_alarm", "auc")] == [0, 1, 1, 0.5]
    assert [right[key] for key in ("exact", "single", "false_alarm", "auc")] == [1, 1, 0, 1]
    assert eager["classes"]["802.11ax"] == {"precision": 2 / 3, "recall": 1, "windows": 2}
