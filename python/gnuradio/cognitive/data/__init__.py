"""Recordings to and from arrays. Names load on first use, so `--help` pays for no NumPy."""

from typing import TYPE_CHECKING

from ..core.lazy import lazy_getattr
from .outputs import check_output, replacing
from .units import FORMATS, parse_rate

if TYPE_CHECKING:
    from .opening import open_recording
    from .recording import Annotation, Recording, Segment
    from .sigmf_writer import sigmf_paths, write_sigmf

__all__ = [
    "FORMATS",
    "Annotation",
    "Recording",
    "Segment",
    "check_output",
    "open_recording",
    "parse_rate",
    "replacing",
    "sigmf_paths",
    "write_sigmf",
]

_MODULES = {
    "Annotation": "recording",
    "Recording": "recording",
    "Segment": "recording",
    "open_recording": "opening",
    "sigmf_paths": "sigmf_writer",
    "write_sigmf": "sigmf_writer",
}


__getattr__ = lazy_getattr(__name__, _MODULES)


def __dir__() -> list[str]:
    return __all__
