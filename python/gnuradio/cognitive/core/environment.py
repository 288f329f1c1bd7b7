"""What this interpreter has installed, found without importing it.

The build runs this file alone, in the environment that it builds for: standard library only.
"""

import sys
from importlib import metadata
from importlib.machinery import PathFinder
from pathlib import Path


def version(package: str, folder: Path | None = None) -> str | None:
    found = metadata.distributions(name=package, path=[str(folder)] if folder else sys.path)
    return next((each.version for each in found), None)


def runtimes() -> list[str]:
    """Each package that owns `onnxruntime`: the plain one, -gpu, -openvino, a nightly one."""
    return sorted(
        {
            name
            for package in metadata.distributions()
            if (name := package.name or "").lower().startswith(("onnxruntime", "ort"))
            and any(file.parts == ("onnxruntime", "__init__.py") for file in package.files or ())
        }
    )


def gnuradio_packages() -> Path | None:
    """The folder of Python packages that holds GNU Radio itself."""
    spec = PathFinder.find_spec("gnuradio")
    return Path(spec.origin).parents[1] if spec and spec.origin else None


def numpy_major() -> int | None:
    """Of the NumPy that came with GNU Radio, though another may hide it; else of the one in use."""
    found = version("numpy", gnuradio_packages()) or version("numpy")
    return int(found.partition(".")[0]) if found else None


def describe() -> dict[str, object]:
    """Only what is there. runtimes is empty for an ONNX Runtime that no package owns."""
    packages = gnuradio_packages()
    libraries = [up for up in packages.parents if up.name in ("lib", "lib64")] if packages else []
    facts = {
        "numpy_major": numpy_major(),
        "gnuradio_prefix": str(libraries[0].parent) if libraries else None,
        "runtimes": runtimes() if PathFinder.find_spec("onnxruntime") else None,
    }
    return {name: fact for name, fact in facts.items() if fact is not None}
