"""Refined StableHLO, judged by StableHLO's own verifier and refinement, and by running it."""

import json
import re

import pytest

import shapecheck
from tests.rewrites.judges import refined_by_stablehlo, through_jaxlib
from tests.support import CORPUS, needs_corpus

V = "tensor<?xf32>"
DYNAMIC_OP = r"hlo\.(real_dynamic|dynamic_(?!slice|update_slice))"


def test_a_short_type_is_spelled_out_where_operands_differ():
    text = f"""func.func @f(%x: {V}, %y: {V}, %p: tensor<i1>) -> {V} {{
      %sum = stablehlo.add %x, %y : {V}
      %c = stablehlo.complex %x, %y : tensor<?xcomplex<f32>>
      %sine = chlo.sinh %y : {V} -> {V}
      %r = stablehlo.select %p, %sum, %y : tensor<i1>, {V}
      return %r : {V}
    }}"""
    result = shapecheck.refine(text, inputs={"x": [4]})
    assert f"stablehlo.add %x, %y : (tensor<4xf32>, {V}) -> tensor<4xf32>" in result.text
    assert (result.results[0].result_types, result.casts) == (("tensor<4xf32>",), 0)
    through_jaxlib(result.text)


def test_bounds_stay_only_on_dynamic_dimensions():
    bounded = "tensor<?x?xf32, #stablehlo.bounds<8, 16>>"
    text = f"func.func @f(%x: {bounded}) -> {bounded} {{\n return %x : {bounded}\n}}"
    for dims, expected in (
        ("4, ?", "tensor<4x?xf32, #stablehlo.bounds<?, 16>>"),
        ("4, 5", "tensor<4x5xf32>"),
    ):
        assert shapecheck.refine(text, inputs={"x": dims}).text == text.replace(bounded, expected)


def test_tuples_are_refined_and_cast_member_by_member():
    pair = f"tuple<{V}, {V}>"
    text = f"""func.func @f(%x: {V}, %y: {V}) -> {V} {{
      %pair = stablehlo.tuple %x, %y : {pair}
      "my.op"(%pair) : ({pair}) -> ()
      %r = stablehlo.get_tuple_element %pair[0] : ({pair}) -> {V}
      return %r : {V}
    }}"""
    text = shapecheck.refine(text, inputs={"x": [4]}).text
    assert f"stablehlo.tuple %x, %y : tuple<tensor<4xf32>, {V}>" in text
    assert "tensor.cast" not in through_jaxlib(text)


def test_a_loop_keeps_only_the_dimension_that_grows_dynamic():
    matrix = "tensor<?x?xf32>"
    text = f"""func.func @f(%x: {matrix}, %n: tensor<i32>) -> {matrix} {{
      %r = stablehlo.while(%t = %x) : {matrix}
      cond {{
        %rows = stablehlo.get_dimension_size %t, dim = 0 : ({matrix}) -> tensor<i32>
        %short = stablehlo.compare LT, %rows, %n : (tensor<i32>, tensor<i32>) -> tensor<i1>
        stablehlo.return %short : tensor<i1>
      }} do {{
        %more = stablehlo.concatenate %t, %x, dim = 0 : ({matrix}, {matrix}) -> {matrix}
        stablehlo.return %more : {matrix}
      }}
      return %r : {matrix}
    }}"""
    result = shapecheck.refine(text, inputs={"x": [2, 3]})
    assert result.results[0].result_types == ("tensor<?x3xf32>",)
    through_jaxlib(result.text)


def test_an_endless_loop_is_no_failure():
    text = f"""func.func @f(%x: {V}) -> {V} {{
      %yes = stablehlo.constant dense<true> : tensor<i1>
      %r = stablehlo.while(%t = %x) : {V} cond {{ stablehlo.return %yes : tensor<i1> }} do {{ stablehlo.return %t : {V} }}
      return %r : {V}
    }}"""
    assert shapecheck.refine(text, inputs={"x": [4]}).text == text.replace("?", "4")


def test_a_branch_that_never_ends_may_yield_another_shape():
    text = f"""func.func @f(%x: {V}, %y: {V}, %p: tensor<i1>) -> {V} {{
      %r = "stablehlo.if"(%p) ({{
        stablehlo.return %x : {V}
      }}, {{
        %no = stablehlo.constant dense<false> : tensor<i1>
        stablehlo.custom_call @shape_assertion(%no) {{has_side_effect = true}} : (tensor<i1>) -> ()
        stablehlo.return %y : {V}
      }}) : (tensor<i1>) -> {V}
      return %r : {V}
    }}"""
    text = shapecheck.refine(text, inputs={"x": [4], "y": [5]}).text
    assert "%x: tensor<4xf32>, %y: tensor<5xf32>" in text
    through_jaxlib(text)


