"""Custom calls, by target: those that JAX emits."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from shapecheck.interpreter import Context, Tensor
from shapecheck.interpreter.registry import Rule
from shapecheck.program import SymbolRef, Type
from shapecheck.requirements import Requirement
from shapecheck.terms import Bool, Int, and_, gt
from shapecheck_encodings.hlo.control import truth_of
from shapecheck_encodings.hlo.creation import random_bits
from shapecheck_encodings.hlo.kernels import check_kernel, signatures_of
from shapecheck_encodings.hlo.reading import Fields, entries_of, hlo, shape_in, static_shape
from shapecheck_encodings.hlo.reductions import reduced_together, top
from shapecheck_encodings.hlo.regions import has_elements, on_any_elements
from shapecheck_encodings.hlo.windows import Window, pooled
from shapecheck_encodings.rules.broadcasting import same_shape

State = list[Tensor]

TARGETS: dict[str, Callable[[Context, Sequence[Tensor]], State]] = {}
"""The rule for each target. It gets the operands other than those that give the results' shapes."""


def target(*names: str) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        TARGETS.update(dict.fromkeys(names, rule))
        return rule

    return register


@hlo("custom_call", "any* -> any*")
def custom_call(op: Context, *operands: Tensor) -> State:
    """A known target has its own rule; any other is not followed, unless `--trust-op @target` is given."""
    name = op.attribute("call_target_name", str)
    places = op.integers("indices_of_shape_operands", ())
    op.expect(all(0 <= place < len(operands) for place in places), "names a shape operand that it lacks")
    given = _given_results(op, [op.operand_with_contents(place) for place in places]) if places else None
    others = [operand for place, operand in enumerate(operands) if place not in places]
    if name in TARGETS:
        results = TARGETS[name](op, others)
        for result, wanted in zip(results, given or ()):
            same_shape(op.require, [result.shape, wanted.shape])
        return results
    if signatures := signatures_of(name, _configuration(op)):
        results = given or [Tensor(static_shape(type)) for type in op.result_types]
        check_kernel(op, signatures, others, results)
        return results
    machine = op.machine
    if not {f"@{name}", name, op.name} & machine.mode.trusted:
        machine.gap(op.source, f"the custom call @{name} has no encoding")
    return given or [machine.unknowns.value(op.source, type, "opaque") for type in op.result_types]


def _given_results(op: Context, shapes: Sequence[Tensor]) -> State:
    """One shape operand for each tensor among the results."""
    remaining: Iterator[Tensor] = iter(shapes)

    def result(type: Type) -> Tensor:
        if type.kind == "tuple":
            return Tensor((), members=tuple(map(result, type.members)))
        shape = next(remaining, None)
        if shape is None:
            raise op.malformed("has fewer shape operands than results")
        return Tensor(shape_in(op, shape, type))

    results = [result(type) for type in op.result_types]
    op.expect(next(remaining, None) is None, "has more shape operands than results")
    return results


def _configuration(op: Context) -> Mapping[str, Any]:
    found = (op.source.attributes.get(key) for key in ("backend_config", "mhlo.backend_config"))
    return next((fields for fields in found if isinstance(fields, dict)), {})


def _expect_operands(op: Context, fits: bool, wanted: str) -> None:
    op.expect(fits, f"@{op.attribute('call_target_name')} needs {wanted}")


def _call_on_elements(op: Context, runs: Bool, elements: Sequence[Tensor]) -> None:
    """Check the function that the call applies to scalars of these tensors' element types."""
    for callee in op.attribute("called_computations", tuple, ()):
        op.expect(isinstance(callee, SymbolRef), "needs functions in called_computations")
        types = [tensor.element for tensor in elements]
        on_any_elements(op, runs, types, partial(op.call, callee))


@target("shape_assertion")
def shape_assertion(op: Context, operands: Sequence[Tensor]) -> State:
    """The program accepts only inputs that make the condition true; other operands fill in the message."""
    condition = truth_of(op, operands[:1])
    message = op.attribute("error_message", str, "").partition(" Using the following polymorphic")[0]
    pieces: list[Any] = re.split(r"\{(\d{1,4})\}", message)
    for place in range(1, len(pieces), 2):
        filler = operands[int(pieces[place]) + 1 :][:1]
        pieces[place] = filler[0].item if filler and filler[0].shape == () and filler[0].contents else "?"
    op.contract([Requirement(condition, 'the assertion "' + "{}" * len(pieces) + '" fails', tuple(pieces))])
    return []


