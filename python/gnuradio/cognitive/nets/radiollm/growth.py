"""Between a full network and a narrow one that computes the same, and learns 25 times faster.

Each wide feature is a copy of a narrow one, and each weight is shared out among the copies that it
reads (HyperCloning; Samragh et al., 2024). The narrow network has no backbone.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

import torch
from torch import Tensor

from .attention import Attention
from .model import RadioLLM

_LOUDER = 4  # times what the backbone adds to the tokens
_FRESH = 0.3  # the share of a new network's weights that stays, so that copies learn apart


def _pairs(wide: RadioLLM, narrow: RadioLLM) -> Iterator[tuple[str, Tensor, Tensor, float]]:
    """(name, wide values as (copies, rows, copies, columns), narrow values, a copy's share)."""
    large = wide.state_dict()
    for name, small in narrow.state_dict().items():
        rows, columns = (*small.shape, 1, 1)[:2]
        across = large[name].shape[1] // columns if small.ndim == 2 else 1
        share = 1 if name == "folded_anchors" else 1 / across
        owner, _, layer = name.rpartition(".")[0].rpartition(".")
        if layer == "query":  # a wider head sums more products, over only the root of their number
            heads = [net.get_submodule(owner) for net in (narrow, wide)]
            assert isinstance(heads[0], Attention) and isinstance(heads[1], Attention)
            share *= (heads[0].inner / heads[1].inner) ** 0.5
        if small.is_floating_point():
            yield (
                name,
                large[name].view(-1, rows, across, columns),
                small.view(rows, 1, columns),
                share,
            )


@torch.no_grad()
def narrowed(net: RadioLLM) -> RadioLLM:
    """The mean of a grown network's copies; for any other, a new narrow network."""
    narrow = RadioLLM(net.design.narrow()).to(net.norm.weight.device)
    if net.design.grown:
        for _, copies, small, share in _pairs(net, narrow):
            small.copy_(copies.mean(0).mean(1, keepdim=True) / share)
    return narrow


@torch.no_grad()
def grow(net: RadioLLM, narrow: RadioLLM, run: Callable[[], object]) -> None:
    """Make `net` compute what `narrow` does, but for what the backbone adds.

    run: passes a typical batch through `net`. The tokens are then made loud enough that the
    backbone only nudges them.
    """
    net.fold()
    for name, copies, small, share in _pairs(net, narrow):
        differences = copies - copies.mean(2, keepdim=True)  # these cancel on equal inputs
        if name.startswith(("reprogramming.key", "reprogramming.value")):
            differences.zero_()  # theirs are not equal: an anchor keeps what it had from the words
        copies.copy_(small * share + differences * (1 if net.design.grown else _FRESH))
    net.design = replace(net.design, grown=True)
    if (backbone := net.backbone) and backbone.causal:  # BERT renormalises at every layer

        def set_gain(_: object, inputs: tuple[Tensor, ...], output: Tensor) -> None:
            added = output - inputs[0] * backbone.gain
            backbone.gain.copy_(_LOUDER * added.float().norm() / inputs[0].norm())

        training = net.training
        with backbone.register_forward_hook(set_gain):
            net.eval()
            run()
            run()  # what it adds depends a little on the gain
        net.train(training)
