"""`wifi-stream`: a small transformer that labels every token of a window."""

from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn

from ..core.labels import CLASSES
from .features import FEATURES, SLOTS
from .preamble import TOKEN

#: How far off a neighbour's channel can be said to be.
OFFSETS_HZ = tuple(2.5e6 * step for step in range(1, 9))

#: Output channels come in three tracks: this channel, the neighbours below it and those above.
#: Each has the classes, the offsets, "holds a preamble", then "busy" and "starts" for each slot.
TRACKS = [[len(CLASSES), offsets, 1, SLOTS, SLOTS] for offsets in (0, *2 * [len(OFFSETS_HZ)])]
TRACK_SIZES = [sum(track) for track in TRACKS]


class Track(NamedTuple):
    """One track's logits, each (batch, rows, tokens). This channel's has no offsets."""

    classes: Tensor
    offsets: Tensor
    holds: Tensor
    busy: Tensor
    starts: Tensor

    # As products, since ONNX Runtime rounds a mean differently at each batch size.
    @property
    def busy_share(self) -> Tensor:
        return torch.full((1, SLOTS), 1 / SLOTS) @ self.busy.sigmoid()

    @property
    def start_count(self) -> Tensor:
        return torch.ones(1, SLOTS) @ self.starts.sigmoid()


def tracks_of(logits: Tensor, tracks: list[list[int]] = TRACKS) -> list[Track]:
    ends = list(accumulate((size for track in tracks for size in track), initial=0))
    parts = [logits[:, first:end] for first, end in pairwise(ends)]
    return [
        Track(*parts[at : at + len(Track._fields)])
        for at in range(0, len(parts), len(Track._fields))
    ]


@dataclass(frozen=True)
class Shape:
    tokens: int = 64
    context_tokens: int = 4  # at each end of a window; its neighbours label those
    width: int = 64
    hidden: int = 128
    heads: int = 2
    head_size: int = 16
    layers: int = 2

    @property
    def window(self) -> int:
        return self.tokens * TOKEN


class Pointwise(nn.Linear):
    """A linear layer over the channels of (batch, channels, 1, tokens), as a 1x1 convolution."""

    def forward(self, x: Tensor) -> Tensor:
        return nn.functional.conv2d(x, self.weight[:, :, None, None], self.bias)


def _mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        Pointwise(inputs, hidden, bias=False),
        nn.BatchNorm2d(hidden),
        nn.ReLU(),
        Pointwise(hidden, outputs),
    )


class _FeedForward(nn.Module):
    """A depthwise convolution over neighbouring tokens, then an MLP on each token."""

    def __init__(self, shape: Shape, reach: int) -> None:
        super().__init__()
        self.mix = nn.Conv2d(
            shape.width,
            shape.width,
            (1, 2 * reach + 1),
            padding=(0, reach),
            groups=shape.width,
            bias=False,
        )
        with torch.no_grad():
            self.mix.weight[..., reach] += 0.5
        self.mlp = _mlp(shape.width, shape.hidden, shape.width)

    def forward(self, x: Tensor) -> Tensor:
        out: Tensor = x + self.mlp(self.mix(x))
        return out


class _Attention(nn.Module):
    """Self-attention with a learned bias for each distance."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        inner = shape.heads * shape.head_size
        self.qkv = nn.Sequential(
            Pointwise(shape.width, 3 * inner, bias=False), nn.BatchNorm2d(3 * inner)
        )
        self.out = Pointwise(inner, shape.width)
        distance = torch.arange(1 - shape.tokens, shape.tokens).abs()
        slopes = 0.25 ** torch.arange(1, shape.heads + 1)
        self.bias = nn.Parameter(-slopes[:, None] * distance)

    def forward(self, x: Tensor) -> Tensor:
        tokens, heads, size = self.shape.tokens, self.shape.heads, self.shape.head_size
        q, k, v = self.qkv(x).reshape(-1, 3 * heads, size, tokens).split(heads, 1)
        index = torch.arange(tokens, device=x.device)
        bias = self.bias[:, index[:, None] - index + tokens - 1]
        weights = (q.transpose(2, 3) @ k * size**-0.5 + bias).softmax(-1)
        out: Tensor = x + self.out(
            (v @ weights.transpose(2, 3)).reshape(-1, heads * size, 1, tokens)
        )
        return out


class WifiStream(nn.Module):
    """Features (batch, FEATURES, tokens) to logits (batch, sum(TRACK_SIZES), tokens).

    Batch norm and 1x1 convolutions stand where layer norm and linear layers usually do:
    ONNX Runtime folds each such pair, with its ReLU and residual, into one pass.
    """

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        layers: list[nn.Module] = [
            _mlp(FEATURES, shape.hidden, shape.width),
            _FeedForward(shape, 2),
        ]
        for _ in range(shape.layers):
            layers += [_Attention(shape), _FeedForward(shape, 3)]
        self.layers = nn.Sequential(*layers, _FeedForward(shape, 2))
        self.head = Pointwise(shape.width, sum(TRACK_SIZES))

    def forward(self, features: Tensor) -> Tensor:
        return self.logits(self.state(features))

    def state(self, features: Tensor) -> Tensor:
        """The last layer's output (batch, width, tokens)."""
        state: Tensor = self.layers(features[:, :, None])
        return state.reshape(-1, self.head.in_features, int(features.shape[2]))

    def logits(self, state: Tensor) -> Tensor:
        return self.head.weight @ state + self.head.bias[:, None]
