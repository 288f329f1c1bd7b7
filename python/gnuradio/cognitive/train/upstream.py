"""T-PRIME weights from a checkpoint: the authors', or one that `train` wrote."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ..core.contract import MAX_WINDOW, Normalization
from ..core.errors import ModelError
from ..core.labels import TPRIME_CLASSES
from ..core.session import one_line
from ..data import replacing
from ..data.unpacking import checked_zip
from ..nets.tprime import HEADS, SIZES, Pooled, TPrime, Transfer
from ..synth.units import noise
from .window_export import save_float, window_contract

_MOST_WEIGHTS = 1 << 26  # in one layer; sixteen times LG's largest
_POSITIONS = "pos_encoder.pe"


def _weights(path: Path) -> dict[str, Tensor]:
    if not path.is_file():
        raise ModelError(f"There is no checkpoint {path}. Give the file that holds the weights.")
    with path.open("rb") as file:
        try:
            saved = torch.load(checked_zip(file), map_location="cpu", weights_only=True)
            state = (
                saved["states"][0] if "states" in saved else saved.get("model_state_dict", saved)
            )
            return {key.removeprefix("module."): value.float() for key, value in state.items()}
        except Exception as error:  # torch raises many kinds on a damaged file
            raise ModelError(
                f"{path} is not a PyTorch checkpoint of plain weights, and no other kind is "
                "opened. Save one with torch.save({'model_state_dict': model.state_dict()}, ...)."
            ) from error


def _empty_like(state: dict[str, Tensor]) -> TPrime | Pooled:
    if "net.norm.weight" in state:
        size = next(size for size in SIZES.values() if 2 * size[1] == len(state["net.norm.weight"]))
        return Pooled(TPrime(*size, len(state["net.classifier.bias"])))
    width, flat = state["pre_classifier.weight"].shape
    if (
        width % HEADS
        or flat % width
        or width != len(state["transformer_encoder.layers.0.linear1.weight"].T)
    ):
        raise ValueError("its sizes disagree")
    if flat > 2 * MAX_WINDOW or width * flat > _MOST_WEIGHTS:
        raise ValueError(
            f"its window is over {MAX_WINDOW} samples, or a layer over {_MOST_WEIGHTS} weights"
        )
    if "trainable_classifier.bias" in state:
        return Transfer(flat // width, width // 2, len(state["trainable_classifier.bias"]))
    return TPrime(flat // width, width // 2, len(state["classifier.bias"]))


def load_tprime(path: Path) -> TPrime:
    state = _weights(path)
    state.pop(_POSITIONS, None)
    if "cls_token" in state:
        raise ModelError(
            f"{path} holds a class-token model, which the paper does not describe. "
            "Use a checkpoint of SM, LG or their multi-label forms."
        )
    try:
        net = _empty_like(state)
        net.load_state_dict(state)
    except (
        KeyError,
        ValueError,
        TypeError,
        RuntimeError,
        StopIteration,
        ZeroDivisionError,
    ) as error:
        raise ModelError(
            f"{path} does not hold T-PRIME's layers ({one_line(error)[:200]}). "
            "Use a checkpoint of SM, LG or their multi-label forms."
        ) from error
    if not all(value.isfinite().all() for value in state.values()):
        raise ModelError(f"{path} has weights that are NaN or infinite. Use another checkpoint.")
    return net.unfold() if isinstance(net, Pooled) else net.eval()


def transfer_from(path: Path, window: int) -> Transfer:
    """The checkpoint's trunk under new layers."""
    trunk = load_tprime(path)
    if trunk.tokens * trunk.width // 2 != window:
        raise ModelError(f"{path} is of another size than this network. Train the same size.")
    net = Transfer(trunk.tokens, trunk.width // 2, len(TPRIME_CLASSES))
    kept = {
        key: value
        for key, value in trunk.state_dict().items()
        if not key.startswith(("trainable", "classifier"))
    }
    net.load_state_dict(kept, strict=False)
    return net


def import_checkpoint(path: Path, output: Path, multi_label: bool, rms: bool) -> None:
    net = load_tprime(path)
    window = net.tokens * net.width // 2
    with torch.no_grad():
        classes = net(torch.zeros(1, window, 2)).shape[1]
    if classes not in (4, 5):
        raise ModelError(
            f"{path} has {classes} classes, so their names are unknown. "
            "Use a checkpoint with the paper's four protocols, with or without noise."
        )
    if isinstance(net, Transfer) and not multi_label:
        raise ModelError(
            f"{path} holds the transfer form, which is multi-label. Say so with --outputs sigmoid."
        )
    provenance = {
        "imported_from": path.name,
        "data": "not known",
        "caution": "the authors' class for 802.11n was trained on 802.11ac packets",
    }
    normalization = Normalization("rms" if rms else "none", remove_dc=False)
    contract = window_contract(
        "tprime-imported", window, TPRIME_CLASSES[:classes], multi_label, normalization, provenance
    )
    windows = noise(3 * window, np.random.default_rng(0)).reshape(3, window)
    with replacing(output) as temporary:
        save_float(net, contract, windows, temporary)
