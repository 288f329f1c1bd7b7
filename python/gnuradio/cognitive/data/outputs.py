"""Write files without losing an old one or leaving half of a new one."""

# Path's own tests raise on a name too long or a folder that may not be entered; os.path's do not.
# ruff: noqa: PTH110, PTH112, PTH113

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..core.errors import OutputError


def check_output(path: str | Path, force: bool, inputs: Iterable[str | Path] = ()) -> None:
    """Raise OutputError unless `path` may be written. Even `force` never allows an input."""
    folder = Path(path).parent
    if not os.path.isdir(folder):
        raise OutputError(f"The folder {folder} does not exist. Create it, or choose another.")
    if os.path.exists(path):
        for source in inputs:
            if os.path.exists(source) and Path(path).samefile(source):
                raise OutputError(
                    f"Writing {path} would overwrite the input {source}. Choose another name."
                )
        if not os.path.isfile(path):
            raise OutputError(f"{path} is a folder or a device. Give the name of a file.")
    if os.path.lexists(path) and not force:
        raise OutputError(f"{path} already exists. Add --force to replace it.")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise OutputError(f"The folder {folder} is not writable. Choose another.")


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Yield a temporary path of the same name, which becomes `path` if the block succeeds."""
    with replacing_all(Path(path)) as (temporary,):
        yield temporary


@contextmanager
def replacing_all(*paths: Path) -> Iterator[list[Path]]:
    """`replacing` for files of one folder that belong together: all change, or none does."""
    try:
        # A folder rather than mkstemp, so that files get their usual permissions and suffix.
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=paths[0].parent) as folder:
            temporaries = [Path(folder, path.name) for path in paths]
            yield temporaries
            _move_all(temporaries, paths, Path(folder))
    except OSError as error:
        raise OutputError(
            f"Cannot write {paths[0]}: {error.strerror or error}. "
            "Check the folder's free space and permissions, or choose another."
        ) from error


def _move_all(temporaries: list[Path], paths: tuple[Path, ...], spare: Path) -> None:
    """The last rename commits; until it has happened, the earlier ones are undone."""
    moves = [(temporaries[n], path, spare / f".old-{n}") for n, path in enumerate(paths[:-1])]
    try:
        for temporary, path, old in moves:
            if path.is_file():
                path.replace(old)
            temporary.replace(path)
        temporaries[-1].replace(paths[-1])
    finally:
        if temporaries[-1].exists():
            for temporary, path, old in moves:
                if os.path.lexists(old):
                    old.replace(path)
                elif not temporary.exists():
                    path.unlink(missing_ok=True)
