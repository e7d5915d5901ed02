"""Fits the training into its time, yet so that two runs with one seed mostly take the very same steps."""

import time
from collections.abc import Callable

_WARM_UP = 20
_RUNG = 1.26
_OVERRUN, _LATEST = 1.03, 1.12  # of the time that was given


class Pace:
    """The rate of learning is level for half of the steps, and then falls to nothing.

    It may start to fall only at the rungs of a fixed ladder, so a slightly slower machine changes nothing.
    """

    def __init__(self, seconds: float, most_steps: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._seconds, self._clock, self._start = max(seconds, 1e-3), clock, clock()
        self._total, self._rung, self._settled = most_steps, 4, False
        self.steps = 0

    @property
    def done(self) -> float:
        """From 0 to 1."""
        return min(1.0, max(self.steps / self._total, 0 if self._settled else self._used))

    @property
    def _used(self) -> float:
        return (self._clock() - self._start) / self._seconds

    def next_rate(self) -> float:
        """From 1 down. 0 means that the training is over."""
        used = self._used
        if self.steps == self._rung and not self._settled:
            self._rung = round(self._rung * _RUNG)
            if 2 * self._rung * used / self.steps > _OVERRUN:
                self._total, self._settled = min(self._total, 2 * self.steps), True
        rate = min(1, (self.steps + 1) / _WARM_UP, 2 - 2 * self.steps / self._total, (_LATEST - used) / 0.05)
        self.steps += rate > 0
        return max(rate, 0)
