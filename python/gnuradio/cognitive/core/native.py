"""The compiled kernels, or an error that says how to build them."""

from .errors import InstallError

try:
    from .. import _dsp as dsp
except ImportError as error:
    raise InstallError(
        f"gr-cognitive's compiled kernels cannot be imported ({error}). "
        "Build them with `pip install .` in the source folder."
    ) from error

__all__ = ["dsp"]
