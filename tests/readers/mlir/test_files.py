"""Chunks, functions, spans, ways of saving, and bytecode."""

import io
import sys

import pytest

from shapecheck.errors import InputError
from shapecheck.program import Source, SymbolRef, walk
from shapecheck.readers.mlir import read_mlir
from shapecheck.readers.mlir.bytecode import bytecode_text, is_bytecode, jaxlib_context
from shapecheck.readers.mlir.spans import operand_spans
from tests.readers.mlir.support import fault, in_function, outline, read, sample_chunks

TWICE = in_function("") + "// -----\r\n" + in_function("")


def test_chunks_keep_the_files_lines():
    programs = read_mlir(Source("test.mlir", TWICE), split=True)
    assert [program.place(program.functions[0].op).line for program in programs] == [1, 6]


def test_chunks_read_as_one_suggest_splitting():
    line, _, message = fault(TWICE)
    assert line == 6
    assert message.startswith("@f is already defined")
    assert "--split-input-file" in message
    assert "--split-input-file" not in fault(in_function("") * 2)[2]


@pytest.mark.parametrize("text", ["", "\ufeff", "// only a comment"])
def test_an_empty_file_has_no_ops(text):
    assert read(text).ops == []


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", ' // %x "}\n\n\t'),
        lambda text: text.replace(" : ", "\n:\n").replace(", %", " ,\n%"),
    ],
)
def test_how_a_file_is_saved_changes_nothing(resave):
    for text in sample_chunks():
        assert outline(read(resave(text))) == outline(read(text))


def test_functions_in_nested_modules():
    program = read("""
        module { func.func private @g()
                 module @inner { func.func @g() { return } } }
        module { func.func @g() { return } }""")
    declared, inner, other = program.functions
    assert (declared.body, declared.public) == (None, False)
    assert program.resolve(SymbolRef(("inner", "g")), declared) is inner
    assert program.resolve(SymbolRef(("g",)), other) is other


def test_arguments_are_named_by_their_locations():
    arguments = '%a: i1 {my.n = 1} loc(#x), %b: i1 loc("b"(#x)), %c: i1 loc("f.py":1:2), %d: i1 loc(unknown)'
    (function,) = read(in_function("", arguments) + """#x = loc("w['k']")""").functions
    assert function.argument_attributes == [{"my.n": 1, "loc_name": "w['k']"}, {"loc_name": "b"}, {}, {}]


def test_spans():
    line = "arith.addi %a, %a : i32 loc(#here)"
    loop = "scf.for %i = %a to %r#1 // %a\n step %a : i32 { my.use %a }"
    pair = '%r:2 = "my.op"(%a) {note = "%a"} : (i32) -> (i32, i32)'
    text = in_function(f"  %0 = {line} \r\n  %1 = {line}\r\n  %2 = {line}\r\n{pair} {loop}", "%a: i32")
    *adds, made, repeat, _ = read(text).functions[0].body.blocks[0].ops
    assert [text[op.start : op.end] for op in adds] == [f"%{n} = {line}" for n in range(3)]
    assert [text[op.start : op.end] for op in (made, repeat)] == [pair, loop]
    (region,) = repeat.regions
    assert text[region.start : region.end] == "{ my.use %a }"
    implicit = list(walk(region))[-1]
    assert (implicit.name, implicit.start) == ("scf.yield", implicit.end)
    assert [text[start:end] for _, start, end in operand_spans(text, made)] == ["%a"]
    assert [(value.name, text[start:end]) for value, start, end in operand_spans(text, repeat)] == [
        ("a", "%a"),
        ("r#1", "%r#1"),
        ("a", "%a"),
    ]


# The custom form of this loop cannot say that its body's argument is less precise than its operand.
LOOSE_LOOP = """
func.func @main(%x: tensor<4xf32> loc("pixels"), %go: tensor<i1>) -> tensor<?xf32> {
  %0 = "stablehlo.while"(%x) ({
  ^bb0(%a: tensor<?xf32>):
    stablehlo.return %go : tensor<i1>
  }, {
  ^bb0(%a: tensor<?xf32>):
    stablehlo.return %a : tensor<?xf32>
  }) : (tensor<4xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}"""


@pytest.mark.parametrize("text", [LOOSE_LOOP, LOOSE_LOOP.replace("?", "4")], ids=["loose", "exact"])
def test_bytecode_and_portable_artifacts(text):
    ir = pytest.importorskip("jaxlib.mlir.ir")
    from jaxlib.mlir.dialects import stablehlo

    module, buffer = ir.Module.parse(text, jaxlib_context()), io.BytesIO()
    module.operation.write_bytecode(buffer)
    portable = stablehlo.serialize_portable_artifact(module, stablehlo.get_current_version())
    for data in (buffer.getvalue(), portable):
        assert is_bytecode(data)
        program = read(bytecode_text(data, "model.mlirbc"))
        assert outline(program) == outline(read(text))
        assert program.functions[0].argument_attributes[0]["loc_name"] == "pixels"
        with pytest.raises(InputError, match=r"model\.mlirbc: jaxlib cannot read"):
            bytecode_text(data[:40], "model.mlirbc")
    assert not is_bytecode(text.encode())


def test_bytecode_without_jaxlib(monkeypatch):
    monkeypatch.setitem(sys.modules, "jaxlib.mlir", None)
    with pytest.raises(InputError, match="pip install jaxlib"):
        bytecode_text(b"ML\xefR", "model.mlirbc")


def test_a_repeated_assuming_header_reads_like_the_first():
    region = "shape.assuming %w -> (index) {\n  shape.assuming_yield %n : index\n} {tag = 1} loc(unknown)\n"
    text = f"func.func @f(%w: !shape.witness, %n: index) {{\n%a = {region}%b = {region}return\n}}"
    first, second, _ = read_mlir(Source("f.mlir", text))[0].functions[0].body.blocks[0].ops
    assert (second.name, second.operands, second.attributes) == (first.name, first.operands, {"tag": 1})
    assert (second.results[0].name, text[second.start : second.end]) == ("b", f"%b = {region.strip()}")
    with pytest.raises(InputError, match=r"%n is used as !shape\.witness"):
        read_mlir(Source("f.mlir", text.replace("%b = shape.assuming %w", "%b = shape.assuming %n")))
