"""Raw IQ or WAV that arrives through a pipe: read once, in order, for as long as it lasts."""

import fcntl
import os
import select
import stat
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ..core.errors import RecordingError
from .raw import HEAD_BYTES, describe_raw
from .recording import BLOCK, Recording, Segment, Storage, unreadable, whole_samples
from .wav import is_wav, read_header

_STANDARD_INPUT = ("-", "/dev/stdin", "/dev/fd/0")
_ENDLESS = 1 << 62
_PIPE_BYTES = 1 << 20  # the most that Linux grants by default; its usual 64 KiB is 0.4 ms of cf32
_FIRST_BYTE_S, _GATHER_S = 0.5, 0.02
_TAR_BLOCK = 512


def is_pipe(name: str | Path) -> bool:
    with suppress(OSError, ValueError):
        return os.fspath(name) in _STANDARD_INPUT or stat.S_ISFIFO(Path(name).stat().st_mode)
    return False


class _Flow:
    """held: bytes that have come and are not yet used. left: those still to come, at most."""

    def __init__(self, path: Path, descriptor: int) -> None:
        weakref.finalize(self, os.close, descriptor)
        with suppress(OSError, AttributeError):
            fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
        self._path, self._descriptor, self._poll = path, descriptor, select.poll()
        self._poll.register(descriptor, select.POLLIN)
        self.held, self.left, self.position, self.ended = b"", _ENDLESS, 0, False

    def receive(self, room: memoryview, timeout_s: float) -> int:
        try:
            if not self.left or not self._poll.poll(max(timeout_s, 0) * 1e3):
                return 0
            count = os.readv(self._descriptor, [room[: self.left]])
        except OSError as error:
            raise unreadable(self._path, error) from error
        self.left = self.left - count if count else 0
        return count

    def peek(self, least: int) -> bytes:
        room = memoryview(bytearray(HEAD_BYTES))
        while self.left and len(self.held) < least:
            self.held += room[: self.receive(room, _FIRST_BYTE_S)]
        return self.held

    def take(self, room: NDArray[np.uint8], unit: int) -> int:
        """The whole units that have come within a moment, as a count of bytes put in `room`."""
        view, filled = room.data, min(len(self.held), len(room))
        view[:filled], self.held = self.held[:filled], self.held[filled:]
        if filled < unit:
            filled += self.receive(view[filled:], _FIRST_BYTE_S)
        until = time.monotonic() + _GATHER_S
        while filled < len(room) and (
            more := self.receive(view[filled:], until - time.monotonic())
        ):
            filled += more
        whole = filled - filled % unit
        self.held = bytes(view[whole:filled]) + self.held
        return whole


@dataclass(frozen=True)
class Pipe(Recording):
    """Each read must start where the last ended. `samples` is only a bound; see `length`."""

    flow: _Flow = field(kw_only=True, repr=False, compare=False)

    @property
    def length(self) -> int | None:
        return self.flow.position if self.flow.ended else None

    def end(self) -> None:
        """As if its writer had closed it. Safe in a signal handler."""
        self.flow.ended = True

    def read(self, start: int = 0, count: int | None = None) -> NDArray[np.complex64]:
        raise RecordingError(f"{self.path} can be read only once. Save it to a file and pass that.")

    def chunks(
        self, segment: Segment, on_progress: Callable[[int], None] | None = None
    ) -> Iterator[NDArray[np.complex64]]:
        at, end = segment.start, segment.start + segment.count
        while at < end and self.length is None:
            if on_progress:
                on_progress(at)
            out = np.empty(min(BLOCK, end - at), np.complex64)
            if count := self.read_into(out, at):
                yield out[:count]
            at += count

    def _fill(self, out: NDArray[np.complex64], start: int) -> int:
        flow, datatype = self.flow, self.storage.datatype
        if start != flow.position:
            self.read()
        if flow.ended or not len(out):
            return 0
        stored = np.empty(len(out) * datatype.sample_bytes, np.uint8)
        size = flow.take(stored, datatype.sample_bytes)
        count = size // datatype.sample_bytes
        self._note(datatype.decode(stored[:size], out[:count]), start)
        flow.position += count
        if not flow.left and len(flow.held) < datatype.sample_bytes:
            self.end()
            whole_samples(self.path, len(flow.held), datatype, flow.position)
        return count


def open_pipe(name: str | Path, rate: float | None, format: str | None) -> Pipe:
    """Waits for the first bytes, which tell WAV from raw IQ."""
    is_input = os.fspath(name) in _STANDARD_INPUT
    path = Path("standard input" if is_input else name)
    if is_input and os.isatty(0):
        raise RecordingError("Standard input is a terminal. Pipe samples into it, or give a file.")
    try:
        flow = _Flow(path, os.dup(0) if is_input else os.open(path, os.O_RDONLY))
    except OSError as error:
        raise unreadable(path, error) from error
    if not (head := flow.peek(_TAR_BLOCK)):
        raise RecordingError(f"Nothing came through {path}. Check the program that feeds it.")
    if head[257:262] == b"ustar":
        raise RecordingError(f"A SigMF archive cannot come through {path}. Pass it as a file.")
    if is_wav(head):
        header = read_header(path, BytesIO(head := flow.peek(HEAD_BYTES)), rate, format)
        datatype, rate = header.datatype, header.rate
        # A writer that streams cannot know its size. One that names what follows the samples does.
        end = header.end if header.start < header.end < header.file_end - 1 else _ENDLESS
        flow.held, flow.left = head[header.start : end], min(flow.left, max(end - len(head), 0))
    else:
        datatype, rate = describe_raw(path, head, rate, format)
    storage = Storage(Path("/dev/stdin" if is_input else name).absolute(), datatype, (0,))
    segments = (Segment(0, _ENDLESS),)
    return Pipe(path, rate, _ENDLESS, (storage.file,), segments, (), storage, flow=flow)
