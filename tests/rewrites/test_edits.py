import pytest
from hypothesis import given
from hypothesis import strategies as st

from shapecheck.analyses.loading import load
from shapecheck.rewriting.edits import Edits, FreshNames, quoted


def edited(body, change):
    (program,) = load(f"func.func @f(%a: i1) {{\n{body}  return\n}}\n")
    edits = Edits(program.source)
    change(edits, program.functions[0].body.blocks[0].ops)
    return edits.apply().removeprefix("func.func @f(%a: i1) {\n").removesuffix("  return\n}\n")


@pytest.mark.parametrize(
    ("body", "left"),
    [
        ('  cf.assert %a, "x"\n', ""),
        ('  cf.assert %a, "x" // why\n', "  // why\n"),
        ('  cf.assert %a, // why\n    "// no comment"\n', "  // why\n"),
        ('  cf.assert %a, "x"  cf.assert %a, "x"\n', ""),
        ('  cf.assert %a, "x" %b = arith.constant true\n', "  %b = arith.constant true\n"),
    ],
)
def test_a_deleted_op_takes_its_line_and_leaves_comments(body, left):
    assert edited(body, lambda edits, ops: [edits.delete(op) for op in ops if op.name == "cf.assert"]) == left


def test_insertions_around_a_deleted_op_stay():
    def change(edits, ops):
        edits.insert_after(ops[0], ["after"])
        edits.delete(ops[0])
        edits.rename_uses(ops[0], {ops[0].operands[0]: "b"})
        edits.insert_before(ops[0], ["before"])

    assert edited('\tcf.assert %a, "x"\n', change) == "\tbefore\n\tafter\n"


def test_only_uses_are_renamed():
    def change(edits, ops):
        edits.rename_uses(ops[0], {ops[0].operands[0]: "b"})

    assert edited('  cf.assert %a, "%a" // %a\n', change) == '  cf.assert %b, "%a" // %a\n'


def test_fresh_names_are_new_and_well_formed():
    names = FreshNames("%x %x_1 %r#0 %v0")
    assert [names.new(hint) for hint in ("x", "x", "r", "0", "r#1")] == ["x_2", "x_3", "r_1", "v0_1", "r_1_1"]


@given(st.text())
def test_a_quoted_string_reads_back_as_itself(message):
    (program,) = load(f"func.func @f(%a: i1) {{\n cf.assert %a, {quoted(message)}\n return\n}}")
    assert program.functions[0].body.blocks[0].ops[0].attributes["msg"] == message
