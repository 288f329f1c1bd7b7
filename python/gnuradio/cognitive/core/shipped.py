"""The models that ship, and finding a model's file by name or path."""

import hashlib
import os
from pathlib import Path

from .errors import ModelError
from .session import cache_folder

DEFAULT_MODEL = "wifi-stream"
DEFAULT_DENOISER = "denoise-stream"
RADIOLLM, SMALL_FRAMES = "radiollm", "small-frames"

#: Shipped as weights alone, which `gr-cognitive models build` joins with a downloaded backbone.
BUILT_MODELS = (RADIOLLM,)

_PRETRAINED = Path(__file__).parents[1] / "pretrained"


def bundled_models() -> list[str]:
    return sorted(path.stem for path in _PRETRAINED.glob("*.onnx"))


def shipped_weights(name: str) -> list[Path]:
    """The files that one of BUILT_MODELS is built from, in order."""
    return sorted(_PRETRAINED.glob(f"{name}-*.safetensors"))


def built_path(name: str) -> Path:
    """Where one of BUILT_MODELS lies once it is built. Other weights give another path."""
    digest = hashlib.sha256()
    for path in shipped_weights(name):
        digest.update(path.read_bytes())
    return cache_folder() / f"{name}-{digest.hexdigest()[:8]}.onnx"


def model_cure() -> str:
    names = ", ".join([*bundled_models(), *BUILT_MODELS])
    return (
        "Adopt a plain ONNX file with `gr-cognitive models adopt`, make a model with "
        f"`gr-cognitive train`, or use a bundled one: {names}."
    )


def find_model(name_or_path: str | os.PathLike[str]) -> Path:
    name = os.fspath(name_or_path)
    if name in BUILT_MODELS:
        if not (path := built_path(name)).is_file():
            raise ModelError(
                f"The model {name} is not built yet. Run `gr-cognitive models build {name}`, which "
                f"needs the `{name}` extra (`pip install '.[{name}]'`) and downloads GPT-2 once."
            )
        return path
    path = _PRETRAINED / f"{name}.onnx" if name in bundled_models() else Path(name).expanduser()
    if not path.is_file() and name == SMALL_FRAMES:
        raise ModelError(
            f"{name} ships as weights to start from. Teach it your classes with "
            f"`gr-cognitive train {name} --shots`, and give the file that it writes."
        )
    if not path.is_file():
        raise ModelError(f"There is no model file or bundled model named {name!r}. {model_cure()}")
    return path
