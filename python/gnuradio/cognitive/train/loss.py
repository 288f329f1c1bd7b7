"""What `wifi-stream` is penalised for."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as binary_loss

from ..core.labels import CLASSES
from ..nets.wifi_stream import OUTPUT_SIZES
from .examples import TARGET_SIZES

_N, _AC = CLASSES.index("802.11n"), CLASSES.index("802.11ac")


def class_loss(logits: Tensor, label: Tensor, preamble: Tensor) -> Tensor:
    """Away from a preamble, 802.11n and ac count as one class, and a token matters less."""
    log_p = logits.log_softmax(-1)
    exact = log_p.gather(-1, label.clamp(min=0).long())
    either = torch.logaddexp(log_p[..., _N], log_p[..., _AC])[..., None]
    merged = ((label == _N) | (label == _AC)) & (preamble == 0)
    weight = (label >= 0) * (0.3 + 1.2 * preamble)
    return -(torch.where(merged, either, exact) * weight).mean()


def total_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """Both are (batch, tokens, channels)."""
    classes, holds, busy, starts = logits.split(OUTPUT_SIZES, -1)
    label, preamble, is_busy, is_start, valid = targets.split(TARGET_SIZES, -1)
    return (
        class_loss(classes, label, preamble)
        + 0.5 * binary_loss(holds, preamble, (label >= 0).float())
        + binary_loss(busy, is_busy, valid)
        + 5 * binary_loss(starts, is_start, valid)  # starts are rare, and each one counts
    )
