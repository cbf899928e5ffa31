"""StableHLO and CHLO with dynamic shapes, judged as JAX does before it runs an export.

jaxlib gives the arguments their sizes, computes every other size, and verifies each op on the static shapes.
"""

import re
from functools import cache

from jax._src.interpreters.mlir import make_ir_context
from jax._src.lib import _jax
from jaxlib.mlir import ir

from tests.campaign.graphs import Graph, Size, Tensor
from tests.campaign.trials import CONTRACT, ERROR, RETURNS, Outcome
from tests.hlo.uses import BUILDERS, Pick
from tests.hlo.writing import Data, Use, array, dense, reducer, tensor

_SIZE = "tensor<i32>"
_WINDOW = ("window_dimensions", "window_strides", "base_dilations", "window_dilations")
_OPS = {"add": "add", "sub": "subtract", "mul": "multiply", "div": "divide", "rem": "remainder"}
_OPS |= {"min": "minimum", "max": "maximum"}
# jaxlib rounds an uneven share down and wants a complex element at length 0, and the spec does neither.
_CATALOGUE = [build for name, build in BUILDERS.items() if name not in ("collectives", "fft")]


class _RandomPick(Pick):
    def __init__(self, random):
        self.number, self.one = random.randint, lambda *choices: random.choice(choices)
        self.shuffled = lambda entries: random.sample(entries, len(entries))


def _type(x):
    return tensor([None] * x.rank, "f32" if x.element == "float" else x.element)


