import json

import numpy as np
import pytest
import stream_harness as harness
from gnuradio import blocks, cognitive, gr

from gnuradio.cognitive.data import write_sigmf


def play(source):
    graph, sink = gr.top_block(), blocks.vector_sink_c()
    graph.connect(source, sink)
    graph.start()
    harness.finish(graph)
    source.raise_if_failed()
    return harness.collect(sink)


@pytest.mark.parametrize("most_items", [331, 1 << 20])
def test_samples_and_breaks_come_out_as_a_radio_gives_them(tmp_path, most_items):
    iq = harness.noise(5000)
    iq[7] = np.nan
    _, meta = write_sigmf(tmp_path / "two", [(iq, [])], 25e6, "")
    captures = [
        {
            "core:sample_start": 0,
            "core:frequency": 2412e6,
            "core:datetime": "1970-01-01T00:00:09.5Z",
        },
        {"core:sample_start": 3000, "core:frequency": 2437e6},
    ]
    meta.write_text(json.dumps(json.loads(meta.read_text()) | {"captures": captures}))
    source = cognitive.recording_source(meta)
    source.set_max_noutput_items(most_items)
    out = play(source)
    assert out.iq.tobytes() == iq.tobytes()
    assert out.tagged("rx_rate") == [(0, 25e6), (3000, 25e6)]
    assert out.tagged("rx_freq") == [(0, 2412e6), (3000, 2437e6)]
    assert out.tagged("rx_time") == [(0, (9, 0.5))]
    assert out.tagged("gap") == [(3000, True)]


def test_a_file_that_shrinks_is_an_error_and_no_hang(tmp_path):
    path = tmp_path / "x.cf32"
    harness.noise(5000).tofile(path)
    source = cognitive.recording_source(path, 20e6)
    path.write_bytes(b"")
    with pytest.raises(cognitive.CognitiveError, match="became shorter"):
        play(source)
