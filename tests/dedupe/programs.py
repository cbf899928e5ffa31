"""Random programs full of checks, each written twice: as MLIR, and as Python that does what MLIR's code does."""

from itertools import zip_longest
from typing import NamedTuple

SHAPE = "tensor<?xindex>"
PARAMETERS = [("a", SHAPE), ("b", SHAPE), ("c", SHAPE), ("m", "index"), ("n", "index")]
_SIGNATURE = ", ".join(f"%{name}: {type}" for name, type in PARAMETERS)
_TYPES = ", ".join(type for _, type in PARAMETERS)
_COMPARISONS = {"eq": "==", "ne": "!=", "slt": "<", "sle": "<=", "sge": ">=", "sgt": ">"}


def _columns(shapes):
    return list(zip_longest(*map(reversed, shapes), fillvalue=1))[::-1]


def broadcastable(*shapes):
    return all(len(set(column) - {1}) <= 1 for column in _columns(shapes))


def broadcast(*shapes):
    """MLIR's code checks nothing, and takes the last extent that is not 1."""
    return [next((extent for extent in reversed(column) if extent != 1), 1) for column in _columns(shapes)]


def wrap(number):
    return (number + 2**63) % 2**64 - 2**63


class Program(NamedTuple):
    text: str
    python: str
    checks: list
    """Their lines."""

    def __repr__(self):
        return self.text

    def runner(self):
        """A function from arguments to the lines of the checks that fail, in order, if none stops it."""
        failed = []
        names = {"broadcastable": broadcastable, "broadcast": broadcast, "wrap": wrap}
        names["check"] = lambda line, holds: holds or failed.append(line)
        exec(self.python, names)

        def run(arguments):
            failed.clear()
            names["f"](*arguments)
            return list(failed)

        return run


