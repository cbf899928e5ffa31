from math import prod

import numpy as np
import pytest
from hypothesis import Phase, find, given, settings

from shapecheck import InputError, any_shape, broadcastable, dims
from shapecheck.testing.strategies import accepted_inputs, rejected_inputs, satisfying, violating
from tests.testing.programs import (
    ANY_RANK,
    ASSERTS_EVEN,
    BIAS_ADD,
    NO_ENCODING,
    ON_SHAPES,
    READS_AT,
    TILES,
    UNET,
    WHOLE_TILES,
    onnx_add,
)


def draws(strategy, count=100):
    """Hypothesis's own health checks are on, so a strategy that filters would fail."""
    seen = []

    @settings(max_examples=count, phases=[Phase.generate], suppress_health_check=["too_slow"])
    @given(strategy)
    def collect(drawn):
        seen.append(drawn)

    collect()
    return seen


def numpy_broadcasts(*shapes):
    try:
        np.broadcast_shapes(*map(tuple, shapes))
    except ValueError:
        return False
    return True


@pytest.mark.parametrize(
    "constraint",
    [
        "h % 224 == 0 and w % 224 == 0",
        "a*b == 4096",
        "a + b == 1000",
        "a*b*c == 5040 and a <= b <= c",
        "d % heads == 0 and d >= 512",
        "size >= kernel and (size - kernel) % stride == 0",
        "n % 97 == 3 and n % 101 == 5",
        "h % 224 == 1",
    ],
)
@pytest.mark.parametrize("strategy", [satisfying, violating])
def test_python_agrees_with_each_draw_and_draws_vary(constraint, strategy):
    seen = draws(strategy(constraint), 60)
    assert all(eval(constraint, {}, drawn) == (strategy is satisfying) for drawn in seen)
    assert len(set(map(str, seen))) >= 8


def test_every_factor_pair_turns_up():
    assert {drawn["a"] for drawn in draws(satisfying("a*b == 4096"), 300)} == {2**n for n in range(13)}


@pytest.mark.parametrize("strategy", [satisfying, violating])
def test_numpy_agrees_on_broadcast_pairs(strategy):
    seen = draws(strategy(broadcastable(any_shape("a"), any_shape("b"))))
    assert all(numpy_broadcasts(d["a"], d["b"]) == (strategy is satisfying) for d in seen)
    assert {len(d["a"]) for d in seen} >= {1, 2, 3, 4}
    assert any(len(d["a"]) == len(d["b"]) and d["a"] != d["b"] for d in seen)
    assert all(prod(shape) <= 2**20 for d in seen for shape in d.values())


def test_each_constraint_is_violated_alone_and_assumptions_never():
    (h,) = dims("h")
    seen = [drawn["h"] for drawn in draws(violating(h % 8 == 0, "h <= 1000", assume=h % 2 == 0))]
    assert {(size % 8 == 0, size <= 1000) for size in seen} >= {(True, False), (False, True)}
    assert all(size % 2 == 0 for size in seen)


def test_bounds_are_kept_and_reached():
    seen = [
        d["s"]
        for d in draws(
            satisfying("len(s) >= 1", shapes="s", min_dim=0, max_dim=5, max_rank=6, max_elements=40), 200
        )
    ]
    assert {size for shape in seen for size in shape} == set(range(6))
    assert {len(shape) for shape in seen} == set(range(1, 7))
    assert max(map(prod, seen)) <= 40
    assert max(drawn["h"] for drawn in draws(satisfying("h % 224 == 0", max_dim=20000))) > 10000


@pytest.mark.parametrize(
    ("strategy", "is_wanted", "smallest"),
    [
        (satisfying("h % 224 == 0"), lambda d: d["h"] > 500, {"h": 672}),
        (satisfying("h >= 1", "w % 3 == 0"), lambda d: d["h"] >= 20, {"h": 20, "w": 3}),
        (satisfying("a*b == 4096"), lambda d: d["a"] > 2 and d["a"] < d["b"] / 256 + 1, {"a": 4, "b": 1024}),
        (
            satisfying("broadcastable(a, b)", shapes=["a", "b"]),
            lambda d: prod(d["b"]) > 2,
            {"a": (), "b": (3,)},
        ),
        (accepted_inputs(UNET).map(lambda d: d.shapes), lambda d: d["image"][0] > 20, {"image": (24, 16)}),
    ],
)
def test_draws_shrink(strategy, is_wanted, smallest):
    assert find(strategy, is_wanted, settings=settings(max_examples=500)) == smallest


