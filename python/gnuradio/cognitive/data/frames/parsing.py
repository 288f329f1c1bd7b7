"""What the readers of every file format share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ...core.errors import CognitiveError, RecordingError

#: A file's arrays by name. Each loads when called, so one that is not needed costs nothing.
Store = dict[Any, Callable[[], Any]]


@contextmanager
def parsing(path: Path) -> Iterator[None]:
    """Around a format's parser, which may raise nearly anything on a damaged file."""
    try:
        yield
    except CognitiveError:
        raise
    except MemoryError as error:
        raise RecordingError(
            f"{path} asks for more memory than there is. If it is not damaged, save it as HDF5 or "
            "as a *_data.npy and *_label.npy pair, which are read in place."
        ) from error
    except Exception as error:
        cause = " ".join(str(error).split())[:100] or type(error).__name__
        raise RecordingError(
            f"{path} is damaged, cut short or not made of plain arrays ({cause}). "
            "Download or save it again."
        ) from error


def fetch(path: Path, store: Store, key: Any, cure: str = "Download or save it again.") -> Any:
    """The array called `key`."""
    if key not in store:
        names = ", ".join(repr(name)[:40] for name in list(store)[:12]) or "none"
        raise RecordingError(f"{path} has no array called {key!r}; it has {names}. {cure}")
    with parsing(path):
        return store[key]()


def list_files(folder: Path, pattern: str) -> list[Path]:
    """In name order, without hidden files such as the "._" twins that macOS adds."""
    return sorted(path for path in folder.glob(pattern) if not path.name.startswith("."))
