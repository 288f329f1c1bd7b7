"""The text that tells the language model what it is looking at."""

import torch
from torch import Tensor

from .design import Source

DENOISE, RECOVER, CLASSIFY = "denoise", "recover", "classify"

_SENTENCES = {
    DENOISE: "remove the noise from these {} samples of a radio signal.",
    RECOVER: "restore the missing ones among these {} samples of a radio signal.",
    CLASSIFY: "name the class of these {} samples of a radio signal.",
}
_LAGS = 5


def preamble(source: Source, task: str) -> str:
    """The part that is the same for every input."""
    sentence = _SENTENCES[task].format(source.length)
    return f"Dataset description: {source.description} Task description: {sentence}"


def prompts(source: Source, task: str, sequences: Tensor) -> list[str]:
    """One for each of (sequences, length)."""
    x = sequences.detach().float()
    correlation = torch.fft.irfft(torch.fft.rfft(x).abs().square(), x.shape[1])
    # Lags n and length - n tie, and rounding must not decide between them.
    correlation = correlation + correlation.flip(1).roll(1, 1)
    lags = correlation.argsort(dim=1, descending=True, stable=True)[:, :_LAGS]
    columns = x.amin(1), x.amax(1), x.median(1).values, x[:, -1] > x[:, 0], lags
    start = preamble(source, task)
    return [
        f"{start} Input statistics: minimum {low:.4f}, maximum {high:.4f}, median {middle:.4f}, "
        f"trend {'upward' if rises else 'downward'}, strongest lags {strongest}."
        for low, high, middle, rises, strongest in zip(*(c.tolist() for c in columns), strict=True)
    ]
