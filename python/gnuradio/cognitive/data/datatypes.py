"""Stored IQ samples to and from complex64.

Integers have full scale 1.0: an n-bit value is divided by 2^(n-1), after an unsigned one has had
2^(n-1) taken off. The `sigmf` package and WAV use the same rule.
"""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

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

    def _component(self, kind: str) -> np.dtype[Any]:
        return np.dtype(f"{'>' if self.big_endian else '<'}{kind}{self.bits // 8}")

    def decode(self, stored: NDArray[np.uint8], out: NDArray[np.complex64]) -> int | None:
        """Fill contiguous `out` from as many stored samples; `stored` is used as scratch.

        Returns the index of the first that is NaN or infinite, if any.
        """
        floats = out.view(np.float32)
        if self.kind == "f":
            with np.errstate(over="ignore", invalid="ignore"):
                floats[:] = stored.view(self._component("f"))
            finite = np.isfinite(floats)
            return None if finite.all() else int(finite.argmin()) // 2
        if self.bits == 24:  # WAV only, so signed and little-endian
            floats[:] = stored[2::3].view(np.int8)
            floats *= 1 << 16
            floats += np.ndarray(floats.shape, "<u2", stored.data, strides=(3,))
        else:
            if self.kind == "u":  # flipping the top bit centres exactly, even at 32 bits
                unsigned = stored.view(self._component("u"))
                unsigned ^= unsigned.dtype.type(1 << (self.bits - 1))
            floats[:] = stored.view(self._component("i"))
        floats *= 2.0 ** (1 - self.bits)
        return None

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
        return floats.astype(self._component(self.kind), copy=False)
