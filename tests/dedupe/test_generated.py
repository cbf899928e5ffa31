"""Generated programs with branches, loops and calls, judged by running them."""

import re
from random import Random

from hypothesis import given, settings
from hypothesis import strategies as st

import shapecheck
from tests.dedupe.programs import PARAMETERS, random_arguments, random_program
from tests.oracle import ABORTS, Call, run_calls
from tests.support import needs_mlir

seeds = st.integers(0, 2**32)


def arguments_of(example):
    """Contents that do not matter are left out of an example."""
    given = {name: [7] * shape[0] for name, shape in example.shapes.items()} | example.values
    return [given[name] for name, _ in PARAMETERS]


def judge_by_running(program):
    result, run, random = shapecheck.dedupe(program.text), program.runner(), Random(0)
    removed = {check.line: set(check.because) for check in result.removed}
    kept = {check.line for check in result.kept}
    assert sorted([*removed, *kept]) == program.checks
    assert all(because <= kept for because in removed.values())
    for _ in range(300):
        arguments = random_arguments(random)
        failed = run(arguments)
        assert bool(failed) == bool(kept.intersection(failed)), arguments
        for position, line in enumerate(failed):
            if line in removed:
                # The checks that it cites catch the input, and all but those of its assuming_all do so first.
                is_early = all(cited < line for cited in removed[line])
                assert removed[line].intersection(failed[:position] if is_early else failed), (
                    line,
                    arguments,
                )
    for check in result.kept:
        if check.counterexample and check.entry == "f":
            catching = [line for line in run(arguments_of(check.counterexample)) if line in kept]
            assert check.line in catching, check
            assert not check.only or set(catching) == {check.line}, check
            assert "first" not in check.reason or catching[0] == check.line, check
    return result


@settings(max_examples=settings().max_examples // 3)
@given(seeds)
def test_removals_reasons_and_inputs_agree_with_running_the_program(seed):
    result = judge_by_running(random_program(Random(seed)))
    assert shapecheck.dedupe(result.text).removed == []


@settings(max_examples=settings().max_examples // 10)
@given(seeds)
def test_equiv_never_refutes_the_result(seed):
    text = random_program(Random(seed)).text
    assert shapecheck.equiv(text, shapecheck.dedupe(text).text, budget=50_000).verdict != "refuted"


@needs_mlir
@settings(max_examples=settings().max_examples // 20)
@given(seeds)
def test_real_mlir_aborts_on_the_same_inputs_before_and_after(seed):
    random = Random(seed)
    program = random_program(random)
    result, run = shapecheck.dedupe(program.text), program.runner()
    trials = sorted((random_arguments(random) for _ in range(200)), key=lambda trial: len(run(trial)))
    examples = [check.counterexample for check in result.kept if check.counterexample and check.entry == "f"]
    trials = trials[:4] + list(map(arguments_of, examples[:4]))
    arguments = [[(type, value) for (_, type), value in zip(PARAMETERS, trial)] for trial in trials]
    calls = [Call(name, each, ["index"]) for name in ("f", "f_after") for each in arguments]
    outcomes = run_calls(program.text + re.sub(r"@([fg])\(", r"@\1_after(", result.text), calls)
    before, after = outcomes[: len(trials)], outcomes[len(trials) :]
    assert before == after
    assert [outcome == ABORTS for outcome in before] == [bool(run(trial)) for trial in trials]
