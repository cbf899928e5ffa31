"""Normal forms, intervals, printing and substitution agree with plain Python on random expressions."""

from math import prod

import pytest
from hypothesis import given

from shapecheck import terms as t
from tests.terms.expressions import PYTHON, TERMS, Generator, randoms, read


def samples(random, shapes, count=8):
    """Expressions, each as a term with a point and the value that Python gives it there."""
    for _ in range(count):
        generator = Generator(random, shapes)
        unknowns = generator.unknowns()
        kind = random.choice([generator.integer, generator.condition, *[generator.shape] * shapes])
        text = kind(random.randint(1, 3 if shapes else 4))
        term = read(text, TERMS, unknowns)
        for _ in range(6):
            values, model = generator.point(unknowns)
            yield text, term, values, model, read(text, PYTHON, values)


@pytest.mark.parametrize("shapes", [False, True])
@given(randoms)
def test_normal_form_keeps_the_value_within_its_bounds(shapes, random):
    for text, term, values, model, expected in samples(random, shapes):
        assert t.evaluate(term, model) == expected, (text, term, values)
        assert read(text, TERMS, values) == expected, (text, values)
        assert t.evaluate(t.resolve(term, model), model) == expected, (text, values)
        if isinstance(term, t.IntTerm):
            assert term.low is None or term.low <= expected, (text, term, values)
            assert term.high is None or expected <= term.high, (text, term, values)
        if isinstance(term, t.BoolTerm):
            assert t.evaluate(t.not_(term), model) is not expected, (text, values)


@pytest.mark.parametrize("shapes", [False, True])
@given(randoms)
def test_substituting_a_value_is_evaluating_there(shapes, random):
    for text, term, values, model, expected in samples(random, shapes, 4):
        chosen = {u: value for u, value in model.items() if isinstance(u, t.Symbol) and random.random() < 0.5}
        substituted = t.substitute(term, chosen)
        assert t.symbols_of(substituted).isdisjoint(chosen)
        assert t.evaluate(substituted, model) == expected, (text, values, chosen)


@given(randoms)
def test_printed_text_is_python_with_the_same_value(random):
    for text, term, values, _, expected in samples(random, False):
        try:
            printed = read(t.show(term, limit=None), {"prod": prod}, values)
        except ZeroDivisionError:
            continue
        assert printed == expected, (text, term, values)
