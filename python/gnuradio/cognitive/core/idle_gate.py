"""Which windows are so like the air that the model has called idle that it need not hear them."""

from collections import deque
from typing import Any

# Of `dsp.steadiness`'s unevenness. Noise exceeds the first in about one window of six, and a
# 28 µs packet at -7 dB, the faintest that the model reports, gives about 4.7.
_STEADY, _NEARLY_STEADY = 3.5, 5.0

_LEVEL_SPREAD = 0.05  # about five times what chance gives a window of noise
_PROOFS = 4  # idle windows that establish a level
_CHECK_EVERY = 32  # windows
_ALERT_WINDOWS = 1024

# Of the probability of being busy: its mean in an idle window, and its rise above that in a burst.
_IDLE, _RISE = 0.3, 0.65
_GOES_ON = 0.75


class IdleGate:
    """It takes a stretch's windows in order, and learns only from what the model says of them.

    A level is a window's power at the source's scale.
    """

    def __init__(self) -> None:
        self._levels: deque[float] = deque(maxlen=_PROOFS)
        self._floor, self._alert_until = -1.0, 0

    def is_idle(self, index: Any, level: Any, unevenness: Any) -> Any:
        """For one window, or for arrays. Any thread may ask early, for a likely answer."""
        return (
            (unevenness < _STEADY)
            & (abs(level - self._floor) <= _LEVEL_SPREAD * self._floor)
            & (index % _CHECK_EVERY > 0)
            & (index >= self._alert_until)
        )

    def learn(
        self, index: int, level: float, unevenness: float, mean: float, peak: float, end: float
    ) -> None:
        """Of the probability of being busy: the mean, the peak, and the value at the hop's end."""
        if end > _GOES_ON:  # gain control may bring a long packet down to the floor
            self._alert_until = max(self._alert_until, index + 2)
        if unevenness >= _NEARLY_STEADY:
            return
        if peak - mean > _RISE and level <= (1 + _LEVEL_SPREAD) * self._floor:
            self._alert_until = index + _ALERT_WINDOWS  # the next burst as faint might slip by
        elif mean < _IDLE:
            self._levels.append(level)
            if len(self._levels) == _PROOFS:
                self._floor = min(self._levels)
