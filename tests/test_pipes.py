"""Samples that come through a pipe give what a file gives, as they come, until Ctrl-C."""

import json
import os
import signal
import subprocess
import sys
import threading
import tracemalloc

import numpy as np
import pytest
from gnuradio import blocks, cognitive, gr
from qa_recording_source import play
from test_data_reading import IQ, archive, metadata, stored, wav

from gnuradio.cognitive.core.errors import RecordingError
from gnuradio.cognitive.data import open_recording
from gnuradio.cognitive.data.datatypes import Datatype

RAW = "--rate", "20M", "--format", "cu8"


@pytest.fixture
def fifo(tmp_path):
    """Makes a named pipe that a thread fills with these pieces."""

    def make(*pieces, name="fifo"):
        (path := tmp_path / name).unlink(missing_ok=True)
        os.mkfifo(path)

        def write():
            with path.open("wb", buffering=0) as pipe:
                for piece in pieces:
                    pipe.write(piece)

        threading.Thread(target=write, daemon=True).start()
        return path

    return make


@pytest.fixture
def air(scene, tmp_path):
    (tmp_path / "air.cu8").write_bytes(data := Datatype("u", 8).encode(scene[0]).tobytes())
    return data


def drained(path, *arguments):
    pipe = open_recording(path, *arguments, pipes=True)
    iq = np.concatenate(list(pipe.chunks(pipe.segments[0])))
    assert pipe.length == len(iq)
    return iq


@pytest.mark.parametrize("datatype", ["cu8", "ci16", "cf32"])
def test_pieces_may_end_inside_a_sample(fifo, caplog, datatype):
    data = stored(datatype) + b"\1"
    pieces = [data[at : at + 7] for at in range(0, len(data), 7)]
    np.testing.assert_array_equal(drained(fifo(*pieces, name=f"a.{datatype}"), 1e3), IQ)
    assert caplog.text.count("incomplete") == 1


@pytest.mark.parametrize("style", ["plain", "rf64", "streamed", "killed"])
def test_wav_brings_its_own_rate_and_format(fifo, tmp_path, style):
    np.testing.assert_array_equal(drained(fifo(wav(tmp_path, "ci24", style).read_bytes())), IQ)


def test_what_cannot_be_done_with_a_pipe_is_refused_by_name(fifo, tmp_path):
    packed = archive(tmp_path, {"a.sigmf-meta": metadata()}).read_bytes()
    for data, cause in (b"", "Nothing came"), (b"\1", "no samples"), (packed, "archive"):
        with pytest.raises(RecordingError, match=cause):
            drained(fifo(data), 1e3, "ci16")
    with pytest.raises(RecordingError, match="repeat"):
        cognitive.recording_source(fifo(b"1234"), 1e3, "ci16", repeat=True)


@pytest.mark.parametrize("name", ["-", "fifo"])
@pytest.mark.parametrize("job", ["annotate", "evaluate"])
def test_jobs_that_need_a_file_say_so(main, tmp_path, job, name):
    os.mkfifo(tmp_path / "fifo")
    status, _, errors = main(job, name)
    assert status == 1 and "is a pipe, and this job needs a file" in errors


def test_a_long_pipe_is_read_in_flat_memory(fifo):
    pipe = open_recording(fifo(*[bytes(1 << 20)] * 100), 1e6, "cf32", pipes=True)
    tracemalloc.start()
    samples = sum(map(len, pipe.chunks(pipe.segments[0])))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert samples == 100 << 17 and peak < 4 << 20


def test_the_block_plays_a_pipe_and_stops_while_one_is_quiet(fifo):
    out = play(cognitive.recording_source(fifo(stored("ci8")), 1e3, "ci8"))
    np.testing.assert_array_equal(out.iq, IQ)
    assert out.tagged("rx_rate") == [(0, 1e3)]

    reader, writer = os.pipe()
    os.write(writer, stored("ci8"))
    graph, source = gr.top_block(), cognitive.recording_source(f"/dev/fd/{reader}", 1e3, "ci8")
    graph.connect(source, blocks.null_sink(gr.sizeof_gr_complex))
    graph.start()
    graph.stop()
    graph.wait()
    source.raise_if_failed()
    os.close(reader), os.close(writer)


@pytest.mark.parametrize(
    "job",
    [
        ["classify", "--json"],
        ["classify", "--json", "--seconds", "0.004"],
        ["classify", "--json", "--channel", "all", "--freq", "2437M"],
        ["watch", "--allow", "802.11g"],
    ],
)
def test_a_pipe_gives_what_the_file_gives(main, fifo, air, job):
    def lines(file):
        status, out, _ = main(job[0], file, *job[1:], *RAW)
        assert status == 0
        return [json.loads(line) | {"clip": "", "time": ""} for line in out.splitlines()]

    assert lines(fifo(air)) == lines("air.cu8") != []


def test_a_pipe_is_surveyed_as_the_file_is(main, fifo, air, tmp_path):
    piped = json.loads(main("survey", fifo(air), "--json", "--html", "a.html", *RAW)[1])
    filed = json.loads(main("survey", "air.cu8", "--json", *RAW)[1])
    assert piped["channels"] == filed["channels"] and piped["ended"] == "complete"
    assert "data:image/jpeg" in (tmp_path / "a.html").read_text()
    assert "only once" in main("survey", fifo(air[:999]), "--channels", "1,6", *RAW)[2]


@pytest.mark.parametrize(
    "job",
    [
        ["classify", "-", "--json"],
        ["record", "/dev/stdin", "-o", "out", "--label", "x"],
        ["denoise", "-", "out"],
    ],
)
def test_ctrl_c_ends_a_pipe_that_stays_open_and_keeps_what_came(tmp_path, air, job):
    argv = [sys.executable, "-m", "gnuradio.cognitive.cli", *job, *RAW]
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(argv, cwd=tmp_path, **streams) as child:
        guard = threading.Timer(120, child.kill)
        guard.daemon = True
        guard.start()
        child.stdin.write(air * 4)  # more than the pipe holds, so the command is reading by now
        child.stdin.flush()
        if job[0] == "classify":
            assert "label" in json.loads(child.stdout.readline())
        child.send_signal(signal.SIGINT)
        child.stdout.read()
        guard.cancel()
        assert child.wait(120) == 0
        assert (b"Classified" if job[0] == "classify" else b"Wrote") in child.stderr.read()
    if job[0] != "classify":
        assert open_recording(tmp_path / "out").samples > 0
