"""Interval arithmetic, where None stands for no bound."""

from collections.abc import Iterable

Interval = tuple[int | None, int | None]

# Repeated squaring would give bounds of any length, so they are loosened beyond this.
_LARGEST = 1 << 1024


def is_nonnegative(interval: Interval) -> bool:
    return interval[0] is not None and interval[0] >= 0


def contains(interval: Interval, value: int) -> bool:
    low, high = interval
    return (low is None or low <= value) and (high is None or value <= high)


def nearest(interval: Interval, value: int) -> int:
    low, high = interval
    return low if low is not None and value < low else high if high is not None and value > high else value


def negated(interval: Interval) -> Interval:
    low, high = interval
    return None if high is None else -high, None if low is None else -low


def hull(intervals: Iterable[Interval]) -> Interval:
    lows, highs = zip(*intervals)
    return None if None in lows else min(lows), None if None in highs else max(highs)


def meet(a: Interval, b: Interval) -> Interval:
    low = b[0] if a[0] is None else a[0] if b[0] is None else max(a[0], b[0])
    high = b[1] if a[1] is None else a[1] if b[1] is None else min(a[1], b[1])
    return low, high


def times(a: Interval, b: Interval) -> Interval:
    (a_low, a_high), (b_low, b_high) = a, b
    if a_low is not None and b_low is not None and a_low >= 0 and b_low >= 0:
        high = None if a_high is None or b_high is None else a_high * b_high
        return min(a_low * b_low, _LARGEST), None if high is None or high > _LARGEST else high
    pieces = []
    for a_sign, a_part in _by_sign(a):
        for b_sign, b_part in _by_sign(b):
            piece = times(a_part, b_part)
            pieces.append(piece if a_sign == b_sign else negated(piece))
    return hull(pieces)


def _by_sign(interval: Interval) -> list[tuple[int, Interval]]:
    """The magnitudes of the interval's negative part and of the rest, each with its sign."""
    low, high = interval
    parts = []
    if high is None or high >= 0:
        parts.append((1, meet(interval, (0, None))))
    if low is None or low < 0:
        parts.append((-1, meet(negated(interval), (1, None))))
    return parts


def quotient(dividend: Interval, divisor: Interval) -> Interval:
    """Bounds on floor division, where dividing by 0 gives 0."""
    pieces: list[Interval] = [(0, 0)] if contains(divisor, 0) else []
    for sign, (least, most) in _by_sign(divisor):
        if most == 0:
            continue
        least = least or 1
        low, high = dividend if sign > 0 else negated(dividend)
        if low is not None:
            low = low // least if low < 0 else 0 if most is None else low // most
        if high is not None:
            high = high // least if high >= 0 else -1 if most is None else high // most
        pieces.append((low, high))
    return hull(pieces)
