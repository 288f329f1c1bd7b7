"""What every child process does first."""

import multiprocessing
import os
import threading


def end_with_parent() -> None:
    """A pool's workers would outlive a parent that is killed."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()
