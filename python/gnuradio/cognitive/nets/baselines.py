"""The four networks that the T-PRIME paper (Belgiovine et al., 2024) compares itself with.

Each takes float32 windows (batch, window, 2), I and Q last, and returns logits (batch, classes).
Convolutions over time are two-dimensional, since channels-last is the CPU's fastest layout.
"""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from .pairs import Pair, in_blocks


def _check_window(window: int, shortest: int, step: int = 1) -> None:
    if window < shortest or window % step:
        multiple = f", and a multiple of {step}" if step > 1 else ""
        raise ValueError(f"window is {window}. Give at least {shortest} samples{multiple}.")


def _channels_last(module: nn.Module) -> None:
    module.to(memory_format=torch.channels_last)  # type: ignore[call-overload]


class Cnn1d(nn.Module):
    """Two convolutions and two linear layers. The paper's windows: 512, and 8192 when tuned."""

    def __init__(self, window: int, classes: int) -> None:
        super().__init__()
        _check_window(window, 14)
        self.norm = nn.LayerNorm(window)  # of I and of Q, over time
        self.trunk = nn.Sequential(
            nn.Conv2d(2, 64, (7, 1)),
            nn.MaxPool2d((2, 1)),  # before the ReLU, with which it commutes, to halve its work
            nn.ReLU(),
            nn.Conv2d(64, 128, (3, 1)),
            nn.MaxPool2d((2, 1)),
            nn.ReLU(),
        )
        self.head = nn.Sequential(
            nn.Flatten(),
            nn.Linear(((window - 6) // 2 - 2) // 2 * 128, 256),
            nn.ReLU(),
            nn.Linear(256, classes),
        )
        _channels_last(self)

    def forward(self, iq: Tensor) -> Tensor:
        features = self.trunk(self.norm(iq.transpose(1, 2))[..., None])
        logits: Tensor = self.head(features.permute(0, 2, 3, 1))  # flattens without a copy
        return logits


class _Residual(nn.Module):
    def __init__(self, columns: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(32, 32, (3, columns), padding=(1, 0))
        self.second = nn.Conv2d(32, 32, (3, columns), padding=(1, 0))
        self.pad = nn.ZeroPad2d((0, columns - 1, 0, 0)) if columns > 1 else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        return torch.relu_(self.second(self.pad(self.first(self.pad(x)).relu_())) + x)


class ResNet(nn.Module):
    """Six residual stacks (O'Shea et al., 2018). The paper's window: 1024, tuned or not."""

    def __init__(self, window: int, classes: int) -> None:
        super().__init__()
        _check_window(window, 64)
        self.norm = nn.LayerNorm([window, 2])
        self.stacks = nn.Sequential(self._stack(1, 2), *(self._stack(32, 1) for _ in range(5)))
        self.head = nn.Sequential(
            nn.Flatten(),
            nn.Linear(window // 64 * 32, 128),
            nn.SELU(),
            nn.AlphaDropout(0.3),
            nn.Linear(128, classes),
        )
        _channels_last(self)

    @staticmethod
    def _stack(channels: int, columns: int) -> nn.Module:
        units = _Residual(columns), _Residual(columns)
        return nn.Sequential(nn.Conv2d(channels, 32, 1), *units, nn.MaxPool2d((2, columns)))

    def forward(self, iq: Tensor) -> Tensor:
        logits: Tensor = self.head(self.stacks(self.norm(iq)[:, None]))
        return logits


class Fft(nn.Module):
    """The DFT over the last axis of (batch, ..., size), as two stages of real matrix products."""

    down: Tensor
    twiddle: Tensor
    across: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        rows = max(n for n in range(1, math.isqrt(size) + 1) if size % n == 0)
        self.columns = columns = size // rows
        for name, height, width, period in (
            ("down", rows, rows, rows),
            ("twiddle", rows, columns, size),
            ("across", columns, columns, columns),
        ):
            table = Pair.of(np.exp(-2j * np.pi * np.outer(range(height), range(width)) / period))
            parts = torch.stack([table.re, table.im]).to(torch.get_default_device())
            self.register_buffer(name, parts, persistent=False)

    def forward(self, x: Pair) -> Pair:
        down, twiddle, across = (Pair(t[0], t[1]) for t in (self.down, self.twiddle, self.across))
        with torch.autocast(self.down.device.type, enabled=False):  # keeps float32's precision
            spectrum = ((down @ x.in_blocks(self.columns)) * twiddle) @ across
        return spectrum.map(lambda v: v.transpose(-1, -2).flatten(-2))


def _gate(window: int) -> nn.Module:
    return nn.Sequential(
        nn.Linear(window, window // 4), nn.ReLU(), nn.Linear(window // 4, window), nn.Tanh()
    )


def _convolution(inputs: int, outputs: int, taps: int) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, (taps, 1), padding=(taps // 2, 0))
    return nn.Sequential(convolution, nn.ReLU(inplace=True), nn.BatchNorm2d(outputs))


class AmcNet(nn.Module):
    """AMC-Net (Zhang et al., 2023). The paper's windows: 128, and 8192 when tuned.

    The spectral gates and the attention are as wide as the window, so the size grows as its square.
    """

    def __init__(self, window: int, classes: int) -> None:
        super().__init__()
        _check_window(window, 4, step=2)
        self.window = window
        self.fft = Fft(window)
        self.gate_re, self.gate_im = _gate(window), _gate(window)
        self.scales = nn.ModuleList(_convolution(2, 12, taps) for taps in (3, 5, 7))
        self.trunk = nn.Sequential(
            _convolution(36, 64, 3), _convolution(64, 128, 3), _convolution(128, 256, 3)
        )
        self.query, self.key, self.value = (nn.Linear(window, window) for _ in range(3))
        self.dropout = nn.Dropout(0.5)
        self.head = nn.Sequential(
            nn.Linear(512, 512), nn.Dropout(0.5), nn.PReLU(), nn.Linear(512, classes)
        )
        _channels_last(self)

    def _correct(self, rows: Tensor) -> Tensor:
        """Gate the spectrum of each row of (batch, 2, window)."""
        spectrum = self.fft(Pair(rows, torch.zeros_like(rows)))
        re, im = self.gate_re(spectrum.re), self.gate_im(spectrum.im)
        gated = Pair(spectrum.re * re, spectrum.im * im)
        return functional.normalize(rows + self.fft(gated.conj()).re / self.window, dim=-1)

    def _attend(self, tokens: Tensor) -> Tensor:
        """(batch, 256, window) to each head's mean output, (batch, 512).

        The mean commutes with attention and with `value`, so it is taken on that layer's weights.
        """
        size = self.window // 2
        query, key = (in_blocks(f(tokens), size).transpose(1, 2) for f in (self.query, self.key))
        weights = self.dropout((query @ key.transpose(2, 3) / size**0.5).softmax(-1))
        means = functional.linear(
            tokens, self.value.weight.view(2, size, -1).mean(1), self.value.bias.view(2, -1).mean(1)
        )
        attended: Tensor = weights @ means.transpose(1, 2)[..., None]
        return attended.flatten(1)

    def forward(self, iq: Tensor) -> Tensor:
        rows = self._correct(iq.transpose(1, 2))[..., None]
        tokens = self.trunk(torch.cat([scale(rows) for scale in self.scales], 1))
        logits: Tensor = self.head(self._attend(tokens.flatten(2).contiguous()))
        return logits


class _Encoder(nn.Module):
    """A post-norm Transformer layer that computes only its first `kept` tokens, or else all.

    The attention weights have no dropout, which PyTorch's fused CPU kernel does not offer.
    """

    def __init__(self, kept: int | None = None) -> None:
        super().__init__()
        self.kept = kept
        self.query, self.key, self.value, self.out = (nn.Linear(32, 32) for _ in range(4))
        for projection in (self.query, self.key, self.value):  # as nn.MultiheadAttention starts
            nn.init.xavier_uniform_(projection.weight, gain=0.5**0.5)
        for projection in (self.query, self.key, self.value, self.out):
            nn.init.zeros_(projection.bias)
        self.feed_forward = nn.Sequential(
            nn.Linear(32, 128), nn.GELU(), nn.Dropout(0.1), nn.Linear(128, 32)
        )
        self.dropout = nn.Dropout(0.1)
        self.norm1, self.norm2 = nn.LayerNorm(32), nn.LayerNorm(32)

    def forward(self, tokens: Tensor) -> Tensor:
        x = tokens[:, : self.kept]
        projected = self.query(x), self.key(tokens), self.value(tokens)
        query, key, value = (in_blocks(p, 8).transpose(1, 2) for p in projected)
        heads = functional.scaled_dot_product_attention(query, key, value)
        x = self.norm1(x + self.dropout(self.out(heads.transpose(1, 2).flatten(2))))
        encoded: Tensor = self.norm2(x + self.dropout(self.feed_forward(x)))
        return encoded


class McFormer(nn.Module):
    """MCformer (Hamidi-Rad and Jain, 2021). The paper's windows: 128, and 2048 when tuned."""

    def __init__(self, window: int, classes: int) -> None:
        super().__init__()
        _check_window(window, 66)
        self.embed = nn.Sequential(nn.Conv2d(2, 32, (65, 1), padding=(1, 0)), nn.SELU())
        self.encoder = nn.Sequential(_Encoder(), _Encoder(), _Encoder(), _Encoder(kept=4))
        self.head = nn.Sequential(
            nn.Flatten(), nn.Linear(4 * 32, 128), nn.SELU(), nn.Linear(128, classes)
        )

    def forward(self, iq: Tensor) -> Tensor:
        tokens = self.embed(iq[:, :, None].permute(0, 3, 1, 2)).flatten(2).transpose(1, 2)
        logits: Tensor = self.head(self.encoder(tokens))
        return logits