def test_a_refined_size_does_not_become_the_bound_of_an_axis_that_grows():
    bounded = "tensor<?xf32, #stablehlo.bounds<8>>"
    text = f"""func.func @f(%x: {bounded}, %n: tensor<i32>) -> {bounded} {{
      %r = stablehlo.set_dimension_size %x, %n, dim = 0 : ({bounded}, tensor<i32>) -> {bounded}
      return %r : {bounded}
    }}"""
    text = shapecheck.refine(text, inputs={"x": [4]}).text
    assert "%x: tensor<4xf32>" in through_jaxlib(text).replace("%arg0", "%x")
    assert shapecheck.verify(text, assume="n == 8").verdict == "proved"


def test_a_result_has_the_type_of_the_operand_that_it_aliases():
    alias = "#stablehlo.output_operand_alias<output_tuple_indices = [], operand_index = 0, operand_tuple_indices = []>"
    text = f"""func.func @f(%x: {V}) -> {V} {{
      %r = stablehlo.custom_call @TARGET(%x) {{output_operand_aliases = [{alias}]}} : ({V}) -> {V}
      return %r : {V}
    }}"""
    for target, expected in (("Sharding", "tensor<4xf32>"), ("unheard_of", V)):
        result = shapecheck.refine(text.replace("TARGET", target), inputs={"x": [4]})
        assert result.results[0].result_types == (expected,)
        through_jaxlib(result.text)


def test_mhlo_twins_have_the_attributes_of_mhlo():
    text = f"""func.func @f(%x: {V}, %zero: tensor<f32>) -> {V} {{
      %one = mhlo.constant dense<1> : tensor<1xi32>
      %r = mhlo.dynamic_pad %x, %zero, %one, %one, %one : ({V}, tensor<f32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> {V}
      return %r : {V}
    }}"""
    assert '"mhlo.pad"' in through_jaxlib(shapecheck.refine(text, inputs={"x": [3]}).text, generic=True)


def test_a_refined_export_runs_and_gives_the_same_numbers():
    jax = pytest.importorskip("jax")
    import numpy as np
    from jax import lax

    def model(x):
        windows = lax.reduce_window(x, 0.0, lax.add, (1, x.shape[1] // 2), (1, 1), "SAME")
        smooth = lax.conv(x[:, None], np.ones((1, 1, 3), np.float32), (2,), "SAME")[:, 0]
        padded = jax.numpy.pad(x, ((0, 0), (1, x.shape[0])))[:, 1::2]
        best, _ = lax.top_k(x, x.shape[1] - 1)
        _, sums = lax.scan(lambda total, row: (total + row, total), x[0], x)
        bits = lax.rng_bit_generator(np.zeros(4, np.uint32), x.shape)[1]
        chosen = lax.cond(jax.numpy.asarray(x.shape[0]) > 5, lambda: x * 2 + 1, lambda: x - 3)
        near = lax.approx_max_k(x, x.shape[1] - 2)[0]
        factor = jax.numpy.linalg.cholesky(x @ x.T + jax.numpy.eye(x.shape[0]))
        flat = x.reshape(-1) + jax.numpy.arange(x.size)
        return chosen, windows, smooth, padded, best, sums, bits, near, factor, flat

    spec = jax.ShapeDtypeStruct(jax.export.symbolic_shape("b, n", constraints=["n >= 4"]), np.float32)
    exported = jax.export.export(jax.jit(model))(spec)
    text = shapecheck.refine(exported, inputs={"arg0": [3, 6]}, entry="main").text
    assert not re.search(DYNAMIC_OP + r"|indices_of_shape_operands|tensor<[\dx]*\?", text)
    # XLA does not know shape assertions.
    text = re.sub(r".*@shape_assertion.*\n", "", text)
    device, x = jax.devices("cpu")[0], np.arange(18, dtype=np.float32).reshape(3, 6)
    from jax.extend.backend import get_compile_options

    program = device.client.compile_and_load(text, [device], get_compile_options(1, 1))
    for ours, theirs in zip(program.execute([jax.device_put(x)]), exported.call(x), strict=True):
        np.testing.assert_array_equal(ours, theirs)


def float_types(text):
    return set(re.findall(r"tensor<[\d?x]*f32>", text))


@needs_corpus
@pytest.mark.parametrize("path", sorted((CORPUS / "stablehlo").glob("*.mlir*")), ids=lambda path: path.name)
def test_fixed_inputs_give_the_types_that_stablehlo_finds(path):
    pytest.importorskip("jaxlib")
    truth = json.loads(path.with_suffix(".truth.json").read_text())
    shapes = [trial for trial in truth["runs"] if trial["ok"]][-1]["input_shapes"]
    result = shapecheck.refine(path, inputs=dict(zip(truth["inputs"], shapes)))
    types = result.results[0].arguments.values()
    theirs, ours = (
        refined_by_stablehlo(path.with_suffix(".mlir").read_text(), types),
        through_jaxlib(result.text),
    )
    assert re.search("@main.*", ours)[0] == re.search("@main.*", theirs)[0]
    assert float_types(ours) == float_types(theirs)
    assert not re.search(DYNAMIC_OP, ours)
