"""The classical denoisers, on frames (n, length)."""

import numpy as np
from numpy.typing import NDArray
from scipy import fft, linalg, ndimage, signal

from ...synth.units import IQ


def savitzky_golay(iq: IQ, window: int, order: int) -> IQ:
    real, imag = (signal.savgol_filter(part, window, order) for part in (iq.real, iq.imag))
    return np.asarray(real + 1j * imag, np.complex64)


def _spectrum(iq: IQ, smoothing: float) -> NDArray[np.float64]:
    """Power a sample at each of 2 * length frequencies. smoothing: in the frame's own bins."""
    taper = signal.windows.tukey(iq.shape[1], 0.25)
    power = np.abs(fft.fft(iq * taper, 2 * iq.shape[1])) ** 2 / np.square(taper).sum()
    return np.asarray(ndimage.gaussian_filter1d(power, 2 * smoothing, mode="wrap"))


def wiener(iq: IQ, noise: NDArray[np.floating], smoothing: float, clean: IQ | None = None) -> IQ:
    """The linear estimate of least error, told each frame's noise power.

    It estimates the signal's spectrum from the frame, or takes that of `clean`.
    """
    spectrum = (
        _spectrum(iq, smoothing) - noise[:, None] if clean is None else _spectrum(clean, smoothing)
    )
    lags = fft.ifft(np.maximum(spectrum, 0) + noise[:, None])[:, : iq.shape[1]]
    whitened = [linalg.solve_toeplitz(column, row) for column, row in zip(lags, iq, strict=True)]
    return np.asarray(iq - noise[:, None] * np.array(whitened), np.complex64)
