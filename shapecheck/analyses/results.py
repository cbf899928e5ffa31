"""What the analyses find, as plain data. Reports are rendered from these."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from shapecheck.errors import InputError, Place

Verdict = Literal["proved", "refuted", "unknown"]


def worst(verdicts: Iterable[str]) -> Verdict:
    seen = set(verdicts)
    return "refuted" if "refuted" in seen else "unknown" if "unknown" in seen else "proved"


class Counterexample(NamedTuple):
    shapes: dict[str, list[int]]
    """The shape of every tensor argument."""
    values: dict[str, Any]
    """Scalar arguments, the contents of integer tensors that matter, and the symbols of `prove`."""
    dimensions: dict[str, int]
    """The size of each named dimension."""

    def __str__(self) -> str:
        parts = [f"{name}: {shape}" for name, shape in self.shapes.items() if name not in self.values]
        parts += [f"{name} = {value}" for name, value in self.values.items()]
        named = ", ".join(f"{name} = {size}" for name, size in self.dimensions.items())
        return (", ".join(parts) or "none needed") + (f" ({named})" if named else "")


class Finding(NamedTuple):
    verdict: Verdict | Literal["limit"]
    op: str
    """The op's name, or `--prove` for a claim."""
    place: Place
    message: str
    counterexample: Counterexample | None = None
    origins: tuple[str, ...] = ()
    """Where the numbers in the message come from."""
    calls: tuple[Place, ...] = ()
    """The calls that lead to the op, innermost first."""
    reproducer: str = ""
    """Code that shows the failure in a real runtime."""

    @property
    def line(self) -> int | None:
        return self.place.line


class FunctionResult(NamedTuple):
    file: str
    function: str
    verdict: Verdict
    findings: tuple[Finding, ...]
    limits: tuple[Finding, ...]
    """Failures that need an overflow or a rounded float. A `proved` holds up to these."""
    domain: str
    notes: tuple[str, ...] = ()

    @property
    def outcome(self) -> str:
        """The verdict in words that follow the function's name."""
        if self.verdict != "refuted":
            return "cannot fail on shapes" if self.verdict == "proved" else "is neither proved nor refuted"
        failures = {finding.op for finding in self.findings if finding.verdict == "refuted"}
        return "breaks a claim" if failures == {"--prove"} else "can fail"


class Verification(NamedTuple):
    results: tuple[FunctionResult, ...]
    """One for each entry point."""
    errors: tuple[InputError, ...] = ()
    """Files that could not be verified, where the command line was given several."""

    @property
    def verdict(self) -> Verdict:
        return worst([*(result.verdict for result in self.results), *("unknown" for _ in self.errors)])

    @property
    def findings(self) -> list[Finding]:
        return [finding for result in self.results for finding in result.findings]

    @property
    def limits(self) -> list[Finding]:
        return [limit for result in self.results for limit in result.limits]

    @property
    def counterexample(self) -> Counterexample | None:
        """The first one."""
        return next((f.counterexample for f in self.findings if f.verdict == "refuted"), None)
