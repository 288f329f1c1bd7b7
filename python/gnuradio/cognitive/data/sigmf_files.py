"""Find the two halves of a SigMF recording, in a folder or inside an archive.

`sigmf.fromfile` is not used: it maps the samples into memory, follows `core:dataset` out of the
folder, and can pair one recording's metadata with another's samples in an archive.
"""

import io
import os
import tarfile
from contextlib import suppress
from pathlib import Path, PurePosixPath

from sigmf import keys

from ..core.errors import RecordingError
from .recording import NeedsOptionsError, Recording, file_size, is_file, reading
from .sigmf_metadata import Metadata

META, DATA, ARCHIVE = keys.SIGMF_METADATA_EXT, keys.SIGMF_DATASET_EXT, keys.SIGMF_ARCHIVE_EXT
MAX_LISTING_BYTES = 1 << 21  # the headers of 1,300 to 4,000 files
MAX_ATTRIBUTES = 1000  # of a file; each gets its own copy of the archive's
_UNPACK = f"Unpack it with tar -xf and pass one {META} file."
# tarfile lets the others through when a header's sizes or links are damaged.
_BROKEN_TAR = (tarfile.TarError, ValueError, IndexError, OverflowError, MemoryError, RecursionError)


def from_stem(path: Path) -> Path | None:
    """The SigMF file that `path` names without its extension."""
    return _find(path, META) or _find(path, ARCHIVE) or _find(path, DATA)


def open_sigmf(
    path: Path, rate: float | None, raw_allowed: bool, annotations: bool
) -> Recording | None:
    """Open a file that is part of a SigMF recording; None if it is not.

    raw_allowed: a .sigmf-data file that has lost its metadata is then None, not an error.
    """
    suffix, stem = path.suffix.lower(), path.with_suffix("")
    if is_archive(path):
        return _open_archive(path, rate, annotations)
    if suffix == keys.SIGMF_COLLECTION_EXT:
        raise RecordingError(f"{path} is a SigMF collection. Pass one of its {META} files.")
    if suffix == META:
        return open_pair(path, _load(path, annotations), rate)
    if suffix == DATA:
        if meta := _find(stem, META):
            return open_pair(path, _load(meta, annotations), rate)
        if raw_allowed:
            return None
        raise NeedsOptionsError(
            f"{path} has no {stem.name}{META} beside it.",
            "Put it back, or read the samples as raw IQ with --format and --rate.",
        )
    metadata = sidecar(path, annotations=annotations)
    return open_pair(path, metadata, rate) if metadata else None


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith((ARCHIVE, f"{ARCHIVE}.tar"))


def sidecar(path: Path, strict: bool = False, annotations: bool = True) -> Metadata | None:
    """The metadata beside `path` that names it as its core:dataset.

    strict: metadata that cannot be read is an error, though it may describe some other file.
    """
    for stem in path.with_suffix(""), path:
        with suppress(*(() if strict else (RecordingError,))):
            metadata = _load(meta, annotations) if (meta := _find(stem, META)) else None
            if metadata and metadata.dataset == path.name:
                return metadata
    return None


def _find(stem: Path, suffix: str) -> Path | None:
    """The file named `stem` plus `suffix`, the suffix in lower or upper case, or mixed."""
    if is_file(exact := Path(f"{stem}{suffix}")):
        return exact
    with suppress(OSError, ValueError):
        begins = stem.name
        for name in os.listdir(stem.parent):  # noqa: PTH208, as a Path for each name is slow
            same = name.startswith(begins) and name[len(begins) :].lower() == suffix
            if same and is_file(file := stem.parent / name):
                return file
    return None


def _load(meta: Path, annotations: bool) -> Metadata:
    with reading(meta) as file:
        return Metadata(meta, file, file_size(meta), annotations)


def open_pair(path: Path, metadata: Metadata, rate: float | None) -> Recording:
    meta = metadata.path
    if metadata.dataset is None:
        data = path if path.suffix.lower() == DATA else _find(meta.with_suffix(""), DATA)
    else:
        data = meta.parent / metadata.dataset
    if data is None or not is_file(data):
        raise metadata.missing_samples(metadata.dataset or meta.stem + DATA)
    if metadata.dataset and data.resolve().parent != meta.parent.resolve():
        raise RecordingError(
            f"{meta}: {keys.DATASET_KEY} names a link to another folder. "
            "Put the samples themselves beside the metadata."
        )
    return metadata.recording(path, (meta, data), 0, file_size(data), rate)


class _Listing(io.FileIO):
    """A tar that is read only to list it. Its headers say how much tarfile reads into memory."""

    _left = MAX_LISTING_BYTES

    def read(self, size: int | None = -1, /) -> bytes:
        if size is None or not 0 <= size <= self._left:
            raise _past(self.name, f"{MAX_LISTING_BYTES >> 20} MiB of file names and attributes")
        self._left -= size
        return super().read(size)


def _past(path: object, limit: str) -> RecordingError:
    return RecordingError(f"{path} is past the limit of {limit}. {_UNPACK}")


def _members(path: Path) -> dict[PurePosixPath, tarfile.TarInfo]:
    """The plain files. Links are never followed, and nothing is unpacked."""
    members = {}
    try:
        with _Listing(path) as listing, tarfile.open(fileobj=listing, mode="r:") as archive:
            for member in archive:
                if len(member.pax_headers) > MAX_ATTRIBUTES:
                    raise _past(path, f"{MAX_ATTRIBUTES} attributes for a file")
                if member.isfile():
                    members[PurePosixPath(member.name)] = member
    except _BROKEN_TAR as error:
        raise RecordingError(
            f"{path} is cut short, compressed or not a SigMF archive ({error}). "
            f"Copy it again, or unpack it with tar -xf and pass the {META} file."
        ) from error
    return members


def _open_archive(path: Path, rate: float | None, annotations: bool) -> Recording:
    with reading(path) as file:
        members = _members(path)
        # macOS adds a "._" twin of each file for its attributes.
        metas = [n for n in members if n.suffix.lower() == META and not n.name.startswith("._")]
        if not metas:
            raise RecordingError(f"{path} holds no {META} file. Copy or pack it again.")
        if len(metas) > 1:
            names = ", ".join(repr(str(name.with_suffix(""))) for name in metas[:8])
            more = ", ..." if len(metas) > 8 else ""
            raise RecordingError(f"{path} holds {len(metas)} recordings ({names}{more}). {_UNPACK}")
        (meta,) = metas
        file.seek(members[meta].offset_data)
        metadata = Metadata(path, file, members[meta].size, annotations)
    if metadata.dataset is None:
        stem = meta.with_suffix("")
        found = [n for n in members if n.suffix.lower() == DATA and n.with_suffix("") == stem]
    else:
        found = [n for n in members if n == meta.parent / metadata.dataset]
    if not found:
        raise metadata.missing_samples(metadata.dataset or meta.stem + DATA)
    data = members[found[0]]
    if data.issparse():
        raise RecordingError(f"{path} stores its samples as a sparse file. {_UNPACK}")
    return metadata.recording(path, (path,), data.offset_data, data.size, rate)
