"""The report of `prove`."""

from __future__ import annotations

from typing import Any

from shapecheck.analyses.prove import Proof
from shapecheck.reports.terminal import PLAIN, Style, labelled, printable
from shapecheck.reports.verify import counterexample_json


def as_json(proof: Proof) -> dict[str, Any]:
    finding: dict[str, Any] = {"verdict": proof.verdict, "message": proof.message}
    if proof.counterexample:
        finding["counterexample"] = counterexample_json(proof.counterexample)
    result = {
        "claim": proof.claim,
        "verdict": proof.verdict,
        "findings": [] if proof.verdict == "proved" else [finding],
        "limits": [],
        "domain": proof.domain,
    }
    needed = {} if proof.needed is None else {"needed": list(proof.needed)}
    return {"verdict": proof.verdict, "results": [result | needed]}


def as_text(proof: Proof, style: Style = PLAIN) -> str:
    lines = [f"{style(proof.verdict)}: {printable(proof.message if proof.counterexample else proof.claim)}"]
    if proof.counterexample:
        lines += labelled("input", [str(proof.counterexample)])
    elif proof.message:
        lines += labelled("reason", [proof.message])
    if proof.needed is not None:
        lines += labelled("needs", proof.needed or ["no assumption"])
    return "\n".join([*lines, style(f"domain: {proof.domain}", "dim")])
