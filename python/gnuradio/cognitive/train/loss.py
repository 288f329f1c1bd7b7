"""What each network is penalised for."""

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as binary_loss
from torch.nn.functional import cross_entropy

from ..core.labels import CLASSES
from ..nets.wifi_stream import TRACK_SIZES, TRACKS
from .examples import TARGET_SIZES
from .loop import mixed_precision

_PART_SAMPLES = 1 << 17
_N, _AC = CLASSES.index("802.11n"), CLASSES.index("802.11ac")


def class_loss(logits: Tensor, label: Tensor, preamble: Tensor) -> Tensor:
    """Away from a preamble, 802.11n and ac count as one class, and a token matters less."""
    log_p = logits.log_softmax(-1)
    exact = log_p.gather(-1, label.clamp(min=0).long())
    either = torch.logaddexp(log_p[..., _N], log_p[..., _AC])[..., None]
    merged = ((label == _N) | (label == _AC)) & (preamble == 0)
    weight = (label >= 0) * (0.3 + 1.2 * preamble)
    return -(torch.where(merged, either, exact) * weight).mean()


def _track_loss(logits: Tensor, targets: Tensor, sizes: list[int]) -> Tensor:
    classes, offsets, holds, busy, starts = logits.split(sizes, -1)
    label, offset, preamble, is_busy, is_start, valid = targets.split(TARGET_SIZES, -1)
    present = (label >= 0).float()
    named = class_loss(classes, label, preamble)
    loss = 0.5 * binary_loss(holds, preamble, present) + binary_loss(busy, is_busy, valid)
    edges = binary_loss(starts, is_start, valid)  # starts are rare, and each one counts
    if not offsets.shape[-1]:
        return loss + named + 5 * edges
    placed = -(offsets.log_softmax(-1).gather(-1, offset.long()) * present).mean()
    return 0.5 * loss + 0.7 * named + 2 * edges + 0.1 * placed


def total_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """logits: (batch, tokens, channels). targets: (batch, tokens, tracks, channels)."""
    tracks = map(_track_loss, logits.split(TRACK_SIZES, -1), targets.unbind(2), TRACKS)
    return torch.stack(list(tracks)).sum()


def stream_loss(net: nn.Module, features: Tensor, targets: Tensor) -> Tensor:
    """Of a batch from `examples.make_shard`."""
    with mixed_precision():
        logits = net(features.float().transpose(1, 2))
    return total_loss(logits.float().transpose(1, 2), targets.float())


def window_loss(net: nn.Module, iq: Tensor, classes: Tensor, multi_label: bool) -> Tensor:
    """iq: complex (batch, samples). classes: (batch, classes).

    A large batch goes through in parts, to bound memory; all but the last are then already
    propagated back.
    """
    size, total = max(_PART_SAMPLES // iq.shape[1], 1), torch.zeros((), device=iq.device)
    for some, wanted in zip(iq.split(size), classes.split(size), strict=True):
        if total.requires_grad:
            total.backward()
        with mixed_precision():
            logits = net(torch.view_as_real(some))
        loss = (binary_loss if multi_label else cross_entropy)(logits.float(), wanted)
        total = total.detach() + loss * len(some) / len(iq)
    return total
