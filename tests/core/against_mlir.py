"""Hold shapecheck's evaluation and verdicts on random functions against runs of real MLIR."""

from collections import Counter

import shapecheck
from tests.core.programs import SHAPE, Function
from tests.oracle import ABORTS, Call, run_calls
from tests.running import entry_of, run

_CHECKED_BY_MLIR = ("tensor.extract", "tensor.extract_slice", "tensor.cast")
_LARGEST_REAL_TENSOR = 10_000


def evaluated(function, entry, given):
    shapes = {name: given[name] for name, type in function.arguments if "f32" in type}
    return run(entry, shapes, {name: value for name, value in given.items() if name not in shapes})


def predicted(function, outcome):
    """ABORTS, the results, or None where MLIR's behaviour is undefined and it would not say so."""
    assert not outcome.gaps
    if outcome.failure:
        event = outcome.failure
        is_noticed = event.op.name in _CHECKED_BY_MLIR and "negative" not in event.complaint()
        is_noticed &= "poison" not in event.complaint() and len(max(event.complaint().split(), key=len)) < 12
        return ABORTS if event.kind == "check" or is_noticed else None
    return [
        list(value.extents if type == SHAPE else value.shape) if type.startswith("tensor") else value.item
        for value, type in zip(outcome.results, function.result_types)
    ]


def _is_runnable(function, given):
    sizes = [given[name] for name, type in function.arguments if "f32" in type]
    return all(
        len(shape) < 9 and max(shape, default=0) ** len(shape) < _LARGEST_REAL_TENSOR for shape in sizes
    )


def compare(seeds, inputs_each=6):
    """Raises AssertionError on a disagreement, and returns counts of what was compared."""
    functions, calls, expected, counts = [Function(f"f{seed}", seed) for seed in seeds], [], [], Counter()
    for function in functions:
        entry, verification = entry_of(function.text), shapecheck.verify(function.text)
        counts[verification.verdict] += 1
        givens = [(function.draw_input(), None) for _ in range(inputs_each)]
        for finding in verification.findings + verification.limits:
            if finding.counterexample and "is not proved past" not in finding.message:
                drawn = function.draw_input()
                givens.append(
                    (drawn | finding.counterexample.shapes | finding.counterexample.values, finding)
                )
        for given, finding in givens:
            ours = evaluated(function, entry, given)
            outcome = predicted(function, ours)
            fails = outcome in (None, ABORTS)
            assert fails or not finding, f"{given} is no counterexample to\n{function.text}"
            if fails and verification.verdict == "proved":
                is_limit = verification.limits and ours.overflows and ours.failure.kind != "check"
                assert is_limit, f"{given} fails in the proved\n{function.text}"
            if outcome is not None and _is_runnable(function, given):
                arguments = [(type, given[name]) for name, type in function.arguments]
                calls.append(Call(function.name, arguments, function.result_types))
                expected.append((function, given, outcome))
    real = run_calls("".join(function.text for function in functions), calls, runtime_checks=True)
    for (function, given, outcome), seen in zip(expected, real):
        assert outcome == seen, f"on {given} we say {outcome} and MLIR says {seen}:\n{function.text}"
        counts["aborts" if seen == ABORTS else "returns"] += 1
    return counts
