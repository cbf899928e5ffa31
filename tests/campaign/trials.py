"""What a generator, a judge and the comparison hand to each other."""

from typing import NamedTuple

RETURNS = "returns"
CHECK = "check"  # One of the program's checks stops it.
CONTRACT = "contract"  # A shape assertion does.
ERROR = "error"  # The judge itself objects to an op.
UNDEFINED = "undefined"  # The judge would not notice, so the generator wrote the op's precondition out.
TOO_LARGE = "too large"


class Input(NamedTuple):
    shapes: dict
    values: dict


class Outcome(NamedTuple):
    kind: str
    detail: object = None
    """The results' shapes, the lines of the checks that fail, or a message."""
    contents: dict = {}  # noqa: RUF012
    """The integers that results hold, by name."""

    @property
    def fails(self):
        return self.kind in (CHECK, ERROR, UNDEFINED)