class Program(Graph):
    name = "main"

    def __init__(self, seed, random):
        self._assertions, self._written = [], {}
        super().__init__(seed, random)
        self.outputs = self.outputs or self.inputs
        self.has_checks = bool(self._assertions)
        self.source = self.text = self.module()

    def module(self, shapes=None, length=None, output_count=None):
        """With `shapes`, the arguments are static. The rest cuts the program short."""
        arguments = [f"%{x.name}: {tensor(shapes[x.name]) if shapes else _type(x)}" for x in self.inputs]
        outputs, lines = self.outputs[:output_count], self.lines[:length]
        if shapes:
            arguments = [argument.replace(":", "_static:", 1) for argument in arguments]
            casts = [
                f"%{x.name} = stablehlo.convert %{x.name}_static : ({tensor(shapes[x.name])}) -> {_type(x)}"
                for x in self.inputs
            ]
            lines = casts + lines
        types = ", ".join(map(_type, outputs))
        returned = f"{', '.join(f'%{x.name}' for x in outputs)} : {types}" if outputs else ""
        header = f"func.func @main({', '.join(arguments)}) -> ({types}) {{"
        return "\n".join([header, *lines, f"return {returned}", "}", ""])

    def outcome(self, given):
        whole = _refined(self.module(given.shapes))
        # jaxlib may report any one failure, so the first is found by running ever longer parts.
        for line, output_count in self._assertions if whole.kind != RETURNS else ():
            for length in (line - 2, line - 1) if output_count else (line - 1,):
                if (part := _refined(self.module(given.shapes, length, output_count))).kind != RETURNS:
                    return part
        return whole

    def let(self, text):
        if text not in self._written:
            self._written[text] = f"v{len(self.lines)}"
            self.lines.append(f"%v{len(self.lines)} = {text}")
        return self._written[text]

    def op(self, name, operands, rank, attributes="", element="float"):
        """An operand is a tensor, or a name and a type."""
        names, types = zip(*[(x.name, _type(x)) if isinstance(x, Tensor) else x for x in operands])
        result = Tensor("", (None,) * rank, element)
        name = name if "." in name else f"stablehlo.{name}"
        call = f'"{name}"({", ".join(f"%{n}" for n in names)}) {{{attributes}}}'
        made = result._replace(name=self.let(f"{call} : ({', '.join(types)}) -> {_type(result)}"))
        self.outputs += [made] * (made not in self.outputs)  # jaxlib would drop an unused op unchecked.
        return made

    def constant(self, number):
        return self.let(f"stablehlo.constant dense<{number}> : {_SIZE}")

    def binary(self, op, left, right):
        return self.let(f"stablehlo.{_OPS[op]} %{left}, %{right} : {_SIZE}")

    def extent(self, x, axis):
        return self.let(f"stablehlo.get_dimension_size %{x.name}, dim = {axis} : ({_type(x)}) -> {_SIZE}")

    def vector(self, sizes):
        one, type = "tensor<1xi32>", tensor([len(sizes)], "i32")
        if all(isinstance(size, int) for size in sizes):
            return self.let(f"stablehlo.constant {dense(sizes, [len(sizes)], 'i32')}"), type
        parts = [
            "%" + self.let(f"stablehlo.reshape %{self.size(s).name} : ({_SIZE}) -> {one}") for s in sizes
        ]
        if len(parts) == 1:
            return parts[0][1:], type
        types = ", ".join([one] * len(parts))
        return self.let(f"stablehlo.concatenate {', '.join(parts)}, dim = 0 : ({types}) -> {type}"), type

    def _zero(self, element="f32"):
        zero = {"f32": "0.0", "i1": "false", "complex<f32>": "(0.0, 0.0)"}.get(element, "0")
        return self.let(f"stablehlo.constant dense<{zero}> : {tensor((), element)}"), tensor((), element)

    def filled(self, sizes, element):
        if not sizes:
            return self._zero(element)
        operands = [self._zero(element), self.vector(sizes)]
        made = self.op(
            "dynamic_broadcast_in_dim", operands, len(sizes), f"broadcast_dimensions = {array([])}", element
        )
        return made.name, _type(made)

    def _on_axis(self, axis, size, others):
        return self.vector([size if at == axis else other for at, other in enumerate(others)])

    def reshaped(self, x, sizes):
        return self.op("dynamic_reshape", [x, self.vector(sizes)], len(sizes))

    def padded(self, x, axis, low, high):
        amounts = [self._on_axis(axis, amount, [0] * x.rank) for amount in (low, high, 0)]
        return self.op("dynamic_pad", [x, self._zero(), *amounts], x.rank)

    def sliced(self, x, axis, start, stop, step):
        ranges = (start, [0] * x.rank), (stop, self.dims(x)), (step, [1] * x.rank)
        return self.op("real_dynamic_slice", [x, *[self._on_axis(axis, *each) for each in ranges]], x.rank)

    def concatenated(self, left, right, axis):
        return self.op("concatenate", [left, right], left.rank, f"dimension = {axis}")

    def added(self, left, right):
        return self.op("add", [left, right], left.rank)

    def broadcast_sum(self, left, right):
        op = self.random.choice(["add", "multiply", "maximum"])
        return self.op(f"chlo.broadcast_{op}", [left, right], max(left.rank, right.rank))

    def from_catalogue(self, _):
        for _ in range(5):
            use = self.random.choice(_CATALOGUE)(_RandomPick(self.random))
            if (at_home := _refined(use.function())).kind == RETURNS:
                break
        else:
            return []
        extent, number, operands = self.formulas(self.random.choice([0, 1])), self.formulas(), []
        for given in use.operands:
            if isinstance(given, Data):
                operands.append(self.filled(list(map(extent, given.shape)), given.element))
            elif len(given.shape) == 1:
                sizes = [
                    (extent if "broadcast" in use.name or "reshape" in use.name else number)(e)
                    for e in given.entries
                ]
                operands.append(self.vector(sizes))
            else:
                operands.append((self.let(f"stablehlo.constant {dense(*given)}"), tensor(given.shape, "i64")))
        name, results = f"v{len(self.lines)}", []
        names, types = zip(*operands)
        self.lines.append(
            f"%{name}:{len(use.results)} = {use.call([f'%{n}' for n in names], types)}".replace("\n", " ")
        )
        for at, ((dims, element), home) in enumerate(zip(use.results, at_home.detail)):
            result = Tensor("", tuple(home), "float" if element == "f32" else element)
            cast = f"stablehlo.convert %{name}#{at} : ({tensor(dims, element)}) -> {_type(result)}"
            results.append(result._replace(name=self.let(cast)))
        return self.learn(*results)

    def own_steps(self):
        return [
            self._asserted,
            self._asserted,
            self._asserted,
            self._selected,
            self._carried,
            self._counted,
            self._pooled,
        ]

    def _test(self):
        draw = self.random
        left, right = self.any_size(), self.size(draw.choice([0, 1, 2, draw.choice(self.sizes)]))
        ways = {"EQ": left.home == right.home, "NE": left.home != right.home}
        ways |= {"GE": left.home >= right.home, "LT": left.home < right.home}
        way = draw.choice([way for way, holds in ways.items() if holds])
        return self.let(
            f"stablehlo.compare {way}, %{left.name}, %{right.name}, SIGNED : ({_SIZE}, {_SIZE}) -> tensor<i1>"
        )

    def _asserted(self, x):
        for _ in range(self.random.randint(1, 3)):
            test, line = self._test(), len(self.lines) + 2
            attributes = f'{{api_version = 2 : i32, error_message = "check {line}", has_side_effect = true}}'
            self.lines.append(
                f"stablehlo.custom_call @shape_assertion(%{test}) {attributes} : (tensor<i1>) -> ()"
            )
            self._assertions.append((line, len(self.outputs)))
        return self._window(x)

    def _selected(self, x):
        test, chosen, other = self._test(), self.any_size(), self.any_size()
        name = self.let(f"stablehlo.select %{test}, %{chosen.name}, %{other.name} : tensor<i1>, {_SIZE}")
        self.sizes += [Size(name, chosen.home)] * 3
        return self._window(x)

    def _pooled(self, x):
        window = {key: array(self.random.choices([1, 1, 2, 3], k=x.rank)) for key in _WINDOW}
        window["padding"] = dense([self.random.choices([0, 1, 2], k=2) for _ in x.home], (x.rank, 2))
        use = Use("reduce_window", [], [([None] * x.rank, "f32")], window, [reducer().replace("\n", " ")])
        zero, scalar = self._zero()
        return [Tensor(self.let(use.call([f"%{x.name}", f"%{zero}"], [_type(x), scalar])), (None,) * x.rank)]

    def _counted(self, x):
        return [
            self.added(
                x,
                self.op(
                    "dynamic_iota", [self.vector(self.dims(self._alike(x)))], x.rank, "iota_dimension = 0"
                ),
            )
        ]

    def _carried(self, x):
        start, step, stop, type = self.constant(0), self.constant(1), self.any_size().name, _type(x)
        loop = f"v{len(self.lines)}"
        self.lines.append(
            f"%{loop}, %{loop}_n = stablehlo.while(%c = %{x.name}, %i = %{start}) : {type}, {_SIZE} "
            f"cond {{ %p = stablehlo.compare LT, %i, %{stop} : ({_SIZE}, {_SIZE}) -> tensor<i1> stablehlo.return %p : tensor<i1> }} "
            f"do {{ %d = stablehlo.add %c, %{x.name} : {type} %j = stablehlo.add %i, %{step} : {_SIZE} "
            f"stablehlo.return %d, %j : {type}, {_SIZE} }}"
        )
        return [x._replace(name=loop)]


@cache
def _context():
    return make_ir_context()


def _refined(text):
    try:
        refined = _jax.mlir.refine_polymorphic_shapes(
            text.encode(), enable_shape_assertions=True, validate_static_shapes=True, enable_shardy=False
        )
    except RuntimeError as problem:
        line = re.search(r"error: check (\d+)", str(problem))
        return Outcome(CONTRACT, {int(line[1])}) if line else Outcome(ERROR, str(problem)[:300])
    module = ir.Module.parse(refined, _context())
    return Outcome(RETURNS, [result.shape for result in module.body.operations[0].type.results])


def judge(trials):
    return [list(map(program.outcome, inputs)) for program, inputs in trials]
