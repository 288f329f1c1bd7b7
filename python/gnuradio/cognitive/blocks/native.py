"""GNU Radio and the compiled blocks, or an error that says how to get them."""

import sys

from ..core.errors import InstallError

try:
    import pmt
    from gnuradio import gr  # type: ignore[attr-defined]
except ImportError as error:
    raise InstallError(
        f"{sys.executable} cannot import GNU Radio ({error}). Install GNU Radio 3.10 and use its "
        "Python, or a virtual environment made from it with --system-site-packages and numpy<2."
    ) from error

try:
    from .. import _blocks as compiled
except ImportError as error:
    raise InstallError(
        f"gr-cognitive's compiled blocks cannot be imported ({error}). Install GNU Radio's "
        "development files (gnuradio-dev, pybind11-dev), then run `pip install .` in the "
        "source folder."
    ) from error

iq_slicer = compiled.iq_slicer
resampler = compiled.resampler
rms_normalize = compiled.rms_normalize

__all__ = ["compiled", "gr", "iq_slicer", "pmt", "resampler", "rms_normalize"]
