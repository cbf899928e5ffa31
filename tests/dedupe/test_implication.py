"""Which checks go."""

import json

import pytest

import shapecheck
from tests.dedupe.writing import S, deduped, expand, function
from tests.support import CORPUS, needs_corpus

CONSTANTS = "".join(f"%c{n} = arith.constant {n} : index\n" for n in (0, 1, 2, 4))

BODIES = {
    "broadcastability is not transitive": "%u = B(a, b)\n%v = B(b, c)\n%w = B(a, c)",
    "a stronger check later": "%u = B(a, b)\n%v = E(a, b)",
    "a disjunction": """
        %x = fits(a, b, c)
        %y = fits(b, a)
        %z = arith.ori %x, %y : i1
        cf.assert %z, "either"
        %w = B(a, b) // goes
        %v = B(a, c)""",
    "an unguarded broadcast is arbitrary": "%r = broadcast(a, b)\n%w = B(r, a)\n%v = B(r, b)",
    "a precondition justifies nothing": "%r = broadcast(a, b)\n%w = B(a, b)",
    "a broadcast hoisted above its check": "%r = broadcast(a, b)\n%u = B(a, b)\n%w = B(r, a) // goes",
    "an arbitrary result is checked twice": "%r = broadcast(a, b)\n%u = B(r, c)\n%w = B(c, r) // goes",
    "a size may be negative": """
        %t = tensor.empty(%n) : tensor<?xf32>
        %d = tensor.dim %t, %c0 : tensor<?xf32>
        %x = arith.cmpi sge, %d, %c0 : index
        cf.assert %x, "size" """,
    "a cast is a type for its result only": f"""
        %t = tensor.cast %a : {S} to tensor<2xindex>
        %d = tensor.dim %t, %c0 : tensor<2xindex>
        %x = arith.cmpi eq, %d, %c2 : index
        cf.assert %x, "result" // goes
        %e = tensor.dim %a, %c0 : {S}
        %y = arith.cmpi eq, %e, %c2 : index
        cf.assert %y, "operand" """,
    "a division does not rule out zero": """
        %d = arith.divsi %m, %n : index
        %x = arith.cmpi sge, %d, %c0 : index
        cf.assert %x, "quotient"
        %y = arith.cmpi ne, %n, %c0 : index
        cf.assert %y, "divisor" """,
    "overflow": '%s = arith.addi %n, %c1 : index\n%x = arith.cmpi sgt, %s, %n : index\ncf.assert %x, "wraps"',
    "poison is no promise": """
        %s = arith.addi %n, %c1 overflow<nsw> : index
        %x = arith.cmpi sgt, %s, %n : index
        cf.assert %x, "first"
        cf.assert %x, "second" // goes""",
    "a check that always fails": '%x = arith.cmpi slt, %c1, %c0 : index\n%w = shape.cstr_require %x, "never"',
    "one branch": "scf.if %p {\n%u = B(a, b)\n} else {\n%v = B(a, b)\n}\n%w = B(a, b)",
    "the other branch": 'scf.if %p {\ncf.assert %p, "x" // goes\n} else {\ncf.assert %p, "y"\n}',
    "a branch that is never taken": '%x = arith.constant false\nscf.if %x {\ncf.assert %q, "x" // goes\n}',
    "a loop that may not run": "scf.for %i = %c0 to %n step %c1 {\n%u = B(a, b)\n}\n%w = B(a, b)",
    "a loop's bounds": """
        scf.for %i = %c0 to %n step %c1 {
          %x = arith.cmpi slt, %i, %n : index
          cf.assert %x, "below" // goes
          %y = arith.cmpi slt, %i, %c4 : index
          cf.assert %y, "small"
        }""",
    "a step that may be negative": """
        scf.for %i = %c0 to %n step %m {
          %x = arith.cmpi sge, %i, %c0 : index
          cf.assert %x, "counter"
        }""",
    "only the last iteration fails": """
        scf.for %i = %c0 to %c4 step %c1 {
          %j = arith.addi %i, %c1 : index
          %x = arith.cmpi slt, %j, %c4 : index
          cf.assert %x, "last"
        }""",
    "a while loop": """
        %r = scf.while (%i = %m) : (index) -> index {
          %x = arith.cmpi slt, %i, %n : index
          scf.condition(%x) %i : index
        } do {
        ^bb0(%j: index):
          %y = arith.cmpi sle, %j, %n : index
          cf.assert %y, "inside" // goes
          %z = arith.cmpi eq, %j, %m : index
          cf.assert %z, "only at first"
          %k = arith.addi %j, %c1 : index
          scf.yield %k : index
        }""",
    "an unknown op's region": """
        %u = B(a, b)
        "my.maybe"() ({
          %v = B(b, a) // goes
          shape.assuming %v {}
          %x = B(a, c)
          "my.end"() : () -> ()
        }) : () -> ()
        %w = B(a, c)""",
    "two unknown results differ": """
        %x = "my.read"() : () -> i1
        %y = "my.read"() : () -> i1
        cf.assert %x, "x"
        cf.assert %y, "y"
        cf.assert %x, "x again" // goes""",
    "unstructured branches": """
        cf.cond_br %p, ^yes(%q : i1), ^no
        ^yes(%x: i1):
          cf.assert %p, "taken" // goes
          cf.assert %q, "q"
          cf.assert %x, "passed on" // goes
          %u = B(a, b)
          cf.br ^join
        ^no:
          cf.assert %q, "q"
          cf.br ^join
        ^join:
          cf.assert %p, "either way"
          %v = B(a, b)
          cf.br ^last
        ^last:
          %w = B(b, a) // goes
          shape.assuming %w {}""",
    "an unstructured loop": """
        cf.assert %p, "first"
        cf.br ^head(%p : i1)
        ^head(%x: i1):
          cf.assert %x, "each time"
          cf.cond_br %q, ^head(%q : i1), ^exit
        ^exit:
          cf.assert %x, "last time" // goes""",
    "a weaker input gives way": "%u = B(a, b) // goes\n%v = E(a, b)\n%w = shape.assuming_all %u, %v",
    "several give way": """
        %u = B(a, b) // goes
        %v = B(b, c) // goes
        %x = B(c, b) // goes
        %y = B(a, b, c)
        %w = shape.assuming_all %y, %x, %u, %v""",
    "a witness with another use": "%u = B(a, b)\n%v = E(a, b)\n%w = shape.assuming_all %u, %v\nshape.assuming %u {}",
    "an effect between": '%u = B(a, b)\n"my.print"() : () -> ()\n%v = E(a, b)\n%w = shape.assuming_all %u, %v',
    "a check between": '%u = B(a, b)\ncf.assert %p, "p"\n%v = E(a, b)\n%w = shape.assuming_all %u, %v',
    "a guarded op between": "%u = B(a, b)\n%r = broadcast(a, b)\n%v = E(a, b)\n%w = shape.assuming_all %u, %v",
    "a division between": """
        %u = B(a, b)
        %d = arith.divsi %m, %n : index
        %v = E(a, b)
        %w = shape.assuming_all %u, %v""",
    "a harmless op between": """
        %u = B(a, b) // goes
        %d = arith.divsi %m, %c2 : index
        %v = E(a, b)
        %w = shape.assuming_all %u, %v""",
    "an erasable check justifies only its dependents": """
        %s = tensor.from_elements %m, %c2 : tensor<2xindex>
        %u = "mhlo.cstr_reshapable"(%n, %s) : (index, tensor<2xindex>) -> !shape.witness
        %low = arith.constant -1 : index
        %x = arith.cmpi sge, %m, %low : index
        shape.assuming %u {
          cf.assert %x, "inside" // goes
          %v = "mhlo.cstr_reshapable"(%n, %s) : (index, tensor<2xindex>) -> !shape.witness // goes
          cf.assert %p, "p"
        }
        cf.assert %p, "p" // goes
        %w = "mhlo.cstr_reshapable"(%n, %s) : (index, tensor<2xindex>) -> !shape.witness
        cf.assert %x, "outside" """,
    "shape assertions": """
        %t = tensor.from_elements %p : tensor<i1>
        "stablehlo.custom_call"(%t) {call_target_name = "shape_assertion"} : (tensor<i1>) -> ()
        "stablehlo.custom_call"(%t) {call_target_name = "shape_assertion"} : (tensor<i1>) -> () // goes""",
}


