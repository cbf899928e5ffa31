"""Write a function twice: for shapecheck, and for MLIR to run without undefined behaviour.

The judge's copy asserts the preconditions that MLIR does not check, and each of its checks names its line.
"""

from contextlib import contextmanager
from itertools import count

from tests.campaign.trials import TOO_LARGE, UNDEFINED

SHAPE, MATRIX, ROW, UNRANKED = "tensor<?xindex>", "tensor<?x?xf32>", "tensor<?xf32>", "tensor<*xf32>"
BITS = {"index": 64, "i32": 32, "i8": 8}
LARGEST = 48
_CONSTRAINTS = {"is_broadcastable": "cstr_broadcastable", "shape_eq": "cstr_eq"}


class Writer:
    def __init__(self, random):
        self.random = random
        self.lines, self.judged = [], []
        self.values = []
        """Each name in scope that later steps may use, with its type."""
        self._numbers = count()
        self._is_hidden = False
        self._guarded_share = random.choice([0, 0.7, 1, 1])
        self._shape_tests = {}

    def name(self):
        return f"%v{next(self._numbers)}"

    def write(self, line):
        self.judged.append(line)
        if not self._is_hidden:
            self.lines.append(line)

    def let(self, text):
        name = self.name()
        self.write(f"{name} = {text}")
        return name

    def emit(self, type, text):
        self.values.append((self.let(text), type))
        return self.values[-1][0]

    def number(self, value, type="index"):
        return self.let(f"index.constant {value}" if type == "index" else f"arith.constant {value} : {type}")

    def arith(self, op, left, right, type="index"):
        left, right = (self.number(x, type) if isinstance(x, int) else x for x in (left, right))
        return self.let(f"arith.{op} {left}, {right} : {type}")

    def compare(self, predicate, left, right, type="index"):
        return self.arith(f"cmpi {predicate},", left, right, type)

    def dim(self, tensor, axis, type):
        return self.let(f"tensor.dim {tensor}, {self.number(axis)} : {type}")

    def shape_test(self, test, *shapes):
        operands = f"{', '.join(shapes)} : {', '.join([SHAPE] * len(shapes))}"
        name = self.let(f"shape.{test} {operands}")
        self._shape_tests[name] = f"shape.{_CONSTRAINTS[test]} {operands}"
        return name

    def constraints(self, *conditions):
        """Adjacent constraints, as witnesses. The judge's message has the line of each that fails."""
        lines = [len(self.lines) + 1 + at for at in range(len(conditions))]
        if len(conditions) == 2:
            with self._hidden():
                self.write(f'cf.assert {self.arith("ori", *conditions, "i1")}, "check {lines[0]} {lines[1]}"')
        witnesses = [self.name() for _ in conditions]
        for witness, condition, line in zip(witnesses, conditions, lines):
            constraint = self._shape_tests.get(condition, f'shape.cstr_require {condition}, "required"')
            self.lines.append(f"{witness} = {constraint}")
            # MLIR lowers a constraint to this too, unless a folder sees that it always fails and drops it.
            self.judged += [f'cf.assert {condition}, "check {line}"', f"{witness} = shape.const_witness true"]
        return witnesses

    def check(self, condition):
        if self.random.random() < 0.5:
            self.constraints(condition)
        else:
            self.write(f'cf.assert {condition}, "check {len(self.lines) + 1}"')

    def needs(self, *conditions, is_checked_by_mlir=False):
        """The next op's preconditions, as functions that write them. Some become checks of the program."""
        for condition in conditions:
            if self.random.random() < self._guarded_share:
                self.check(condition())
            elif not is_checked_by_mlir:
                self.judge_stops_unless(condition, UNDEFINED)

    def small(self, *numbers):
        """Keeps real runs short."""
        for number in numbers:
            self.judge_stops_unless(
                lambda x=number: self.compare("ule", self.arith("addi", x, LARGEST), 2 * LARGEST), TOO_LARGE
            )

    def judge_stops_unless(self, condition, message):
        with self._hidden():
            self.write(f'cf.assert {condition()}, "{message}"')

    @contextmanager
    def _hidden(self):
        self._is_hidden = True
        yield
        self._is_hidden = False

    @contextmanager
    def scope(self, *arguments):
        outer = self.values
        self.values = [*outer, *arguments]
        yield
        self.values = outer
