import json

import numpy as np
import pmt
import pytest
import tiny_models
from gnuradio import blocks, cognitive, gr
from stream_harness import finish, make_source, noise, rx_time

from gnuradio.cognitive.core.errors import ModelError, RecordingError

# The last frame is short. The model tells I from Q.
IQ = noise(2600).real * np.resize(np.repeat([1, 1j], 128), 2600).astype(np.complex64)
EXPECTED = [(128 * n, 128, tiny_models.LABELS[n % 2]) for n in range(20)]


@pytest.fixture
def any_rate(tmp_path):
    return cognitive.Model(tiny_models.frame_classifier(tmp_path / "frames.onnx"))


def spans(verdicts):
    return [(v["sample_start"], v["sample_count"], v["label"]) for v in verdicts]


def pdus(*chain, tags=()):
    graph, sink = gr.top_block(), blocks.message_debug()
    graph.connect(make_source(IQ, tags, None, None), *chain)
    graph.msg_connect(chain[-1], "pdus", sink, "store")
    graph.start()
    finish(graph)
    chain[-1].raise_if_failed()
    return [pmt.to_python(pmt.car(sink.get_message(n))) for n in range(sink.num_messages())]


@pytest.mark.parametrize("rate", [8e3, 1_234_567.0, 61.44e6])
def test_any_rate_gives_the_same_frames_for_arrays_and_blocks(any_rate, rate):
    verdicts = [v._asdict() for v in cognitive.classify(IQ, rate, any_rate)]
    assert spans(verdicts)[:-1] == EXPECTED and spans(verdicts)[-1][:2] == (2560, 40)
    sent = pdus(cognitive.burst_classifier(rate, any_rate))
    assert spans(sent) == spans(verdicts) and {v["sample_rate"] for v in sent} == {rate}


@pytest.mark.parametrize("rate", [0, 1280.0])
def test_wired_by_hand_it_takes_its_rate_from_a_tag(any_rate, rate):
    tags = [(0, "rx_time", rx_time(7, 0.0)), *[(0, "rx_rate", rate)] * bool(rate)]
    normalize = cognitive.rms_normalize(128, vector=True, remove_dc=False)
    classifier = cognitive.tprime_classifier(any_rate)
    sent = pdus(cognitive.iq_slicer(128, 128), normalize, classifier, tags=tags)
    assert spans(sent)[:-1] == EXPECTED and sent[5]["sample_rate"] == rate
    assert sent[5].get("rx_time") == ((7, 0.5) if rate else None)


def test_the_command_prints_any_label(any_rate, command, tmp_path):
    IQ.tofile(tmp_path / "in.cf32")
    arguments = "classify", "in.cf32", "--rate", "48k", "--model", any_rate.path
    lines = command(*arguments, "--json").stdout.splitlines()
    assert spans(map(json.loads, lines))[:-1] == EXPECTED
    assert len({len(row) for row in command(*arguments).stdout.splitlines()}) == 1


def test_any_rate_has_no_channel_to_place(any_rate):
    for place in ({"offset_hz": 1e3}, {"channel": 6, "frequency_hz": 2.437e9}):
        with pytest.raises(ModelError, match="no channel to place"):
            cognitive.classify(IQ, 20e6, any_rate, **place)
    with pytest.raises(ModelError, match="no channel to place"):
        cognitive.burst_classifier(20e6, any_rate, offset_hz=1e3)


def test_a_stated_rate_is_resampled_to_and_is_the_lowest(tmp_path):
    rate = 1_234_412.0
    model = cognitive.Model(tiny_models.frame_classifier(tmp_path / "rated.onnx", rate))
    assert spans(pdus(cognitive.burst_classifier(rate, model)))[:-1] == EXPECTED
    assert cognitive.classify(IQ, 2 * rate, model)[1][:2] == (256, 256)
    with pytest.raises(RecordingError, match="too low"):
        cognitive.classify(IQ, 1e6, model)
