"""Where processor time goes: each thread's stack is sampled, and charged with the thread's time."""

import linecache
import re
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from itertools import chain, starmap, tee
from pathlib import Path
from types import FrameType

_PERIOD_S = 1e-3
_PACKAGE = f"{Path(__file__).parents[1]}/"
_NATIVE, _OTHER = "C++ threads", "other"

# Matched against "file: source line", from the innermost call outwards. The line names the native
# function in which a thread is, and our own files start with "@".
_STAGES = {
    "network": r"/onnxruntime/|^@nets/(?!features)|^@core/(runner|session|gpu_)",
    "backward": r"/torch/autograd/",
    "optimiser": r"/torch/optim/",
    "features": r"^@nets/features|^@core/.*: .*(kernel|measure_wifi)\w*\(",
    "finding": r"^@core/(bands|floor|lobes|stretches|signal_judge)",
    "symbols": r"^@core/(clock|symbols|naming)",
    "filtering": r"^@core/(\w*denoise|tilings|repairs)",
    "front end": r"^@core/(frontend|windower)",
    "joining": r"^@core/(\w+_judge|verdicts|channels)",
    "printing": r"^@(cli/report|core/json_lines|blocks/json_sink)",
    "writing": r"^@data/(sigmf_(writer|appender|revision)|outputs|updating|clips)",
    "reading": r"^@data/(?!classifying|denoising|annotating|datatypes)",
    "waveforms": r"^@synth/(wifi/|others|emitters|modulations|narrowband)",
    "channel": r"^@synth/(?!units)",
    "reports": r"^@survey/|/matplotlib/",
    "model calls": r"^@core/model",
    "flowgraph": r"^@blocks/",
    "training": r"^@train/",
}
# These take all that they call.
_WHOLE = {"imports": r"^<frozen importlib", "loading": r"^@.*: .*\bModel\("}
_WAITING = re.compile(r"/(threading|queue|selectors|futures/thread)\.py$")


@cache
def _stage_of_line(file: str, line: int) -> str | None:
    text = f"{file.replace(_PACKAGE, '@')}: {linecache.getline(file, line)}"
    marks = (_WHOLE | _STAGES).items()
    return next((stage for stage, mark in marks if re.search(mark, text)), None)


def _stage(frame: FrameType | None) -> str:
    found = None
    while frame:
        if (stage := _stage_of_line(frame.f_code.co_filename, frame.f_lineno or 0)) in _WHOLE:
            return str(stage)
        found, frame = found or stage, frame.f_back
    return found or _OTHER


def _thread_seconds() -> dict[int, float]:
    """The processor time of each thread that is in Python."""
    # No bytecode runs between listing the threads and reading their clocks, so none can end.
    idents, again = tee(chain.from_iterable(starmap(sys._current_frames, [()])))
    clocks = map(time.pthread_getcpuclockid, again)
    return dict(zip(idents, map(time.clock_gettime, clocks), strict=True))


def profile(job: Callable[[], object]) -> dict[str, float]:
    """Runs the job, and returns each stage's share of this process's time, largest first."""
    spent: dict[str, float] = defaultdict(float)
    done, charged, started = threading.Event(), _thread_seconds(), time.process_time()

    def sample() -> None:
        ended = False
        while not ended:
            ended = done.wait(_PERIOD_S)
            frames, seconds = sys._current_frames(), _thread_seconds()
            for thread in frames.keys() & seconds.keys() - {threading.get_ident()}:
                # What a waiting thread has done goes to the place where it is next found at work.
                if ended or not _WAITING.search(frames[thread].f_code.co_filename):
                    before, now = charged.get(thread, 0), seconds[thread]
                    spent[_stage(frames[thread])] += now - before if now >= before else now
                    charged[thread] = now
        spent[_NATIVE] = time.process_time() - started - time.thread_time() - sum(spent.values())

    sampler, interval = threading.Thread(target=sample), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)  # or samples would wait for the calls that release the GIL
    sampler.start()
    try:
        job()
    finally:
        done.set()
        sampler.join()
        sys.setswitchinterval(interval)
    total = sum(seconds for seconds in spent.values() if seconds > 0)
    stages = sorted(spent, key=spent.__getitem__, reverse=True)
    return {stage: spent[stage] / total for stage in stages if spent[stage] > 0}
