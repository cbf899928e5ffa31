"""Random expressions as Python text, and three readings of them: plain Python, our terms and plain Z3.

Each operation is a call, so that one text can be evaluated with any of the three sets of functions.
"""

import operator
from math import prod

from hypothesis import strategies as st

from shapecheck import terms as t

NAMES = "abc"
RANGES = [(None, None), (0, None), (1, None), (0, 7), (-4, 4), (2, 2**31 - 1), (None, -1), (0, 1)]
CONSTANTS = [0, 1, 1, 2, 2, 3, 4, 6, 8, -1, -2, -3]


def _div(a, b):
    return a // b if b else 0


def _trunc(a, b):
    return _div(abs(a), abs(b)) * (1 if (a < 0) == (b < 0) else -1)


def _padded(shapes):
    longest = max(map(len, shapes))
    return zip(*[(1,) * (longest - len(shape)) + shape for shape in shapes])


def _cut(shape, count):
    return len(shape) - min(max(count, 0), len(shape))


_OPERATORS = {"add": operator.add, "sub": operator.sub, "mul": operator.mul}
PYTHON = _OPERATORS | {
    **{name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge", "not_")},
    "floor_div": _div,
    "floor_mod": lambda a, b: a - b * _div(a, b),
    "ceil_div": lambda a, b: -_div(-a, b),
    "trunc_div": _trunc,
    "trunc_rem": lambda a, b: a - b * _trunc(a, b),
    "minimum": min,
    "maximum": max,
    "absolute": abs,
    "wrap": lambda a, bits, unsigned: (
        a % 2**bits - (0 if unsigned or a % 2**bits < 2 ** (bits - 1) else 2**bits)
    ),
    "ite": lambda c, a, b: a if c else b,
    "stretched": lambda a, b: b if a == 1 else a,
    "compatible": lambda a, b: a == b or 1 in (a, b),
    "and_": lambda *cs: all(cs),
    "or_": lambda *cs: any(cs),
    "implies": lambda a, b: b or not a,
    "iff": operator.eq,
    "rank": len,
    "element_count": prod,
    "extent": lambda s, i: s[i] if 0 <= i < len(s) else 1,
    "extent_from_back": lambda s, i: s[::-1][i] if 0 <= i < len(s) else 1,
    "concat": operator.add,
    "take_back": lambda s, n: s[_cut(s, n) :],
    "drop_back": lambda s, n: s[: _cut(s, n)],
    "broadcast": lambda *ss: tuple(next((x for x in xs if x != 1), 1) for xs in _padded(ss)),
    "broadcastable": lambda *ss: all(len(set(xs) - {1}) < 2 for xs in _padded(ss)),
    "same_shape": operator.eq,
    "select_shape": lambda c, a, b: a if c else b,
    "build_shape": lambda n, f: tuple(f(p) for p in reversed(range(n))),
    "every_position": lambda n, f: all(f(p) for p in range(n)),
}
TERMS = {name: getattr(t, name) for name in PYTHON if name not in _OPERATORS} | _OPERATORS


def z3_functions(z3):
    def div(a, b):
        return z3.If(b > 0, a / b, z3.If(b < 0, -a / -b, 0))

    def trunc(a, b):
        return z3.If((a < 0) == (b < 0), div(a, b), -div(-a, b))

    def wrap(a, bits, unsigned):
        return a % 2**bits if unsigned else (a + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)

    def on_integers(function):
        return lambda *args: function(*[z3.IntVal(arg) if type(arg) is int else arg for arg in args])

    functions = {
        name: PYTHON[name] for name in ("add", "sub", "mul", "eq", "ne", "lt", "le", "gt", "ge", "iff")
    }
    functions |= {
        "floor_div": div,
        "floor_mod": lambda a, b: a - b * div(a, b),
        "ceil_div": lambda a, b: -div(-a, b),
        "trunc_div": trunc,
        "trunc_rem": lambda a, b: a - b * trunc(a, b),
        "minimum": lambda a, b: z3.If(a < b, a, b),
        "maximum": lambda a, b: z3.If(a > b, a, b),
        "absolute": z3.Abs,
        "ite": z3.If,
        "stretched": lambda a, b: z3.If(a == 1, b, a),
        "compatible": lambda a, b: z3.Or(a == b, a == 1, b == 1),
        "and_": z3.And,
        "or_": z3.Or,
        "not_": z3.Not,
        "implies": z3.Implies,
    }
    functions = {name: on_integers(function) for name, function in functions.items()}
    return functions | {"wrap": lambda a, *width: wrap(z3.IntVal(a) if type(a) is int else a, *width)}


def read(text, functions, values):
    return eval(text, functions | values)


class Generator:
    """Makes expressions from a `random.Random`. It repeats earlier parts, so that rewrite rules fire."""

    def __init__(self, random, shapes=False):
        self.random, self.shapes, self.earlier, self.positions = random, shapes, [], []

    def integer(self, depth):
        random = self.random
        if self.earlier and random.random() < 0.25:
            return random.choice(self.earlier)
        if self.shapes and depth > 0 and random.random() < 0.6:
            return self._about_shape(depth - 1)
        if depth <= 0 or random.random() < 0.1:
            return random.choice([*NAMES, *self.positions * 3]) if random.random() < 0.75 else self.constant()
        text = self._operation(depth - 1)
        if not self.positions:
            self.earlier.append(text)
        return text

    def constant(self):
        return str(self.random.choice(CONSTANTS))

    def _operation(self, depth):
        random = self.random
        common = ["add", "sub", "mul", "floor_div", "floor_mod"] * 3
        rare = [
            "ceil_div",
            "trunc_div",
            "trunc_rem",
            "minimum",
            "maximum",
            "stretched",
            "ite",
            "absolute",
            "wrap",
        ]
        name, first = random.choice(common + rare), self.integer(depth)
        if name == "absolute":
            return f"absolute({first})"
        if name == "wrap":
            return f"wrap({first}, {random.randint(1, 4)}, {random.random() < 0.5})"
        second = self.constant() if random.random() < 0.4 else self.integer(depth - random.randint(0, 1))
        if name == "ite":
            self.earlier += [] if self.positions else [first, second]
            return f"ite({self.condition(depth)}, {first}, {second})"
        return f"{name}({first}, {second})"

    def condition(self, depth):
        random = self.random
        if depth > 0 and random.random() < 0.25:
            name = random.choice(["and_", "or_", "implies", "iff", "not_"])
            return (
                f"{name}({', '.join(self.condition(depth - 1) for _ in range(1 if name == 'not_' else 2))})"
            )
        if self.shapes and depth > 0 and random.random() < 0.7:
            name = random.choice(["broadcastable", "same_shape", "same_shape", "every_position"])
            if name == "every_position":
                return self._binder(name, self.condition, depth - 1)
            return f"{name}({self.shape(depth - 1)}, {self.shape(depth - 1)})"
        name = random.choice(["eq", "eq", "ne", "lt", "le", "gt", "ge", "compatible"])
        second = self.constant() if random.random() < 0.4 else self.integer(depth)
        return f"{name}({self.integer(depth)}, {second})"

    def _binder(self, name, body, depth):
        count = f"rank({self.shape(depth)})"
        self.positions.append(f"p{len(self.positions)}")
        text = body(max(depth, 1) if len(self.positions) < 2 else depth)
        return f"{name}({count}, lambda {self.positions.pop()}: {text})"

    def _about_shape(self, depth):
        name = self.random.choice(["rank", "element_count", "extent", "extent_from_back"])
        index = f", {self.integer(0)}" if name.startswith("extent") else ""
        return f"{name}({self.shape(depth)}{index})"

    def shape(self, depth):
        random = self.random
        if depth <= 0 or random.random() < 0.2:
            literal = f"({''.join(self.integer(0) + ',' for _ in range(random.randint(0, 2)))})"
            return random.choice(["s", "u", "s", "u", literal])
        name = random.choice(
            ["concat", "broadcast", "take_back", "drop_back"] * 2 + ["select_shape", "build_shape"]
        )
        if name == "build_shape":
            return self._binder(name, self.integer, depth - 1)
        condition = f"{self.condition(0)}, " if name == "select_shape" else ""
        second = self.integer(0) if name.endswith("back") else self.shape(depth - 1)
        return f"{name}({condition}{self.shape(depth - 1)}, {second})"

    def unknowns(self):
        found = {name: t.symbol(name, *self.random.choice(RANGES)) for name in NAMES}
        lows = {name: self.random.choice([0, 0, 1, -2]) for name in "su"}
        return found | {name: t.shape_symbol(name, low) for name, low in lows.items() if self.shapes}

    def point(self, unknowns):
        """Plain values by name, and the same as a model."""
        values, model = {}, {}
        for name, unknown in unknowns.items():
            if isinstance(unknown, t.Symbol):
                low = -9 if unknown.low is None else unknown.low
                high = min(17, 17 if unknown.high is None else unknown.high)
                reach = self.random.choice([2, 30])
                near = [value for value in range(low, high + 1) if abs(value) <= reach]
                values[name] = model[unknown] = self.random.choice(near)
            else:
                shape = tuple(self.random.randint(unknown.low, 3) for _ in range(self.random.randint(0, 4)))
                values[name], model[unknown.rank] = shape, len(shape)
                model[unknown.args[1]] = dict(enumerate(reversed(shape)))
        return values, model


def plain_values(unknowns, model):
    return {name: t.evaluate(unknown, model) for name, unknown in unknowns.items()}


randoms = st.randoms(use_true_random=True)
