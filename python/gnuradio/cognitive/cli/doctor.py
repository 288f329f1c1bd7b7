"""Check the installation, and say how to fix what is wrong. It opens no radio."""

import argparse
import os
import platform
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from .. import __version__
from ..core.environment import runtimes, version
from ..core.errors import CognitiveError, ModelError
from ..core.providers import AUTO, CUDA, TENSORRT
from . import options

_BLOCK_FOLDER = "share/gnuradio/grc/blocks"
_BLOCK_FILE = "cognitive_tprime_classifier.block.yml"
_LIBRARIES = "numpy", "scipy", "sigmf", "jsonschema", "matplotlib", "tqdm"
_REINSTALL = "Run `pip install .` in the source folder."


class _Advice(Exception):
    """Something that only some jobs need is missing."""


def _libraries() -> str:
    versions = {name: version(name) for name in _LIBRARIES}
    if missing := [name for name, found in versions.items() if not found]:
        raise CognitiveError(f"Missing: {', '.join(missing)}. {_REINSTALL}")
    return ", ".join(f"{name} {found}" for name, found in versions.items())


def _gnuradio() -> str:
    from ..blocks.native import compiled, gr

    return f"{gr.version()}; our blocks load from {Path(compiled.__file__).parent}"


def _runtime() -> str:
    names = runtimes()
    if len(names) > 1:
        raise CognitiveError(
            f"{' and '.join(names)} are installed over each other, which can lose the GPU. "
            f"Run `pip uninstall {' '.join(names)}`, then install one of them."
        )
    from ..core.session import import_runtime

    return f"{names[0] if names else 'onnxruntime'} {import_runtime().__version__}"


def _model(name: str, provider: str) -> str:
    from ..core.model import Model

    model = Model(name, provider=provider)
    return f"{model.contract.name} ran on {model.provider}, from {model.path}"


def _provider(name: str, provider: str) -> str:
    from ..core.cuda import find_gpu
    from ..core.model import Model

    try:
        if provider == TENSORRT:  # a trial could take minutes
            gpu = find_gpu(provider)
            return f"loads for {gpu.name}; `doctor --provider tensorrt` builds and tries an engine"
        model = Model(name, provider=provider)
    except ModelError as error:
        raise _Advice(str(error)) from error
    return f"{model.contract.name} runs on {model.runs_on}"


def _denoiser() -> str:
    from ..core.shipped import RADIOLLM, find_model

    try:
        return f"{RADIOLLM} is built, as {find_model(RADIOLLM)}"
    except ModelError as error:
        raise _Advice(str(error)) from error


def _block_path() -> str:
    from ..blocks.native import gr

    preferences = gr.prefs()
    searched = [
        *os.environ.get("GRC_BLOCKS_PATH", "").split(os.pathsep),
        os.environ.get("GRC_HIER_PATH", "~/.grc_gnuradio"),
        *preferences.get_string("grc", "local_blocks_path", "").split(os.pathsep),
        *preferences.get_string("grc", "global_blocks_path", "").split(os.pathsep),
        # Later releases have no global_blocks_path, and go by their prefix.
        str(Path(gr.prefix(), _BLOCK_FOLDER)),
        f"/usr/local/{_BLOCK_FOLDER}" if gr.prefix() == "/usr" else "",
    ]
    for folder in filter(None, searched):
        if Path(folder, _BLOCK_FILE).expanduser().is_file():
            return f"GNU Radio Companion finds our blocks in {folder}"
    for parent in Path(__file__).parents:
        for installed in (parent / _BLOCK_FOLDER, parent / "grc"):
            if (installed / _BLOCK_FILE).is_file():
                raise _Advice(
                    f"GNU Radio Companion does not look in {installed}. "
                    "Start it with `./run grc`, or with "
                    f"`GRC_BLOCKS_PATH={installed} {sys.executable} $(which gnuradio-companion)`."
                )
    raise _Advice(f"The block descriptions for GNU Radio Companion are not installed. {_REINSTALL}")


def _training() -> str:
    torch, onnx = version("torch"), version("onnx")
    if not (torch and onnx):
        raise _Advice(
            "Only `train` needs torch and onnx. For that, run "
            "`pip install '.[train]'` in the source folder."
        )
    return f"torch {torch}, onnx {onnx}"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_model(parser)
    options.add_provider(parser)


def run(args: argparse.Namespace) -> int:
    checks: dict[str, Callable[[], str]] = {
        "gr-cognitive": lambda: __version__,
        "interpreter": lambda: (
            f"Python {platform.python_version()} on {platform.machine()}, {sys.executable}"
        ),
        "libraries": _libraries,
        "GNU Radio": _gnuradio,
        "ONNX Runtime": _runtime,
        "model": lambda: _model(args.model, args.provider),
        **{name: partial(_provider, args.model, name) for name in (AUTO, CUDA, TENSORRT)},
        "denoiser": _denoiser,
        "block path": _block_path,
        "training": _training,
    }
    failed = False
    for name, check in checks.items():
        try:
            state, text = "ok", check()
        except _Advice as advice:
            state, text = "note", str(advice)
        except CognitiveError as error:
            state, text = "FAIL", str(error)
        except ImportError as error:
            state, text = "FAIL", f"{error}. {_REINSTALL}"
        failed |= state == "FAIL"
        print(f"{state:<5}{name:<14}{text}")
    return int(failed)
