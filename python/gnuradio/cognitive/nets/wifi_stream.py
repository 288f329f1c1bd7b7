"""`wifi-stream`: a small transformer that labels every token of a window."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from ..core.labels import CLASSES
from .features import FEATURES, SLOTS
from .preamble import TOKEN

#: Output channels: the classes, then "holds a preamble", then "busy" and "starts" for each slot.
OUTPUT_SIZES = [len(CLASSES), 1, SLOTS, SLOTS]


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
    """Features (batch, FEATURES, tokens) to logits (batch, sum(OUTPUT_SIZES), tokens).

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
        self.head = Pointwise(shape.width, sum(OUTPUT_SIZES))

    def forward(self, features: Tensor) -> Tensor:
        logits: Tensor = self.head(self.layers(features[:, :, None]))
        return logits[:, :, 0]
