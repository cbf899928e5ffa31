"""A removal's reason, as a sentence and as a certificate."""

from __future__ import annotations

from collections.abc import Sequence

from shapecheck.analyses.redundancy.facts import Fact
from shapecheck.analyses.redundancy.judge import Visit
from shapecheck.program import Source
from shapecheck.prover import script
from shapecheck.terms import and_, implies


def describe(fact: Fact, source: Source) -> str:
    if fact.kind == "declared":
        return fact.label
    if fact.kind == "free":
        return "the domain, or the meaning of a symbol"
    return f"the {fact.kind} on line {source.line(fact.op.start)}"


def sentence(lines: Sequence[int], facts: Sequence[str], is_called: bool) -> str:
    checks = [f"the check on line {lines[0]}"] if len(lines) == 1 else []
    if len(lines) > 1:
        checks = [f"the checks on lines {_listed(list(map(str, lines)))}"]
    if not checks and not facts:
        return "it holds at every call" if is_called else "it holds for every input"
    return f"it follows{' at every call' if is_called else ''} from {_listed([*checks, *facts])}"


def _listed(parts: Sequence[str]) -> str:
    return parts[0] if len(parts) == 1 else f"{', '.join(parts[:-1])} and {parts[-1]}"


def certificate(visits: Sequence[Visit], source: Source) -> str:
    """SMT-LIB 2 that is `unsat` exactly when the cited facts imply the check wherever it is reached."""
    op = visits[0].op
    title = f"{op.name} on line {source.line(op.start)} of {source.name} never fails."
    implications = [visit.implication for visit in visits if visit.implication]
    if len(implications) == 1:
        facts, claim = implications[0]
        return script([(fact.condition, describe(fact, source)) for fact in facts], claim, title)
    each = [implies(and_(*[fact.condition for fact in facts]), claim) for facts, claim in implications]
    title += f"\nIt is reached in {len(each)} ways, and the claim is that in each its facts imply it."
    return script([], and_(*each), title)
