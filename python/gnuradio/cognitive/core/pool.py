"""Threads that work through a stream in order, and read only a little ahead."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from typing import Any, TypeVar

_Result = TypeVar("_Result")


def _start(thread: threading.local, places: Iterator[int], threads: int) -> None:
    """Each keeps to its own share of the cores, as some schedulers pack threads that take turns."""
    thread.is_ours = True
    with suppress(OSError):
        if len(cores := sorted(os.sched_getaffinity(0))) >= threads:
            os.sched_setaffinity(0, cores[next(places) :: threads])


class Pool:
    """A `map` within one of its jobs runs on that job's thread, where it cannot deadlock."""

    def __init__(self, threads: int) -> None:
        self._threads, self._thread = threads, threading.local()
        self._executor = ThreadPoolExecutor(threads, "", _start, (self._thread, count(), threads))

    @property
    def width(self) -> int:
        """The threads that a `map` from this one would use."""
        return 1 if hasattr(self._thread, "is_ours") else self._threads

    def map(self, function: Callable[[Any], _Result], items: Iterable[Any]) -> Iterator[_Result]:
        if self.width == 1:
            yield from map(function, items)
            return
        pending: deque[Future[_Result]] = deque()
        for item in items:
            pending.append(self._executor.submit(function, item))
            while pending and (len(pending) > 2 * self._threads or pending[0].done()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
