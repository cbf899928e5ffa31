"""Our reading of a text equals our reading of real MLIR's generic print of it."""

import re

import pytest

from shapecheck.program import UNDECLARED, walk
from shapecheck.readers.mlir import dialects
from shapecheck.readers.mlir.bytecode import jaxlib_context
from shapecheck.readers.mlir.dialects import scalars
from tests.readers.mlir.support import (
    SAMPLES,
    chunks,
    generic_by_mlir_opt,
    in_function,
    outline,
    printed_by_jaxlib,
    read,
)
from tests.support import CORPUS, needs_corpus, needs_mlir


@pytest.fixture(scope="module")
def context():
    pytest.importorskip("jaxlib")
    return jaxlib_context()


def assert_alike(text, printed):
    assert printed is not None
    assert outline(read(text)) == outline(read(printed))


def all_ops(program):
    return list(walk(program.functions[-1].body))


@needs_mlir
def test_core_forms():
    text = (SAMPLES / "core.mlir").read_text()
    assert_alike(text, *generic_by_mlir_opt([text]))


@needs_mlir
def test_scalar_ops_in_whichever_spelling_mlir_takes():
    spellings = ["%x : f32", "%a : i32", "%x, %x : f32", "%a, %a : i32", "%i, %i"]
    spellings += ["%a : i32 to i64", "%a : i32 to i8", "%a : i32 to f32", "%a : i32 to index"]
    spellings += ["%x : f32 to i32", "%x : f32 to f64", "%x : f32 to f16"]
    names = [f"{d}.{name}" for d, table in scalars.FORMS.items() for row in table for name in row.split()]
    cases = [(name, spelling) for name in names for spelling in spellings]
    texts = [in_function(f"{name} {spelling}", "%x: f32, %a: i32, %i: index") for name, spelling in cases]
    judged = set()
    for (name, _), text, printed in zip(cases, texts, generic_by_mlir_opt(texts)):
        if printed:
            assert_alike(text, printed)
            judged.add(name)
    assert len(judged) > 100


def test_hlo_forms(context):
    shared, own = chunks((SAMPLES / "hlo.mlir").read_text())
    for text in (shared, own, shared.replace("stablehlo.", "mhlo.")):
        assert_alike(text, printed_by_jaxlib(context, text, print_generic_op_form=True))
        assert_alike(text, printed_by_jaxlib(context, text, enable_debug_info=True))


def test_every_hlo_op_that_jaxlib_prints_in_custom_form_has_a_table_entry(context):
    from jaxlib.mlir import ir
    from jaxlib.mlir.dialects import chlo, mhlo, stablehlo

    missing = []
    for module in (stablehlo, mhlo, chlo):
        for name in {getattr(each, "OPERATION_NAME", "") for each in vars(module).values()} - {""}:
            try:
                ir.Module.parse(f"{name} ?", context)
            except ir.MLIRError as error:
                if not re.search("no custom assembly form|is unknown", str(error)) and not dialects.form(
                    name
                ):
                    missing.append(name)
    assert not missing


@needs_mlir
def test_opaque_ops_have_the_operands_and_types_that_mlir_gives_them():
    text = (SAMPLES / "foreign.mlir").read_text()
    ours, theirs = all_ops(read(text)), all_ops(read(*generic_by_mlir_opt([text])))
    implicit = next(op for op in theirs if op.name == "linalg.fill").regions[0]
    theirs = [op for op in theirs if op not in list(walk(implicit))]
    assert [(op.name, len(op.operands)) for op in ours] == [(op.name, len(op.operands)) for op in theirs]
    for op, real in zip(ours, theirs):
        for value, real_value in zip(op.results, real.results, strict=True):
            assert value.type in (UNDECLARED, real_value.type)


@needs_corpus
def test_every_valid_chunk_of_the_corpus_is_read():
    texts = [chunk for path in CORPUS.rglob("*.mlir") for chunk in chunks(path.read_text())]
    assert sum(len(read(text).functions) for text in texts) > 1000


@needs_corpus
@needs_mlir
def test_upstream_core_files():
    texts = [
        chunk for path in (CORPUS / "upstream/llvm").glob("*.mlir") for chunk in chunks(path.read_text())
    ]
    pairs = [(text, printed) for text, printed in zip(texts, generic_by_mlir_opt(texts)) if printed]
    assert len(pairs) > 200
    for text, printed in pairs:
        ours, theirs = outline(read(text)), outline(read(printed))
        # An op without a table entry has attributes and result types that its custom form does not show.
        foreign = re.compile(
            r".*( = (test|vector|bufferization|memref)\.[^{]*).*|.*( = affine.vector_load).*"
        )
        assert [foreign.sub(r"\1", line) for line in ours] == [foreign.sub(r"\1", line) for line in theirs]


@needs_corpus
def test_upstream_hlo_files(context):
    judged = 0
    for path in (CORPUS / "upstream").glob("*hlo*/**/*.mlir"):
        for text in chunks(path.read_text()):
            if printed := printed_by_jaxlib(context, text, print_generic_op_form=True):
                assert_alike(text, printed)
                judged += 1
    assert judged > 500
