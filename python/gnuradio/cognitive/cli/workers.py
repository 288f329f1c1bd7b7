"""Run tasks here, in child processes or on a Dask cluster.

Each way yields (the task's place, its result or the exception that took its place) as tasks end.
"""

import logging
import multiprocessing
import signal
import sys
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from typing import Any

from ..core.children import end_with_parent
from ..core.errors import CognitiveError, InstallError

#: Is told how much of the work in hand is done, in tasks.
Progress = Callable[[float], None]
Job = Callable[..., Any]  # may be given a Progress
Results = Generator[tuple[int, Any], None, None]

_CONNECT_S = 10
_child: dict[str, Any] = {}


def run_here(tasks: Sequence[Job], on_progress: Progress) -> Results:
    for n, task in enumerate(tasks):
        yield n, task(on_progress)


def _start_child(share: Any, stop: Any) -> None:
    end_with_parent()
    _child.update(share=share, stop=stop)


def _report(share: float) -> None:
    if _child["stop"].value:
        raise KeyboardInterrupt
    _child["share"].value = share


def run_in_children(tasks: Sequence[Job], jobs: int, on_progress: Progress) -> Results:
    """Each child has a pool of its own, so that one that dies takes only its task with it."""
    context = multiprocessing.get_context("spawn")  # a fork would lack the runtime's threads
    stop, shares = context.RawValue("b"), [context.RawValue("d") for _ in range(jobs)]
    pools: dict[int, ProcessPoolExecutor] = {}
    running: dict[Future[Any], tuple[int, int]] = {}
    waiting = iter(enumerate(tasks))

    def start_next(lane: int) -> None:
        shares[lane].value = 0
        if following := next(waiting, None):
            if lane not in pools:
                pools[lane] = ProcessPoolExecutor(1, context, _start_child, (shares[lane], stop))
            # A new child inherits the mask, and so leaves Ctrl-C to us even while it starts.
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            try:
                running[pools[lane].submit(following[1], _report)] = lane, following[0]
            finally:
                signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    try:
        for lane in range(jobs):
            start_next(lane)
        while running:
            for future in wait(running, 0.2, FIRST_COMPLETED).done:
                lane, n = running.pop(future)
                if error := future.exception():
                    pools.pop(lane).shutdown()
                start_next(lane)
                yield n, error or future.result()
            on_progress(sum(share.value for share in shares))
    finally:
        stop.value = 1
        for pool in pools.values():
            pool.shutdown()


def run_on_cluster(tasks: Sequence[Job], address: str) -> Results:
    try:
        import distributed
    except ImportError as error:
        raise InstallError(
            "--scheduler needs Dask. Run `pip install '.[dask]'` in the source folder."
        ) from error
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # failures come with the results
    try:
        client = distributed.Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise CognitiveError(
            f"Cannot reach a Dask scheduler at {address}: {error}. "
            "Give the address that `dask scheduler` prints, such as tcp://head:8786."
        ) from error
    with client:
        if not client.nthreads():
            print(f"Waiting for a worker to join {address}.", file=sys.stderr)
        places = {client.submit(task, pure=False): n for n, task in enumerate(tasks)}
        for future in distributed.as_completed(places, loop=client.loop):
            try:
                result = future.result()
            except Exception as error:  # its workers died, or lack this package
                if future.cancelled() or client.status != "running":
                    raise CognitiveError(
                        f"The Dask scheduler at {address} stopped or dropped the work. "
                        "Run the same command again to resume."
                    ) from error
                result = error
            yield places.pop(future), result