@pytest.mark.parametrize(
    ("program", "runs"),
    [
        (BIAS_ADD, lambda d: numpy_broadcasts(*d.shapes.values())),
        (ANY_RANK, lambda d: numpy_broadcasts(*d.shapes.values())),
        (ON_SHAPES, lambda d: numpy_broadcasts(d.values["a"], d.values["b"])),
        (ASSERTS_EVEN, lambda d: d.shapes["x"][0] % 2 == 0),
        (WHOLE_TILES, lambda d: d.shapes["x"][0] % 8 == 0),
        (READS_AT, lambda d: 0 <= d.values["i"] < d.shapes["x"][0]),
    ],
    ids=["ranked", "unranked", "shapes", "assertion", "loop", "scalar"],
)
@pytest.mark.parametrize("strategy", [accepted_inputs, rejected_inputs])
def test_inputs_of_programs(program, runs, strategy):
    seen = draws(strategy(program), 50)
    assert all(runs(drawn) == (strategy is accepted_inputs) for drawn in seen)
    assert len(set(map(str, seen))) >= 8


def test_a_rejected_index_falls_off_both_ends():
    assert {drawn.values["i"] < 0 for drawn in draws(rejected_inputs(READS_AT))} == {True, False}


def test_rejected_inputs_keep_to_the_assumptions():
    for drawn in draws(rejected_inputs(UNET, inputs="image: 4*k, 16", assume="k >= 3"), 30):
        assert drawn.shapes["image"] == (4 * drawn.dimensions["k"], 16)
        assert drawn.dimensions["k"] in range(3, 1000, 2)


@pytest.mark.parametrize("strategy", [accepted_inputs, rejected_inputs])
def test_onnx_runtime_agrees(strategy):
    runtime = pytest.importorskip("onnxruntime")
    session = runtime.InferenceSession(onnx_add().SerializeToString())
    for drawn in draws(strategy(onnx_add()), 20):
        feeds = {name: np.zeros(shape, "float32") for name, shape in drawn.shapes.items()}
        if strategy is accepted_inputs:
            assert session.run(None, feeds)[0].shape == (drawn.dimensions["batch"], 4)
        else:
            with pytest.raises(Exception, match="broadcast"):
                session.run(None, feeds)


@pytest.mark.parametrize(
    ("strategy", "message"),
    [
        (satisfying("h > 2", "h < 2"), "no input satisfies"),
        (satisfying("h % 224 == 0", max_dim=100), "max_dim=100"),
        (violating("h >= 1"), "no input violates"),
        (satisfying("h > 1", shapes="s"), "nothing mentions it"),
        (rejected_inputs(TILES), "no input is known to be rejected"),
        (accepted_inputs(NO_ENCODING), "no input is certain"),
        (accepted_inputs(UNET, assume="image.shape[0] == 100"), "no input is accepted"),
        (accepted_inputs(READS_AT + READS_AT.replace("@f", "@g")), "several entry points"),
    ],
    ids=range(8),
)
def test_nothing_to_draw_is_an_error(strategy, message):
    with pytest.raises(InputError, match=message):
        draws(strategy)


def test_a_distant_alternative_is_drawn():
    assert any(size["h"] > 500 for size in draws(satisfying("h % 2 == 1 or h > 500")))


def test_a_name_that_the_constraints_start_at_zero():
    sizes = draws(satisfying(["0 <= i < n", "h % 8 == 0"]))
    assert [min(size[name] for size in sizes) for name in "inh"] == [0, 1, 8]
    assert all(size["i"] >= 1 for size in draws(satisfying("0 <= i < n", min_dim=1), 20))
