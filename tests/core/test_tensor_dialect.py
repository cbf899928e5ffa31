import pytest

from tests.core.bodies import failing_input, is_proved, reason, verified

PAD = "%r = tensor.pad %x low[%low] high[2] {\n^bb0(%i: index):\ntensor.yield %zero : f32\n} : $V to $V"


@pytest.mark.parametrize(
    ("arguments", "op", "result", "safe", "shape"),
    [
        ("%n: index", "%r = tensor.empty(%n) : tensor<2x?xf32>", "tensor<2x?xf32>", "n >= 0", "[2, n]"),
        ("%n: index, %e: f32", "%r = tensor.splat %e[%n] : $V", "$V", "n >= 0", "[n]"),
        (
            "%x: $U",
            "%r = tensor.cast %x : $U to tensor<?x4xf32>",
            "tensor<?x4xf32>",
            "x.shape[1:] == [4]",
            "x.shape",
        ),
        ("%x: $V, %low: index, %zero: f32", PAD, "$V", "low + x.size + 2 >= 0", "[low + x.size + 2]"),
        (
            "%x: $M, %y: $M",
            "%r = tensor.concat dim(0) %x, %y : ($M, $M) -> $M",
            "$M",
            "x.shape[1] == y.shape[1]",
            "[x.shape[0] + y.shape[0], y.shape[1]]",
        ),
        (
            "%x: $V, %n: index",
            "%r = tensor.expand_shape %x [[0, 1]] output_shape [%n, 4] : $V into tensor<?x4xf32>",
            "tensor<?x4xf32>",
            "4 * n == x.size",
            "[n, 4]",
        ),
        (
            "%x: $V",
            "%r = tensor.expand_shape %x [[0, 1]] : $V into tensor<?x4xf32>",
            "tensor<?x4xf32>",
            "x.size % 4 == 0",
            "[x.size // 4, 4]",
        ),
        (
            "%x: $M",
            "%r = tensor.collapse_shape %x [] : $M into tensor<f32>",
            "tensor<f32>",
            "x.size == 1",
            "[]",
        ),
        (
            "%x: $V, %s: tensor<2xi32>",
            "%r = tensor.reshape %x(%s) : ($V, tensor<2xi32>) -> $M",
            "$M",
            "min(s) >= 0 and prod(s) == x.size",
            "s",
        ),
        (
            "%x: $M, %n: index",
            "%r = tensor.extract_slice %x[1, 0] [1, %n] [1, 2] : $M to $V",
            "$V",
            "x.shape[0] >= 2 and 0 <= n <= (x.shape[1] + 1) // 2",
            "[n]",
        ),
        (
            "%x: $V, %y: $M",
            "%r = tensor.insert_slice %x into %y[0, 1] [1, 3] [1, 1] : $V into $M",
            "$M",
            "x.size == 3 and y.shape[0] >= 1 and y.shape[1] >= 4",
            "y.shape",
        ),
        (
            "%x: $V, %e: f32, %i: index",
            "%r = tensor.insert %e into %x[%i] : $V",
            "$V",
            "0 <= i < x.size",
            "x.shape",
        ),
    ],
)
def test_an_op_is_safe_exactly_where_its_spec_says(arguments, op, result, safe, shape):
    assert is_proved(verified(arguments, op, result, assume=safe, prove=f"r.shape == {shape}"))
    assert verified(arguments, op, result, assume=f"not ({safe})").verdict == "refuted"
    # Whatever gets past the op satisfies the condition.
    claims = [f for f in verified(arguments, op, result, prove=safe).findings if f.op == "--prove"]
    assert [claim.verdict for claim in claims] == ["proved"]


def test_dim_does_not_count_from_the_back():
    assert (
        failing_input(verified("%x: $M, %i: index", "%n = tensor.dim %x, %i : $M", assume="i < 2"))["i"] == -1
    )


GENERATE = """%n = tensor.rank %x : $U
%r = tensor.generate %n {{
^bb0(%i: index):
  %at = arith.addi %i, {} : index
  %extent = tensor.dim %x, %at : $U
  tensor.yield %extent : index
}} : $E"""


def test_generate_is_followed_at_any_length():
    assert is_proved(verified("%x: $U", GENERATE.format("%c0"), "$E", prove="r == x.shape"))
    assert failing_input(verified("%x: $U", GENERATE.format("%c1"), "$E")) == {"x": [1]}


def test_contents_pass_through_inserts_and_slices():
    body = """%t = tensor.from_elements %a, %c2, %c3 : tensor<3xindex>
    %u = tensor.insert %c8 into %t[%c1] : tensor<3xindex>
    %part = tensor.extract_slice %u[0] [2] [1] : tensor<3xindex> to tensor<2xindex>
    %v = tensor.insert_slice %part into %t[1] [2] [1] : tensor<2xindex> into tensor<3xindex>
    %r = tensor.concat dim(0) %v, %part : (tensor<3xindex>, tensor<2xindex>) -> tensor<5xindex>"""
    assert is_proved(verified("%a: index", body, "tensor<5xindex>", prove="r == [a, a, 8, a, 8]"))


def test_a_size_from_tensor_data_is_unknown():
    body = """%e = tensor.extract %x[%c0] : tensor<4xf32>
    %i = arith.fptosi %e : f32 to i32
    %n = arith.index_cast %i : i32 to index
    %t = tensor.empty(%n) : $V"""
    assert "depends on tensor data" in reason(verified("%x: tensor<4xf32>", body))
