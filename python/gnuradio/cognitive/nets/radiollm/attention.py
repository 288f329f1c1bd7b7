"""Multi-head attention, in full and in Informer's ProbSparse form."""

import math

import torch
from torch import Tensor, nn

_FACTOR = 5


@torch.no_grad()
def _active(scores: Tensor, seeded: bool) -> Tensor:
    """The queries whose scores are most peaked on a random few keys (Zhou et al., 2021, eq. 4)."""
    tokens = scores.shape[2]
    few = min(_FACTOR * math.ceil(math.log(tokens)), tokens)
    generator = torch.Generator().manual_seed(0) if seeded else None
    picks = torch.randint(tokens, (tokens, few), generator=generator).to(scores.device)
    sampled = scores.float().gather(3, picks.expand(*scores.shape[:2], -1, -1))
    peak = sampled.amax(3) - sampled.sum(3) / tokens
    return torch.zeros_like(peak, dtype=torch.bool).scatter(2, peak.topk(few).indices, True)


class Attention(nn.Module):
    def __init__(
        self, queries: int, memory: int, inner: int, outputs: int | None, heads: int
    ) -> None:
        """The first four are widths. With outputs=None there is no output layer."""
        super().__init__()
        self.heads, self.inner = heads, inner
        self.query = nn.Linear(queries, inner)
        self.key, self.value = nn.Linear(memory, inner), nn.Linear(memory, inner)
        self.output = nn.Linear(inner, outputs) if outputs else nn.Identity()

    def _split(self, x: Tensor) -> Tensor:
        """Feature i is in head i % heads, so repeating the features widens each head."""
        split = x.reshape(x.shape[0], x.shape[1], self.inner // self.heads, self.heads)
        return split.permute(0, 3, 1, 2).contiguous()

    def scores(self, x: Tensor, memory: Tensor) -> Tensor:
        """(batch, heads, tokens, remembered), before the softmax."""
        q, k = self._split(self.query(x)), self._split(self.key(memory))
        scores: Tensor = (q * (self.inner // self.heads) ** -0.5) @ k.transpose(2, 3)
        return scores

    def forward(
        self, x: Tensor, memory: Tensor, causal: bool = False, sparse: bool = False
    ) -> Tensor:
        """x: (batch, tokens, queries). memory: (batch, any, memory)."""
        # On so few tokens, torch's fused attention learns three times more slowly than this.
        scores, v = self.scores(x, memory), self._split(self.value(memory))
        tokens = int(memory.shape[1])
        future = torch.full((tokens, tokens), -1e4, device=x.device).triu(1) if causal else None
        mixed = (scores if future is None else scores + future.to(scores.dtype)).softmax(3) @ v
        if sparse:  # the other queries get a running sum
            mixed = torch.where(_active(scores, not self.training)[..., None], mixed, v.cumsum(2))
        out: Tensor = self.output(mixed.permute(0, 2, 3, 1).flatten(2))
        return out
