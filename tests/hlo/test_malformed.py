"""Whatever is wrong with an op, the answer is a verdict or a message with a place."""

from hypothesis import given, note, settings
from hypothesis import strategies as st

from shapecheck import InputError, verify
from shapecheck.interpreter.registry import every_encoding
from shapecheck_encodings.hlo.custom_calls import TARGETS
from tests.hlo.uses import FAMILIES
from tests.hlo.writing import COMPARATOR, Data, Known, array, reducer

NAMES = [found.name for found in every_encoding() if "hlo." in found.name]
SHAPES = st.lists(st.sampled_from([None, 0, 1, 2]), max_size=3)
ELEMENTS = st.sampled_from(["f32", "i32", "i1", "ui8"])
OPERANDS = st.builds(Data, SHAPES, ELEMENTS) | st.lists(st.integers(-1, 3), max_size=3).map(Known.list)
VALUES = st.lists(st.integers(-2, 4), max_size=3).map(array) | st.sampled_from(
    ["-1", "0", "7", '"x"', "[[1]]", "unit"]
)


def changed(draw, entries, fresh):
    entries = list(entries)
    place = draw(st.integers(0, len(entries)))
    entries[place : place + draw(st.integers(0, 1))] = draw(st.lists(fresh, max_size=1))
    return entries


@st.composite
def damaged_uses(draw):
    use = draw(st.one_of(*FAMILIES.values()))
    for damage in draw(st.lists(st.integers(0, 5), min_size=1, max_size=3)):
        if damage == 0:
            use = use._replace(operands=changed(draw, use.operands, OPERANDS))
        elif damage == 1:
            use = use._replace(results=changed(draw, use.results, st.tuples(SHAPES, ELEMENTS)) or use.results)
        elif damage == 2 and use.attributes:
            use = use._replace(
                attributes=use.attributes | {draw(st.sampled_from(list(use.attributes))): draw(VALUES)}
            )
        elif damage == 3:
            use = use._replace(
                regions=changed(draw, use.regions, st.sampled_from([COMPARATOR, reducer("i32"), "{}"]))
            )
        elif damage == 4:
            use = use._replace(name=draw(st.sampled_from(NAMES)))
        else:
            target = draw(st.sampled_from([*TARGETS, "lapack_sgetrf_ffi", "Qr"]))
            use = use._replace(name="custom_call", attributes={"call_target_name": f'"{target}"'}, regions=())
    return use


@settings(max_examples=settings.default.max_examples * 3)
@given(damaged_uses(), st.booleans())
def test_no_damage_gives_a_traceback(use, dynamic):
    note(text := use.function(dynamic))
    try:
        assert verify(text).verdict in ("proved", "refuted", "unknown")
    except InputError as problem:
        assert problem.place.line