class _Writer:
    def __init__(self, random):
        self.random = random
        self.mlir, self.python, self.checks = [], [], []
        self.depth = self.count = 0
        self.callable = []

    def emit(self, mlir, python=None):
        if mlir:
            self.mlir.append("  " * self.depth + mlir)
        if python:
            self.python.append(" " * self.indent + python)

    def define(self, scope, kind, mlir, python):
        self.count += 1
        name = f"v{self.count}"
        self.emit(f"%{name} = {mlir}", python and f"{name} = {python}")
        if scope is not None:
            scope[kind].append(name)
        return name

    def pick(self, scope, kind):
        """Recent values are likelier, so that checks meet on the same ones."""
        return self.random.choice(scope[kind] + scope[kind][-2:])

    def constant(self, low, high):
        value = self.random.randint(low, high)
        return self.define(None, "", f"arith.constant {value} : index", str(value))

    def shapes(self, scope):
        names = [self.pick(scope, "shape") for _ in range(self.random.choice([2, 2, 2, 3]))]
        return ", ".join(names), f"{', '.join(f'%{n}' for n in names)} : {', '.join([SHAPE] * len(names))}"

    def shape_test(self, scope, names):
        plain, typed = self.shapes(scope)
        if self.random.random() < 0.7:
            return f"{names[0]} {typed}", f"broadcastable({plain})"
        return f"{names[1]} {typed}", plain.replace(",", " ==")

    def predicate(self, scope):
        choice = self.random.random()
        if scope["bool"] and choice < 0.35:
            return self.pick(scope, "bool")
        if scope["bool"] and choice < 0.45:
            left, right = self.pick(scope, "bool"), self.predicate(scope)
            word = self.random.choice(["and", "or"])
            return self.define(
                scope, "bool", f"arith.{word}i %{left}, %{right} : i1", f"{left} {word} {right}"
            )
        if choice < 0.6:
            return self.define(
                scope, "bool", *self.shape_test(scope, ["shape.is_broadcastable", "shape.shape_eq"])
            )
        left = self.pick(scope, "int")
        right = self.constant(0, 3) if self.random.random() < 0.6 else self.pick(scope, "int")
        word, sign = self.random.choice(list(_COMPARISONS.items()))
        return self.define(
            scope, "bool", f"arith.cmpi {word}, %{left}, %{right} : index", f"{left} {sign} {right}"
        )

    def checked(self, condition):
        self.checks.append(len(self.mlir))
        self.emit(None, f"check({len(self.mlir)}, {condition})")

    def constraint(self, scope):
        if self.random.random() < 0.6:
            mlir, condition = self.shape_test(scope, ["shape.cstr_broadcastable", "shape.cstr_eq"])
        else:
            condition = self.predicate(scope)
            mlir = f'shape.cstr_require %{condition}, "required"'
        name = self.define(scope, "witness", mlir, None)
        self.checked(condition)
        return name

    def assertion(self, scope):
        condition = self.predicate(scope)
        self.emit(f'cf.assert %{condition}, "asserted"')
        self.checked(condition)

    def all_of(self, scope):
        inputs = [f"%{self.constraint(scope)}" for _ in range(self.random.randint(2, 3))]
        self.define(scope, "witness", f"shape.assuming_all {', '.join(inputs)}", None)

    def new_shape(self, scope):
        if self.random.random() < 0.75:
            plain, typed = self.shapes(scope)
            if self.random.random() < 0.6:
                self.define(scope, "witness", f"shape.cstr_broadcastable {typed}", None)
                self.checked(f"broadcastable({plain})")
            self.define(scope, "shape", f"shape.broadcast {typed} -> {SHAPE}", f"broadcast({plain})")
        else:
            extent = self.pick(scope, "int")
            fixed = self.define(None, "", f"tensor.from_elements %{extent} : tensor<1xindex>", f"[{extent}]")
            self.define(scope, "shape", f"tensor.cast %{fixed} : tensor<1xindex> to {SHAPE}", fixed)

    def new_integer(self, scope):
        choice, left = self.random.random(), self.pick(scope, "int")
        if choice < 0.25:
            shape = self.pick(scope, "shape")
            self.define(scope, "int", f"shape.rank %{shape} : {SHAPE} -> index", f"len({shape})")
        elif choice < 0.5:
            right = self.constant(2, 4)
            self.define(scope, "int", f"arith.remui %{left}, %{right} : index", f"{left} % 2**64 % {right}")
        else:
            right = self.constant(1, 2) if choice < 0.8 else self.pick(scope, "int")
            word, sign = self.random.choice([("add", "+"), ("sub", "-")])
            self.define(
                scope, "int", f"arith.{word}i %{left}, %{right} : index", f"wrap({left} {sign} {right})"
            )

    def region(self, scope, result, terminator, indents=True, **more):
        inner = {kind: names + more.get(kind, []) for kind, names in scope.items()}
        self.depth, self.indent = self.depth + 1, self.indent + indents
        self.block(inner, self.random.randint(1, 3))
        given = self.pick(inner, "int")
        self.emit(f"{terminator} %{given} : index", f"{result} = {given}")
        self.depth, self.indent = self.depth - 1, self.indent - indents

    def assuming(self, scope):
        witness = self.pick(scope, "witness") if scope["witness"] else self.constraint(scope)
        result = self.define(None, "", f"shape.assuming %{witness} -> (index) {{", None)
        self.region(scope, result, "shape.assuming_yield", indents=False)
        self.emit("}")
        scope["int"].append(result)

    def branch(self, scope):
        condition = self.predicate(scope)
        result = self.define(None, "", f"scf.if %{condition} -> (index) {{", None)
        self.emit(None, f"if {condition}:")
        self.region(scope, result, "scf.yield")
        self.emit("} else {", "else:")
        self.region(scope, result, "scf.yield")
        self.emit("}")
        scope["int"].append(result)

    def loop(self, scope):
        start, step, first, stop = (
            self.constant(0, 0),
            self.constant(1, 1),
            self.pick(scope, "int"),
            self.constant(0, 6),
        )
        if self.random.random() < 0.6:
            most = self.pick(scope, "int")
            stop = self.define(None, "", f"arith.minsi %{most}, %{stop} : index", f"min({most}, {stop})")
        i, carried = f"i{self.count}", f"x{self.count}"
        header = (
            f"scf.for %{i} = %{start} to %{stop} step %{step} iter_args(%{carried} = %{first}) -> (index) {{"
        )
        result = self.define(None, "", header, first)
        self.emit(None, f"for {i} in range({stop}):")
        self.emit(None, f" {carried} = {result}")
        self.region(scope, result, "scf.yield", int=[i, carried])
        self.emit("}")
        scope["int"].append(result)

    def while_loop(self, scope):
        start, step, stop = self.constant(0, 2), self.constant(1, 2), self.constant(0, 9)
        most = self.pick(scope, "int")
        stop = self.define(None, "", f"arith.minsi %{most}, %{stop} : index", f"min({most}, {stop})")
        i, j = f"i{self.count}", f"j{self.count}"
        result = self.define(None, "", f"scf.while (%{i} = %{start}) : (index) -> index {{", start)
        goes_on = self.define(None, "", f"arith.cmpi slt, %{i}, %{stop} : index", None)
        self.emit(f"scf.condition(%{goes_on}) %{i} : index", f"while {result} < {stop}:")
        self.emit(f"}} do {{ ^bb0(%{j}: index):", f" {j} = {result}")
        self.depth, self.indent = self.depth + 1, self.indent + 1
        self.block({kind: names + [j] * (kind == "int") for kind, names in scope.items()}, 2)
        following = self.define(None, "", f"arith.addi %{j}, %{step} : index", f"{j} + {step}")
        self.emit(f"scf.yield %{following} : index", f"{result} = {following}")
        self.depth, self.indent = self.depth - 1, self.indent - 1
        self.emit("}")
        scope["int"].append(result)

    def call(self, scope):
        if self.callable:
            callee = self.random.choice(self.callable)
            names = [self.pick(scope, "int" if type == "index" else "shape") for _, type in PARAMETERS]
            mlir = f"func.call @{callee}({', '.join(f'%{name}' for name in names)}) : ({_TYPES}) -> index"
            self.define(scope, "int", mlir, f"{callee}({', '.join(names)})")

    def block(self, scope, length):
        flat = [self.constraint] * 3 + [
            self.assertion,
            self.all_of,
            self.new_shape,
            self.new_integer,
            self.call,
        ]
        nested = [self.assuming, self.branch, self.loop, self.while_loop] if self.depth < 3 else []
        for _ in range(length):
            self.random.choice(flat + nested)(scope)

    def function(self, name, visibility, length):
        self.depth = self.indent = 0
        header = f"func.func {visibility}@{name}({_SIGNATURE}) -> index {{"
        self.emit(header, f"def {name}({', '.join(name for name, _ in PARAMETERS)}):")
        self.depth = self.indent = 1
        scope = {"shape": ["a", "b", "c"], "int": ["m", "n"], "bool": [], "witness": []}
        self.block(scope, length)
        result = self.pick(scope, "int")
        self.emit(f"return %{result} : index", f"return {result}")
        self.depth = 0
        self.emit("}")


def random_program(random):
    """`@f` may call the private `@g`."""
    writer = _Writer(random)
    if random.random() < 0.5:
        writer.function("g", "private ", random.randint(1, 2))
        writer.callable.append("g")
    writer.function("f", "", random.randint(3, 7))
    return Program("\n".join(writer.mlir) + "\n", "\n".join(writer.python), writer.checks)


def random_arguments(random):
    shapes = [[random.choice([1, 1, 2, 2, 3, 0, -1]) for _ in range(random.randint(0, 2))] for _ in range(3)]
    integers = [random.choice([-1, 0, 1, 2, 3, 4, 5, 2**63 - 1, -(2**63)]) for _ in range(2)]
    return [random.choice([shape, shapes[0]]) for shape in shapes] + integers
