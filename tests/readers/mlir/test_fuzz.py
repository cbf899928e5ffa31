"""Damaged text gives a program or one error, and the fast path never changes which."""

import re
from unittest import mock

from hypothesis import given, settings
from hypothesis import strategies as st

from shapecheck.errors import InputError
from shapecheck.program import walk
from shapecheck.readers.mlir.repeats import Repeats
from tests.readers.mlir.support import in_function, outline, read, sample_chunks

TOKEN = re.compile(r"[%^@#!]?[\w.]+|->|\S|\s+")
SAMPLE_TOKENS = [TOKEN.findall(text) for text in sample_chunks()]
STRAY = [*'(){}[]<>,:="%#@^!-?*\n\\é\0', "//", "->", "loc(", "{-#", "0x", "9" * 30, "dense<", "to", "#0"]

# Lines that repeat, and lines that may continue them.
LINES = [
    "%N = arith.addi %a, %a : i32",
    "%N = arith.addi %a, %w : i32",
    "%N = arith.addi %v0, %v1 : i32",
    "%v1#0 = arith.addi %a, %a : i32",
    "%a = arith.addi %a, %a : i32",
    "%N = arith.constant 1 : i32",
    "%N = shape.assuming_all %w",
    "%N = shape.assuming_all",
    "%N = shape.const_witness true",
    "%N = shape.const_shape [1]",
    '%N = shape.cstr_require %c, "%a"',
    '%N = shape.cstr_require %c, "%w loc(#a)"',
    '%N = "my.op"() : () -> !my.type',
    "%N = my.op",
    "arith.addi %a, %a : i32",
    "scf.if %c {\n%N = arith.addi %a, %a : i32\n}",
    "scf.if %c { scf.yield",
    "cf.br ^next\n^next:",
    *["}", "else {}", ", %w", "%w", "{flag}", ": tensor<1xindex>", "<1>", "loc(#b)", "// comment"],
]
ENDINGS = ["", "", "", " loc(#loc1)", ' loc("x")', " loc(#loc1) {flag}", " loc(", " // c", " \r"]


def outcome(text):
    try:
        program = read(text)
    except InputError as error:
        assert error.place.line and error.place.column
        return str(error)
    ops = [op for top in program.ops for region in top.regions for op in walk(region)]
    ops = [op for op in ops if op.start < op.end]  # implicit ones may be shared
    return outline(program), [(op.start, op.end, [(v.name, v.start) for v in op.results]) for op in ops]


def assert_same_without_the_fast_path(text):
    with mock.patch.object(Repeats, "read"):
        slow = outcome(text)
    assert outcome(text) == slow


def mutated(random):
    tokens = list(random.choice(SAMPLE_TOKENS))
    for _ in range(random.randint(1, 3)):
        start = random.randrange(len(tokens))
        replacement = random.choice([[], [random.choice(STRAY)], [random.choice(tokens)]])
        tokens[start : start + random.randint(0, 2)] = replacement
    return "".join(tokens[: random.randrange(len(tokens))] if random.random() < 0.05 else tokens)


def repetitive(random):
    choices = random.sample(LINES[:18], 2) * 4 + random.sample(LINES, 1)
    lines = [random.choice(choices).replace("N", f"v{n}") for n in range(random.randint(2, 7))]
    endings = random.sample(ENDINGS, 2)
    body = "\n".join(line + random.choice(endings) for line in lines)
    return in_function(body, "%a: i32, %c: i1, %w: !shape.witness")


@settings(max_examples=max(300, settings().max_examples))
@given(st.randoms(use_true_random=True))
def test_mutated_samples(random):
    assert_same_without_the_fast_path(mutated(random))


@settings(max_examples=max(1500, settings().max_examples))
@given(st.randoms(use_true_random=True))
def test_repeated_lines_with_continuations(random):
    assert_same_without_the_fast_path(repetitive(random))


def test_a_repeated_line_is_not_parsed_again():
    text = in_function(
        "\n".join(f"%{n} = arith.addi %a, %a : i32 loc(#loc{n})" for n in range(50)), "%a: i32"
    )
    with mock.patch.object(Repeats, "learn", autospec=True, side_effect=Repeats.learn) as learn:
        assert len(read(text).functions[0].body.blocks[0].ops) == 51
    assert learn.call_count < 5
