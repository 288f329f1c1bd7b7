"""Stored IQ samples to and from complex64.

Integers have full scale 1.0: an n-bit value is divided by 2^(n-1), after an unsigned one has had
2^(n-1) taken off. The `sigmf` package and WAV use the same rule.
"""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..core.native import dsp

_COMPLEX = re.compile(r"c(f32|f64|i32|i16|u32|u16|i8|u8)(?:_([lb])e)?")


@dataclass(frozen=True)
class Datatype:
    """How I, then Q, is stored. kind: "f", "i" or "u"; bits: of each of the two."""

    kind: str
    bits: int
    big_endian: bool = False

    @staticmethod
    def parse(name: str) -> "Datatype | None":
        """The complex SigMF datatype of that name, little-endian unless it says otherwise."""
        match = _COMPLEX.fullmatch(name.lower())
        return Datatype(match[1][0], int(match[1][1:]), match[2] == "b") if match else None

    @property
    def format(self) -> str:
        """The name without its byte order, as --format spells it."""
        return f"c{self.kind}{self.bits}"

    @property
    def name(self) -> str:
        """The SigMF name."""
        return self.format + ("" if self.bits == 8 else "_be" if self.big_endian else "_le")

    @property
    def sample_bytes(self) -> int:
        return self.bits // 4

    def decode(self, stored: NDArray[np.uint8], out: NDArray[np.complex64]) -> int | None:
        """Fill `out` from as many stored samples; return the first that is NaN or infinite."""
        bad: int | None = dsp.decode_samples(self, stored, out)
        return bad

    def encode(self, iq: ArrayLike) -> NDArray[np.generic]:
        """Interleaved I and Q, ready to write. Integers are rounded and clipped; NaN becomes 0."""
        wide = self.bits == 64 or (self.bits == 32 and self.kind != "f")
        samples = np.ascontiguousarray(iq, np.complex128 if wide else np.complex64)
        floats: NDArray[Any] = samples.view(np.float64 if wide else np.float32)
        if self.kind != "f":
            full_scale = 2.0 ** (self.bits - 1)
            floats = np.rint(np.clip(floats, -1, 1 - 1 / full_scale) * full_scale)
            floats[np.isnan(floats)] = 0
            if self.kind == "u":
                floats += full_scale
        order = ">" if self.big_endian else "<"
        return floats.astype(f"{order}{self.kind}{self.bits // 8}", copy=False)
