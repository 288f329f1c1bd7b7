"""What RadioLLM is compared with. Frames are (batch, length, 2), at unit power."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import pad


def _glorot(net: nn.Module) -> None:
    """Keras's initial weights, which both classifiers were published with."""
    for name, parameter in net.named_parameters():
        if "weight_hh" in name:
            nn.init.orthogonal_(parameter)
        elif parameter.ndim > 1:
            nn.init.xavier_uniform_(parameter)
        else:
            nn.init.zeros_(parameter)
            if name.startswith("lstm.bias_ih"):
                nn.init.ones_(parameter.data.chunk(4)[1])  # the forget gate


class Mcldnn(nn.Module):
    """Xu, Luo, Parr and Luo, 2020: convolutions over I, Q and both, then two LSTM layers."""

    def __init__(self, length: int, classes: int) -> None:
        super().__init__()
        self.both, self.apart = nn.Conv2d(1, 50, (2, 8)), nn.Conv1d(2, 100, 8, groups=2)
        self.rejoin, self.mix = nn.Conv2d(50, 50, (1, 8)), nn.Conv2d(100, 100, (2, 5))
        self.lstm = nn.LSTM(100, 128, 2, batch_first=True)
        layers = [m for _ in range(2) for m in (nn.Linear(128, 128), nn.SELU(), nn.Dropout(0.5))]
        self.head = nn.Sequential(*layers, nn.Linear(128, classes))
        _glorot(self)

    def forward(self, iq: Tensor) -> Tensor:
        x = iq.transpose(1, 2)
        both = self.both(pad(x[:, None], (3, 4, 0, 1))).relu()
        apart = torch.stack(self.apart(pad(x, (7, 0))).relu().chunk(2, 1), 2)
        x = self.mix(torch.cat([both, self.rejoin(pad(apart, (3, 4))).relu()], 1)).relu()
        logits: Tensor = self.head(self.lstm(x[:, :, 0].transpose(1, 2))[0][:, -1])
        return logits.float()


class PetCgdnn(nn.Module):
    """Zhang, Luo, Xu and Luo, 2021: undo an estimated phase, two convolutions, then a GRU."""

    def __init__(self, length: int, classes: int) -> None:
        super().__init__()
        self.phase = nn.Linear(2 * length, 1)
        self.convolutions = nn.Sequential(
            nn.Conv1d(2, 75, 8), nn.ReLU(), nn.Conv1d(75, 25, 5), nn.ReLU()
        )
        self.gru, self.head = nn.GRU(25, 128, batch_first=True), nn.Linear(128, classes)
        _glorot(self)

    def forward(self, iq: Tensor) -> Tensor:
        phase, (i, q) = self.phase(iq.flatten(1)), iq.unbind(2)
        cos, sin = phase.cos(), phase.sin()
        x = self.convolutions(torch.stack([i * cos + q * sin, q * cos - i * sin], 1))
        logits: Tensor = self.head(self.gru(x.transpose(1, 2))[0][:, -1])
        return logits.float()


def _pair(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv1d(inputs, outputs, 5, padding=2),
        nn.GELU(),
        nn.Conv1d(outputs, outputs, 3, padding=1),
        nn.GELU(),
    )


class UNet(nn.Module):
    """A small denoiser of four levels. The length must be a multiple of 8."""

    def __init__(self, widths: tuple[int, ...] = (24, 48, 72, 96)) -> None:
        super().__init__()
        levels = list(pairwise(widths))
        self.first, self.last = _pair(2, widths[0]), nn.Conv1d(widths[0], 2, 5, padding=2)
        self.downs = nn.ModuleList(
            nn.Sequential(nn.Conv1d(a, b, 2, stride=2), _pair(b, b)) for a, b in levels
        )
        self.ups = nn.ModuleList(nn.ConvTranspose1d(b, a, 2, stride=2) for a, b in levels[::-1])
        self.joins = nn.ModuleList(_pair(2 * a, a) for a, _ in levels[::-1])

    def forward(self, iq: Tensor) -> Tensor:
        x, skipped = self.first(iq.transpose(1, 2)), []
        for down in self.downs:
            skipped.append(x)
            x = down(x)
        for up, join in zip(self.ups, self.joins, strict=True):
            x = join(torch.cat([up(x), skipped.pop()], 1))
        out: Tensor = iq + self.last(x).transpose(1, 2)
        return out
