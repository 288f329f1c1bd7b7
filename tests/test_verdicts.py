"""The rules that join a model's outputs into bursts, on outputs written by hand."""

from types import SimpleNamespace

import numpy as np
import pytest
from comparing import spans

from gnuradio.cognitive.core.burst_judge import BurstJudge
from gnuradio.cognitive.core.json_lines import json_line, verdict_line
from gnuradio.cognitive.core.labels import CLASSES
from gnuradio.cognitive.core.native import dsp
from gnuradio.cognitive.core.verdicts import Verdict
from gnuradio.cognitive.nets.wifi_stream import Shape
from gnuradio.cognitive.train.wifi_stream import make_contract

CONTRACT = make_contract(Shape())


class Stream:
    def __init__(self, samples):
        self.samples = samples
        tokens = samples // 256 + 64
        self.classes = np.zeros((7, tokens), np.float32)  # the last row is "holds a preamble"
        self.busy, self.starts = np.zeros((2, tokens * 8), np.float32)
        self.sides = np.zeros((2, 31, tokens), np.float32)
        self.iq = np.ones(tokens * 256, np.complex64)

    def burst(self, start, count, label, preamble=None, marked=True):
        self.busy[start // 32 : (start + count) // 32] = 1
        self.starts[start // 32] = marked
        first = (start + 128) // 256
        self.classes[:, first : (start + count) // 256 + 1] = np.eye(7)[
            CLASSES.index(label), :, None
        ]
        if preamble:
            self.classes[:, first : first + 3] = np.eye(7)[CLASSES.index(preamble), :, None]
            self.classes[6, first : first + 3] = 1
        return self

    def neighbour(self, start, count, label, offset_hz):
        """Whole tokens."""
        rows = self.sides[int(offset_hz > 0), :, start // 256 : (start + count) // 256]
        rows[15:23], rows[23, 0] = 1, 1
        if label:
            rows[[CLASSES.index(label), 6 + CONTRACT.offsets_hz.index(abs(offset_hz))]] = 1
        return self

    def verdicts(self, gain=1.0, batch=3, offset=0, ratio=(1, 1)):
        rows = np.vstack(
            [self.classes, self.busy.reshape(-1, 8).T, self.starts.reshape(-1, 8).T, *self.sides]
        )
        starts = range(0, max(self.samples - 2 * CONTRACT.context, 1), CONTRACT.hop)
        judge, out = BurstJudge(SimpleNamespace(contract=CONTRACT, passes_over_idle=False)), []
        judge.restart(offset, ratio)
        for index in range(0, len(starts), batch):
            some = starts[index : index + batch]
            outputs = np.array([rows[:, s // 256 : s // 256 + 64] for s in some])
            windows = np.array([self.iq[s : s + CONTRACT.window] for s in some])
            valid = self.samples - some[-1] if some[-1] == starts[-1] else None
            energies = dsp.slot_energies(windows, np.full(len(some), gain), CONTRACT.slot)
            out += judge.join(outputs, energies, valid)
        return out


@pytest.mark.parametrize("batch", [1, 2, 7])
def test_a_preambles_label_carries_across_windows(batch):
    stream = Stream(90_000).burst(9600, 64_000, "802.11n", preamble="802.11ac")
    assert spans(stream.verdicts(batch=batch)) == [(9600, 64_000, "802.11ac", False)]


def test_without_a_preamble_n_and_ac_are_one_label():
    (verdict,) = Stream(9000).burst(0, 6400, "802.11ac", marked=False).verdicts()
    assert (verdict.label, verdict.confidence) == ("802.11n/ac", 1)


def test_packets_back_to_back_are_two_even_at_a_seam():
    seam = CONTRACT.window - CONTRACT.context
    stream = Stream(40_000).burst(seam - 1280, 1280, "802.11g").burst(seam, 640, "802.11g")
    assert [v.sample_count for v in stream.verdicts(batch=1)] == [1280, 640]


def test_a_doubtful_dip_is_bridged_and_a_sure_gap_is_not():
    stream = Stream(9000).burst(320, 6400, "802.11b")
    stream.busy[100:110] = 0.45
    assert len(stream.verdicts()) == 1
    stream.busy[100:110], stream.iq[3200:3520], stream.iq[:320] = 0, 0.1, 0.1
    assert len(stream.verdicts()) == 2


def test_a_burst_with_no_start_and_the_power_of_idle_air_is_dropped():
    stream = Stream(20_000).burst(6400, 6400, "unknown", marked=False)
    assert stream.verdicts() == []
    stream.iq[6400:12_800] = 1.1
    assert len(stream.verdicts()) == 1


@pytest.mark.parametrize("batch", [1, 2, 7])
def test_overlapping_bursts_come_as_they_end_each_with_its_offset(batch):
    stream = Stream(60_000).burst(3200, 32_000, "802.11g").neighbour(512, 51_200, "802.11b", -15e6)
    stream.neighbour(25_600, 2560, "802.11ac", 10e6).neighbour(40_960, 2560, None, 5e6)
    assert [(*v[:3], v.offset_hz) for v in stream.verdicts(batch=batch)] == [
        (25_600, 2560, "802.11n/ac", 10e6),
        (3200, 32_000, "802.11g", 0),
        (512, 51_200, "802.11b", -15e6),
    ]


def test_a_blip_is_dropped():
    assert Stream(9000).burst(640, 96, "802.11g").verdicts() == []


def test_a_long_signal_comes_in_pieces_of_10_ms():
    assert spans(Stream(400_050).burst(0, 400_064, "unknown").verdicts()) == [
        (0, 200_000, "unknown", True),
        (200_000, 200_000, "unknown", True),
        (400_000, 50, "unknown", False),
    ]


def test_a_strong_unnamed_burst_lasts_as_long_as_its_power():
    stream = Stream(100_000).burst(3200, 9600, "unknown")
    stream.iq[3200:67_200] = 10
    assert spans(stream.verdicts()) == [(3200, 64_000, "unknown", False)]


def test_power_and_span_are_the_sources_far_past_32_bits():
    stream = Stream(9000).burst(640, 1600, "802.11g")
    (verdict,) = stream.verdicts(gain=0.01, offset=16 << 40, ratio=(16, 25))
    assert verdict[:2] == ((25 << 40) + 1000, 2500)
    assert verdict.power_dbfs == pytest.approx(-40, abs=0.01)


@pytest.mark.parametrize("extra", [{}, {"channel": 6}, {"bandwidth_hz": 1e3}])
@pytest.mark.parametrize("more", [{}, {"rx_time": (3, 0.5)}])
def test_a_verdicts_line_is_the_sinks(extra, more):
    verdict = Verdict(2**40, 7, 'a "b"\\ é', 0.123456, -1e-7, True, (1.0,), -2.5e6, **extra)
    fields = {key: value for key, value in verdict._asdict().items() if value is not None}
    del fields["probabilities"]
    assert verdict_line(verdict, more) == json_line(fields | more)
