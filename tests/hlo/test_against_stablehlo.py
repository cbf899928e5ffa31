"""Single ops, judged by StableHLO's verifier, type inference and shape refinement."""

import pytest
from hypothesis import given, note, settings
from hypothesis import strategies as st

from shapecheck import InputError
from tests.hlo.uses import FAMILIES
from tests.running import run

mlir = pytest.importorskip("jax._src.interpreters.mlir")
ir = pytest.importorskip("jaxlib.mlir.ir")


def refined_shapes(text):
    """The results' shapes, or None if StableHLO finds fault with the function."""
    with mlir.make_ir_context():
        try:
            module = mlir.refine_polymorphic_shapes(ir.Module.parse(text))
        except (ir.MLIRError, ValueError) as problem:
            note(problem.__cause__ or problem)
            return None
        return [result.shape for result in module.body.operations[0].type.results]


def our_shapes(text, shapes):
    try:
        outcome = run(text, shapes)
    except InputError as problem:
        note(problem)
        return None
    assert not outcome.gaps
    note(outcome.failure and outcome.failure.complaint())
    return None if outcome.failure else outcome.shapes


@pytest.mark.parametrize("family", FAMILIES)
@settings(max_examples=settings.default.max_examples // 2)
@given(data=st.data())
def test_verdict_and_shapes_match(family, data):
    use = data.draw(FAMILIES[family])
    note(use.function())
    expected = refined_shapes(use.function())
    assert our_shapes(use.function(), use.shapes) == expected
    assert our_shapes(use.function(dynamic=True), use.shapes) == expected
