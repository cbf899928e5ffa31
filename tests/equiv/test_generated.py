"""Generated programs with branches, loops and calls, judged by running their Python twins."""

from random import Random

from hypothesis import given, settings
from hypothesis import strategies as st

import shapecheck
from tests.dedupe.programs import PARAMETERS, random_arguments, random_program

seeds = st.integers(0, 2**32)


def without_check(text, line):
    lines = text.split("\n")
    result, is_constraint, _ = lines[line - 1].partition("= shape.cstr_")
    lines[line - 1] = f"{result}= shape.const_witness true" if is_constraint else ""
    return "\n".join(lines)


@settings(max_examples=25)
@given(seeds)
def test_every_program_is_equivalent_to_itself(seed):
    text = random_program(Random(seed)).text
    assert shapecheck.equiv(text, f"// A copy.\n{text}").verdict == "proved"


@settings(max_examples=40)
@given(seeds, st.booleans())
def test_a_check_matters_exactly_where_it_alone_fails(seed, is_added):
    random = Random(seed)
    program = random_program(random)
    if not program.checks:
        return
    line, run = random.choice(program.checks), program.runner()
    pair = [program.text, without_check(program.text, line)]
    result = shapecheck.equiv(*(pair[::-1] if is_added else pair), entry="f", budget=50_000)
    if result.verdict == "proved":
        assert all(set(run(random_arguments(random))) != {line} for _ in range(300))
    if result.verdict == "refuted":
        example = result.counterexample
        values = {name: [7] * shape[0] for name, shape in example.shapes.items()} | example.values
        assert line in run([values[name] for name, _ in PARAMETERS])
        assert (result.difference.after if is_added else result.difference.before).place.line == line
