"""Complex arithmetic on pairs of real tensors, since ONNX has no complex type."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor


def constant(values: ArrayLike) -> Tensor:
    return torch.from_numpy(np.array(values, np.float32))


def in_blocks(values: Tensor, size: int) -> Tensor:
    """Split the last axis into blocks. Unlike `unflatten`, this exports with a free batch size."""
    *middle, last = map(int, values.shape[1:])
    return values.reshape(-1, *middle, last // size, size)


@dataclass(frozen=True)
class Pair:
    re: Tensor
    im: Tensor

    @staticmethod
    def of(values: ArrayLike) -> Pair:
        array = np.asarray(values, complex)
        return Pair(constant(array.real), constant(array.imag))

    def map(self, function: Callable[[Tensor], Tensor]) -> Pair:
        return Pair(function(self.re), function(self.im))

    def __getitem__(self, index: Any) -> Pair:
        return Pair(self.re[index], self.im[index])

    def __add__(self, other: Pair) -> Pair:
        return Pair(self.re + other.re, self.im + other.im)

    def __sub__(self, other: Pair) -> Pair:
        return Pair(self.re - other.re, self.im - other.im)

    def __mul__(self, other: Pair | Tensor | float) -> Pair:
        if not isinstance(other, Pair):
            return Pair(self.re * other, self.im * other)
        return Pair(
            self.re * other.re - self.im * other.im, self.re * other.im + self.im * other.re
        )

    def times_conj(self, other: Pair) -> Pair:
        """As `self * other.conj()`, in one pass less."""
        return Pair(
            self.re * other.re + self.im * other.im, self.im * other.re - self.re * other.im
        )

    def __matmul__(self, other: Pair) -> Pair:
        return Pair(
            self.re @ other.re - self.im @ other.im, self.re @ other.im + self.im @ other.re
        )

    def in_blocks(self, size: int) -> Pair:
        return Pair(in_blocks(self.re, size), in_blocks(self.im, size))

    def conj(self) -> Pair:
        return Pair(self.re, -self.im)

    def norm(self) -> Tensor:
        """|z|^2."""
        return self.re * self.re + self.im * self.im

    def mean(self) -> Pair:
        """Over the last axis."""
        return Pair(self.re.mean(-1), self.im.mean(-1))
