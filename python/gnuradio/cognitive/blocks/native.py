"""GNU Radio and the compiled blocks, or an error that says how to get them."""

import sys
from pathlib import Path

from ..core.errors import InstallError

_REBUILD = "run `pip install --no-cache-dir .` in the source folder."

try:
    import pmt
    from gnuradio import gr  # type: ignore[attr-defined]
except ImportError as error:
    from ..core.environment import numpy_major, version

    _cure = (
        "Install GNU Radio 3.10 and use its Python, or a virtual environment made from it with "
        "--system-site-packages."
    )
    if (_numpy := version("numpy")) and not _numpy.startswith(f"{numpy_major()}."):
        _cure = f"NumPy {_numpy} hides its own. Run `pip install 'numpy=={numpy_major()}.*'`."
    raise InstallError(f"{sys.executable} cannot import GNU Radio ({error}). {_cure}") from error

_STAMP = Path(__file__).parents[1] / "_blocks.version"
_RUNNING = f"{gr.major_version()}.{gr.api_version()}.{gr.minor_version()}"
if _STAMP.exists() and (_built_for := _STAMP.read_text()) != _RUNNING:
    raise InstallError(
        f"gr-cognitive was built for GNU Radio {_built_for}, and {sys.executable} has {_RUNNING}. "
        f"Build it again here: {_REBUILD}"
    )

try:
    from .. import _blocks as compiled
except ImportError as error:
    raise InstallError(
        f"gr-cognitive's compiled blocks cannot be imported ({error}). Install this GNU Radio's "
        f"development files (Debian: gnuradio-dev, pybind11-dev), then {_REBUILD}"
    ) from error

iq_slicer = compiled.iq_slicer
resampler = compiled.resampler
rms_normalize = compiled.rms_normalize

__all__ = ["compiled", "gr", "iq_slicer", "pmt", "resampler", "rms_normalize"]
