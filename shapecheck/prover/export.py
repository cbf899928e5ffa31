"""A claim and its facts as a standalone SMT-LIB 2 script, for people and for other solvers."""

from collections.abc import Sequence
from typing import Any

from shapecheck import terms as t
from shapecheck.prover.quantifiers import is_opaque, lemmas
from shapecheck.prover.smtlib import Writer, within_range
from shapecheck.terms import Bool, BoolTerm, Extents, Symbol, Term
from shapecheck.terms.shapes import holds_at

_LONGEST_COMMENT = 300


def _comment(text: str) -> list[str]:
    return ["; " + "".join(c if c.isprintable() else " " for c in line) for line in text.splitlines()]


class _ReadableWriter(Writer):
    def __init__(self) -> None:
        super().__init__()
        self._taken: set[str] = set()
        self._declared = self.texts

    def name(self, term: Term) -> str:
        """A quoted name. The `$` keeps it from those that solvers define, since quoting does not."""
        wanted = term.name if isinstance(term, Symbol | Extents) else t.show(term, limit=40)
        base = name = "".join(c if " " <= c <= "~" and c not in "|\\" else "_" for c in wanted)
        serial = len(self._taken)
        while name in self._taken:
            name, serial = f"{base} #{serial}", serial + 1
        self._taken.add(name)
        return f"|${name}|"

    def _application(self, term: Term, function: str, position: str) -> str:
        return self._bounded(f"({function} {position})", term.args[0])

    def define_opaque_terms(self) -> None:
        """State the exact meaning of each, so that `sat` can be trusted too."""
        for term in [term for term in self.texts if is_opaque(term)]:
            self.lines += _comment(f"The meaning of {self.texts[term]}")
            self.lines.append(f"(assert (= {self.texts[term]} {self._meaning(term, {})}))")

    def _meaning(self, term: Term, bound: dict[Symbol, str]) -> str:
        position = t.symbol(f"p{len(bound)}", 0, origin="bound")
        inner = bound | {position: position.name}
        if isinstance(term, BoolTerm):
            body = self._inline(holds_at(term, position), inner)
            return f"(forall (({position.name} Int)) (=> (>= {position.name} 0) {body}))"
        shape, p = term.args[0], position.name
        extent, length = (
            self._inline(t.extent_from_back(shape, position), inner),
            self._inline(shape.rank, bound),
        )
        function, parameters = f"count{len(self.lines)}", "".join(f" {name}" for name in bound.values())
        signature = "".join(f"({name} Int)" for name in (p, *bound.values()))
        rest = f"({function} (- {p} 1){parameters})"
        self.lines.append(
            f"(define-fun-rec {function} ({signature}) Int (ite (< {p} 0) 1 (* {extent} {rest})))"
        )
        return f"({function} (- {length} 1){parameters})"

    def _inline(self, x: Any, bound: dict[Symbol, str]) -> str:
        """The text of a term under a quantifier, with a `let` for each part that depends on it."""
        # The names of an enclosing `let` would be captured here, or be out of scope in a `define-fun-rec`.
        outside, self.texts = self.texts, dict(self._declared)
        self.texts.update(bound.items())
        bindings: list[str] = []
        for term in t.walk((x,), self.texts, lambda term: not is_opaque(term)):
            if is_opaque(term):
                text = self._meaning(term, bound)
            elif term.kind == "at":
                text = f"({self.text(term.args[0])} {self.text(term.args[1])})"
            else:
                text = self.operation(term, list(map(self.text, term.args)))
            self.texts[term] = f"t{len(bound)}_{len(bindings)}"
            bindings.append(f"(let (({self.texts[term]} {text})) ")
        text = "".join(bindings) + self.text(x) + ")" * len(bindings)
        self.texts = outside
        return text


def write_script(facts: Sequence[tuple[Bool, str]], claim: Bool, title: str) -> str:
    goal = t.not_(claim)
    formulas = [*(fact for fact, _ in facts), goal]
    hints = lemmas(formulas)
    writer = _ReadableWriter()
    lines = writer.lines
    lines += [*_comment(title), "; unsat means that the claim is proved.", "(set-logic ALL)"]
    writer.declare(formulas + hints)
    for fact, comment in facts:
        lines += [*_comment(comment), *_comment(t.show(fact, limit=_LONGEST_COMMENT))]
        lines.append(f"(assert {writer.text(fact)})")
    if any(map(is_opaque, writer.texts)):
        lines.append(
            "; A shape is its rank and a function from a position, counted from the back, to an extent."
        )
        for extents in [term for term in writer.texts if isinstance(term, Extents)]:
            lines.append(
                f"(assert (forall ((p Int)) {within_range(f'({writer.text(extents)} p)', extents)}))"
            )
        writer.define_opaque_terms()
        lines.append("; Consequences of those meanings, which spare the solver a search and an induction.")
        lines += [f"(assert {writer.text(hint)})" for hint in hints if hint is not True]
    lines += _comment(f"Can this claim fail? {t.show(claim, limit=_LONGEST_COMMENT)}")
    lines += [f"(assert {writer.text(goal)})", "(check-sat)", ""]
    return "\n".join(lines)