@pytest.mark.parametrize("name", BODIES)
def test_exactly_the_marked_checks_go(name):
    deduped(function(CONSTANTS + BODIES[name]))


def callee(mark="", visibility="private", more=""):
    return f'func.func {visibility} @g(%x: i1) {{\ncf.assert %x, "x" {mark}\n{more}\nreturn\n}}\n'


GUARDED_CALL = 'cf.assert %p, "p"\nfunc.call @g(%p) : (i1) -> ()\n'
OTHER_CALLER = "func.func {} @h(%y: i1) {{\nfunc.call @g(%y) : (i1) -> ()\nreturn\n}}"
RECURSION = "%no = arith.constant false\nfunc.call @g(%no) : (i1) -> ()"

CALLS = {
    "implied at every call": (GUARDED_CALL + "func.call @g(%p) : (i1) -> ()", callee("// goes")),
    "not at one call": (GUARDED_CALL + "func.call @g(%q) : (i1) -> ()", callee()),
    "not by itself": ("func.call @g(%p) : (i1) -> ()\n" * 2, callee()),
    "a callee's check justifies": ('func.call @g(%p) : (i1) -> ()\ncf.assert %p, "p" // goes', callee()),
    "public": (GUARDED_CALL, callee(visibility="")),
    "nested visibility": (GUARDED_CALL, callee(visibility="nested")),
    "recursive": (GUARDED_CALL, callee(more=RECURSION)),
    "its address is taken": (GUARDED_CALL + "%g = func.constant @g : (i1) -> ()", callee()),
    "an unknown op names it": (GUARDED_CALL + '"my.spawn"() {to = [@g]} : () -> ()', callee()),
    "a comment names it": (GUARDED_CALL + "// @g", callee("// goes")),
    "an unknown region calls it": (
        GUARDED_CALL
        + '"my.each"() ({\n^bb0(%y: i1):\nfunc.call @g(%y) : (i1) -> ()\n"my.end"() : () -> ()\n}) : () -> ()',
        callee(),
    ),
    "another entry calls it": (GUARDED_CALL, callee() + OTHER_CALLER.format("")),
    "an unused function calls it": (GUARDED_CALL, callee() + OTHER_CALLER.format("private")),
    "nothing calls it": ("", callee(more='cf.assert %x, "again" // goes')),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_check_in_a_callee_goes_only_if_every_way_in_implies_it(name):
    body, others = CALLS[name]
    deduped(function(body, others=others))


def test_one_entry_is_rewritten_but_all_callers_count():
    other = 'func.func @h(%y: i1) {\nfunc.call @g(%y) : (i1) -> ()\ncf.assert %y, "implied"\nreturn\n}'
    result = deduped(function(GUARDED_CALL + 'cf.assert %p, "p" // goes', others=callee() + other), entry="f")
    assert [(each.function, each.kept[-1].entry) for each in result.results] == [("f", "h")]


def test_an_assumption_holds_for_its_entry_only():
    text = function('cf.assert %p, "p" // goes')
    assert deduped(text, assume="p").removed[0].facts == ("the assumption 'p'",)
    caller = "func.func @h(%y: i1) {\nfunc.call @f(%y) : (i1) -> ()\nreturn\n}"
    deduped(function('cf.assert %p, "p"', "%p: i1", caller), assume="p")
    taker = "func.func @h() {\n%f = func.constant @f : (i1) -> ()\nreturn\n}"
    deduped(function('cf.assert %p, "p"', "%p: i1", taker), assume="p")


def test_contradictory_assumptions_are_refused():
    with pytest.raises(shapecheck.InputError, match="no input to @f satisfies"):
        shapecheck.dedupe(function('cf.assert %p, "p"'), assume=["n > 1", "n < 1"])


def test_a_guard_against_large_sizes_stays_unless_a_bound_implies_it():
    body = """
        %c0 = arith.constant 0 : index
        %most = arith.constant 2147483647 : index
        %d = tensor.dim %t, %c0 : {0}
        %x = arith.cmpi sle, %d, %most : index
        cf.assert %x, "fits in i32" {1}"""
    plain, bounded = "tensor<?xf32>", "tensor<?xf32, #stablehlo.bounds<16>>"
    assert deduped(function(body.format(plain, ""), f"%t: {plain}")).kept[0].counterexample.shapes == {
        "t": [2**31]
    }
    result = deduped(function(body.format(bounded, "// goes"), f"%t: {bounded}"))
    assert result.removed[0].reason == "it follows from the bounds of %t"


def call_tree(depth, second_argument):
    levels = [
        f"func.func private @g{n}(%x: index) {{\n%y = arith.addi %x, %x : index\n"
        f"func.call @g{n + 1}(%x) : (index) -> ()\nfunc.call @g{n + 1}({second_argument}) : (index) -> ()\nreturn\n}}\n"
        for n in range(depth)
    ]
    leaf = (
        f'func.func private @g{depth}(%x: index) {{\n%t = arith.constant true\ncf.assert %t, "t"\nreturn\n}}'
    )
    return function("func.call @g0(%n) : (index) -> ()", others="".join(levels) + leaf)


def test_repeated_calls_are_walked_once():
    assert len(shapecheck.dedupe(call_tree(40, "%x")).removed) == 1


def test_nothing_goes_after_a_walk_that_is_too_long(monkeypatch):
    monkeypatch.setattr("shapecheck.analyses.redundancy.walk.MOST_REPEATED_STEPS", 50)
    result = shapecheck.dedupe(call_tree(12, "%y"))
    assert (result.removed, "too many ops" in result.kept[0].reason) == ([], True)


def test_chunks_are_judged_apart():
    first, second = function("%u = B(a, b)\n%v = B(a, b) // goes"), function("%u = B(a, b)")
    assert len(deduped(expand(f"{first}// -----\n{second}"), split_input_file=True).results) == 2


@needs_corpus
def test_the_corpus_of_compiler_output():
    for path in sorted((CORPUS / "guards").glob("*.mlir")):
        truth = json.loads(path.with_suffix(".truth.json").read_text())
        assert [check.line for check in shapecheck.dedupe(path).removed] == truth["redundant_lines"], path


@needs_corpus
def test_the_corpus_of_patterns():
    for path in sorted((CORPUS / "redundant").glob("*.mlir")):
        needed = int(path.read_text().split()[3])
        assert shapecheck.dedupe(path).text.count("shape.cstr_") == needed, path
