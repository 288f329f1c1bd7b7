"""From tokens back to samples."""

import torch
from torch import Tensor, nn

from .attention import Attention
from .design import HEADS, STRIDE

KEPT = 32  # features of each token that reach the output


class TransformerDecoder(nn.Module):
    """One post-norm layer over a frame's I and Q tokens together."""

    def __init__(self, width: int, feed_forward: int, dropout: float) -> None:
        super().__init__()
        self.own, self.cross = (Attention(width, width, width, width, HEADS) for _ in range(2))
        self.feed_forward = nn.Sequential(
            nn.Linear(width, feed_forward),
            nn.GELU(),
            nn.Dropout(dropout),
            nn.Linear(feed_forward, width),
        )
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(4))
        self.dropout = nn.Dropout(dropout)

    def forward(self, tokens: Tensor, sparse: bool) -> Tensor:
        x = self.norms[0](tokens + self.dropout(self.own(tokens, tokens, True, sparse)))
        x = self.norms[1](x + self.dropout(self.cross(x, tokens)))
        x = self.norms[2](x + self.dropout(self.feed_forward(x)))
        out: Tensor = self.norms[3](x)
        return out


class Output(nn.Module):
    """A linear map from all of a sequence's tokens to all of its samples."""

    def __init__(self, length: int) -> None:
        super().__init__()
        # It starts as one small kernel, the same at every token: far quicker to learn from.
        tokens, reach = length // STRIDE, 2 * STRIDE
        kernel = torch.randn(KEPT, reach) * torch.hann_window(reach) / KEPT
        weight = torch.zeros(tokens, KEPT, length + reach)
        for token in range(tokens):
            weight[token, :, token * STRIDE : token * STRIDE + reach] = kernel
        self.weight = nn.Parameter(weight[..., :length].flatten(0, 1).T.contiguous())
        self.bias = nn.Parameter(torch.zeros(length))

    def forward(self, tokens: Tensor) -> Tensor:
        return nn.functional.linear(tokens[..., :KEPT].flatten(1), self.weight, self.bias)
