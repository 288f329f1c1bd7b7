"""From a real sequence to one token for each patch."""

import torch
from torch import Tensor, nn

from .design import MAX_LENGTH, PATCH, STRIDE

WIDTH = 128


class PatchEmbedding(nn.Module):
    """A circular convolution across three patches, plus a learned position."""

    def __init__(self) -> None:
        super().__init__()
        self.mix = nn.Linear(3 * PATCH, WIDTH, bias=False)
        nn.init.kaiming_normal_(self.mix.weight)
        rates = 1e4 ** -torch.linspace(0, 1, WIDTH // 2 + 1)[:-1]
        angles = torch.arange(MAX_LENGTH // STRIDE)[:, None] * rates
        self.positions = nn.Parameter(torch.stack([angles.sin(), angles.cos()], 2).flatten(1))

    def forward(self, x: Tensor) -> Tensor:
        """(sequences, length) to (sequences, length / STRIDE, WIDTH)."""
        count = int(x.shape[1]) // STRIDE
        starts = STRIDE * ((torch.arange(count)[:, None] + torch.arange(-1, 2)) % count)
        index = (starts[..., None] + torch.arange(PATCH)).flatten(1)
        index = index.clamp(max=count * STRIDE - 1)  # the last sample repeats
        out: Tensor = self.mix(x[:, index.to(x.device)]) + self.positions[:count]
        return out