@target(
    "Sharding",
    "LayoutConstraint",
    "annotate_device_placement",
    "stablehlo.shape_refinement_operand_wrapper",
    "xla.sdy.FuncResultSharding",
)
def annotation(op: Context, operands: Sequence[Tensor]) -> State:
    """The operand, unchanged."""
    _expect_operands(op, len(operands) == 1, "one operand")
    return list(operands)


@target("AllocateBuffer", "dce_sink")
def without_requirements(op: Context, operands: Sequence[Tensor]) -> State:
    """Takes any shapes, and gives the declared ones."""
    return [Tensor(static_shape(type)) for type in op.result_types]


@target("cu_threefry2x32_ffi", "hip_threefry2x32_ffi")
def threefry(op: Context, operands: Sequence[Tensor]) -> State:
    """Two keys and two counters, all of the results' shape."""
    _expect_operands(op, len(operands) == 4, "four operands")
    return [Tensor(same_shape(op.require, [operand.shape for operand in operands]))] * 2


@target("stablehlo.dynamic_reduce_window")
def dynamic_reduce_window(op: Context, operands: Sequence[Tensor]) -> State:
    """`reduce_window` with its window in the last five operands."""
    _expect_operands(op, len(operands) >= 7, "inputs, initial values and five operands for the window")
    reduced, lists, padding = operands[:-5], operands[-5:-1], operands[-1]
    dims = reduced_together(op, reduced)
    sizes, strides, base, dilations = (entries_of(op, given, (len(dims),), "the window") for given in lists)
    window = Window(sizes, strides, base, dilations, entries_of(op, padding, (len(dims), 2), "padding"))
    result = Tensor(pooled(op, dims, window))
    _call_on_elements(op, has_elements(result), reduced)
    return [result] * (len(reduced) // 2)


@target("stablehlo.dynamic_rng_bit_generator")
def dynamic_rng_bit_generator(op: Context, operands: Sequence[Tensor]) -> State:
    """`rng_bit_generator` with the shape of the bits in an operand."""
    _expect_operands(op, len(operands) == len(op.result_types) == 2, "a state and a shape, and two results")
    return random_bits(op, operands[0], shape_in(op, operands[1], op.result_types[1]))


@target("stablehlo.dynamic_top_k")
def dynamic_top_k(op: Context, operands: Sequence[Tensor]) -> State:
    """`top_k` with k in an operand."""
    _expect_operands(op, len(operands) == 2, "a tensor and k")
    return [top(op, operands[0].dims, entries_of(op, operands[1], (), "k")[0])] * 2


def _approximate_top(op: Context, operands: Sequence[Tensor], count: Int) -> State:
    dims, configuration = reduced_together(op, operands), _configuration(op)
    axis = Fields(op, configuration, "backend_config").integer("reduction_dim")
    result, inputs = top(op, dims, count, axis), operands[: len(operands) // 2]
    if not configuration.get("aggregate_to_topk", True):
        # The implementation decides how many candidates there are.
        op.expect(op.result_types, "needs results")
        declared = static_shape(op.result_type)
        op.expect(len(declared) == len(dims), "must keep the rank of its inputs")
        result = top(op, dims, declared[axis], axis)
    compared = [operand for operand in inputs for _ in range(2)]
    _call_on_elements(op, and_(has_elements(inputs[0]), gt(dims[axis], 1)), compared)
    return [result] * len(inputs)


@target("ApproxTopK")
def approx_top_k(op: Context, operands: Sequence[Tensor]) -> State:
    """`top_k` along any axis, of inputs that have one shape."""
    return _approximate_top(op, operands, Fields(op, _configuration(op), "backend_config").integer("top_k"))


@target("stablehlo.dynamic_approx_top_k")
def dynamic_approx_top_k(op: Context, operands: Sequence[Tensor]) -> State:
    """`ApproxTopK` with k in the last operand."""
    _expect_operands(op, len(operands) >= 3, "inputs, initial values and k")
    return _approximate_top(op, operands[:-1], entries_of(op, operands[-1], (), "k")[0])
