import pytest

import shapecheck
from shapecheck.cli import run
from shapecheck.interpreter import Tensor, encoding
from shapecheck.terms import ge
from tests.core.bodies import failing_input, is_proved, verified
from tests.support import ROOT

EXAMPLE = ROOT / "examples" / "own_ops"


def test_from_the_command_line(capsys):
    words = ["verify", str(EXAMPLE / "patches.mlir"), "--encodings", str(EXAMPLE / "image_ops.py")]
    assert run(words) == 1
    assert "a side of 1 is no multiple of 16" in capsys.readouterr().out
    assert run([*words, "--input", "image: 16*h, 32", "--prove", "result.shape[0] == 2*h"]) == 0


def test_from_python_in_custom_form():
    @encoding("tests.drop_first", "ranked -> ranked")
    def drop_first(op, row):
        op.require(ge(row.dims[0], 1), "nothing to drop")
        return Tensor([row.dims[0] - 1])

    body = "%r = tests.drop_first %x : $V -> $V"
    assert failing_input(verified("%x: $V", body, "$V")) == {"x": [0]}
    assert is_proved(verified("%x: $V", body, "$V", min_dim=1, prove="r.size == x.size - 1"))


@pytest.mark.parametrize(
    ("rule", "line", "message"),
    [
        (
            "def rule(op, x):\n    return x if x.dims[0] > 1 else None",
            4,
            "the encoding of tests.bad raised TypeError",
        ),
        ("def rule(op, x):\n    return x.dims", None, "must return a Tensor"),
        ("def rule(op, x:\n", 3, "SyntaxError"),
    ],
)
def test_a_mistake_in_an_encoding_is_bad_input(tmp_path, rule, line, message):
    file = tmp_path / "ops.py"
    file.write_text(
        f'from shapecheck.interpreter import encoding\n@encoding("tests.bad", "any -> any")\n{rule}'
    )
    with pytest.raises(shapecheck.InputError, match=message) as raised:
        verified("%x: $V", '%r = "tests.bad"(%x) : ($V) -> $V', encodings=file)
    assert (raised.value.place and raised.value.place.line) == line


@pytest.mark.parametrize(
    "condition",
    [
        lambda x, y: x.dims[0] != 0,
        lambda x, y: x.dims[0] != y.dims[0],
        lambda x, y: x.dims == y.dims,
        lambda x, y: 0 not in x.dims,
        lambda x, y: x.dims[0] not in {0, 1},
        lambda x, y: len(set(x.dims + y.dims)) == 2,
    ],
)
def test_pythons_own_comparisons_of_extents_are_refused(condition):
    @encoding("careless.op", "ranked, ranked -> ranked")
    def careless(op, x, y):
        op.require(condition(x, y), "it fails")
        return x

    text = """func.func @f(%x: tensor<?xf32>, %y: tensor<?xf32>) {
      %r = "careless.op"(%x, %y) : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
      return
    }"""
    with pytest.raises(shapecheck.InputError, match="depends on the inputs"):
        shapecheck.verify(text)
