"""High-frequency extraction: a complex convolutional network over I and Q together.

Tensors are (batch, time, channels), and each complex channel is a (real, imaginary) pair.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional


def _taps(x: Tensor) -> Tensor:
    """Each step beside its two neighbours, which makes a convolution one matrix product."""
    padded = functional.pad(x, (0, 0, 1, 1))
    return torch.cat([padded[:, :-2], x, padded[:, 2:]], 2)


class ComplexConvolution(nn.Module):
    """Three taps, then ReLU, then batch normalisation."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.kernel = nn.Linear(3 * inputs, 2 * outputs)  # weight: (outputs, 2, inputs, 3)
        self.norm = nn.BatchNorm1d(2 * outputs)
        self.matrix: Tensor | None = None  # set for export, so that the graph holds a constant

    def real_matrix(self) -> Tensor:
        outputs = self.kernel.out_features // 2
        real, imag = self.kernel.weight.view(outputs, 2, -1, 3).transpose(2, 3).unbind(1)
        rows = [torch.stack([real, -imag], 3), torch.stack([imag, real], 3)]
        return torch.stack(rows, 1).view(2 * outputs, -1)

    def forward(self, taps: Tensor) -> Tensor:
        matrix = self.real_matrix() if self.matrix is None else self.matrix
        x = functional.linear(taps, matrix, self.kernel.bias).relu()
        out: Tensor = self.norm(x.flatten(0, 1)).view(
            -1, int(taps.shape[1]), self.kernel.out_features
        )
        return out


class _Layer(nn.Module):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.first = ComplexConvolution(inputs, width // 4)
        self.second = ComplexConvolution(width // 4, width // 2)
        self.third = ComplexConvolution(width // 2, width)
        self.shortcut = ComplexConvolution(inputs, width)

    def forward(self, x: Tensor) -> Tensor:
        taps = _taps(x)
        x = self.third(_taps(self.second(_taps(self.first(taps))))) + self.shortcut(taps)
        pooled = functional.max_pool2d(x[:, None].permute(0, 3, 1, 2), (1, 2))
        return pooled.permute(0, 2, 3, 1)[:, 0]


class HighFrequencies(nn.Module):
    def __init__(self, stem: int, width: int) -> None:
        super().__init__()
        self.width = width
        self.stem = nn.Linear(4, stem, bias=False)
        self.layers = nn.Sequential(_Layer(stem, stem), _Layer(stem, width), _Layer(width, width))

    def forward(self, iq: Tensor) -> Tensor:
        """(batch, length, 2) to (2 * batch, length / 8, width): each frame's I, then its Q."""
        length = int(iq.shape[1])
        padded = functional.pad(torch.cat([iq, iq[:, -1:]], 1), (0, 0, 1, 1))
        x = self.stem(torch.stack([padded[:, tap : tap + length] for tap in range(4)], 3))
        x = self.layers(x.transpose(2, 3).flatten(2)).reshape(-1, length // 8, self.width, 2)
        out: Tensor = x.permute(0, 3, 1, 2).flatten(0, 1)
        return out
