"""One line on a terminal that says what long work is doing. Pipes and quick runs get nothing."""

from __future__ import annotations

import os
import signal
import sys
import time
from types import FrameType

_ERASE_LINE = "\r\x1b[K"
_ACTIVITIES = {
    "readers": "reading",
    "interpreter": "interpreting",
    "prover": "proving",
    "reports": "reporting",
}


class _Progress:
    """A timer looks at what is running, so the work itself pays nothing and knows nothing of this."""

    def __init__(self) -> None:
        self.detail = ""
        self._started: float | None = None

    def start(self) -> None:
        if hasattr(signal, "setitimer") and sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
            self._started = time.monotonic()
            signal.signal(signal.SIGALRM, self._show)
            signal.setitimer(signal.ITIMER_REAL, 1, 0.25)

    def stop(self) -> None:
        """Call before anything is printed."""
        if self._started is not None:
            signal.setitimer(signal.ITIMER_REAL, 0)
            self._started = None
            os.write(sys.stderr.fileno(), _ERASE_LINE.encode())

    def _show(self, _: int, frame: FrameType | None) -> None:
        if self._started is not None:
            line = f"{self.detail or _activity(frame)}, {time.monotonic() - self._started:.0f} s"
            os.write(sys.stderr.fileno(), f"{_ERASE_LINE}{line}".encode())


def _activity(frame: FrameType | None) -> str:
    while frame:
        package, _, rest = frame.f_globals.get("__name__", "").partition(".")
        if package == "shapecheck" and (activity := _ACTIVITIES.get(rest.partition(".")[0])):
            return activity
        frame = frame.f_back
    return "working"


progress = _Progress()
