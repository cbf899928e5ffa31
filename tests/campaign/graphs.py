"""What StableHLO and ONNX programs share: sizes computed from shapes, and the idioms that models use them in.

A program grows around one input, its home. An op from a catalogue of single uses gets operands whose sizes
are formulas that have the right values at home, so that it runs there and may fail elsewhere.
"""

from operator import add, mul, sub
from typing import NamedTuple

from tests.campaign.trials import Input

_LARGEST_RUN = 40
_AT_HOME = {"add": add, "sub": sub, "mul": mul, "min": min, "max": max}
_AT_HOME |= {"div": lambda a, b: int(a / b), "rem": lambda a, b: a - b * int(a / b)}


class Size(NamedTuple):
    name: str
    home: int | None = None


class Tensor(NamedTuple):
    name: str
    home: tuple
    """The shape at home, with None for what the generator does not know."""
    element: str = "float"

    @property
    def rank(self):
        return len(self.home)


class Graph:
    """A dialect supplies `constant`, `binary`, `extent`, `filled`, `from_catalogue` and the ops of the idioms."""

    smallest_extent = 0

    def __init__(self, seed, random):
        self.random, self.lines, self._dims = random, [], {}
        self.inputs = [
            Tensor(f"x{at}", tuple(random.randint(1, 6) for _ in range(random.randint(1, 3 - at))))
            for at in range(random.randint(1, 2))
        ]
        self.tensors, self.outputs = list(self.inputs), []
        self.sizes = [self.dim(tensor, axis) for tensor in self.inputs for axis in range(tensor.rank)]
        steps = [self.from_catalogue] * 7 + [self._blocks, self._halves, self._skip, self._regrouped]
        steps += [self._window, self._sum, self._joined, *self.own_steps()]
        for _ in range(random.randint(1, 3)):
            self.keep(*random.choice(steps)(self.tensor()))

    def keep(self, *tensors):
        self.outputs += [tensor for tensor in tensors if tensor not in self.outputs]
        self.tensors += [tensor for tensor in tensors if tensor.element == "float" and 0 < tensor.rank < 5]

    def draw_input(self, random):
        """Near home, where sizes that are equal there mostly stay equal."""
        low, share = self.smallest_extent, random.choice([0.2, 0.5, 1])
        moved = {
            size: random.choice([low, 1, size + 1, 2 * size, random.randint(1, 12)]) for size in range(7)
        }
        moved = {size: new if random.random() < share else size for size, new in moved.items()}
        return Input(
            {
                x.name: [moved[size] if random.random() < 0.85 else random.randint(low, 8) for size in x.home]
                for x in self.inputs
            },
            {},
        )

    def can_run(self, given):
        return all(size <= _LARGEST_RUN for shape in given.shapes.values() for size in shape)

    def completed(self, example):
        return Input(example.shapes, {})

    # Sizes

    def dim(self, tensor, axis):
        if (tensor, axis) not in self._dims:
            self._dims[tensor, axis] = Size(self.extent(tensor, axis), tensor.home[axis])
        return self._dims[tensor, axis]

    def dims(self, tensor):
        return [self.dim(tensor, axis) for axis in range(tensor.rank)]

    def size(self, given):
        return Size(self.constant(given), given) if isinstance(given, int) else given

    def compute(self, first, *steps):
        """From left to right, as in `compute(n, "add", 7, "div", 8)`. Division truncates."""
        left = self.size(first)
        for op, right in zip(steps[::2], map(self.size, steps[1::2])):
            home = None if None in (left.home, right.home) else _AT_HOME[op](left.home, right.home)
            left = Size(self.binary(op, left.name, right.name), home)
        return left

    def any_size(self):
        draw, size = self.random, self.random.choice(self.sizes)
        for _ in range(draw.choice([0, 0, 1, 1, 2, 3])):
            op = draw.choice(list(_AT_HOME))
            is_constant = op in ("mul", "div", "rem") or draw.random() < 0.6
            size = self.compute(size, op, draw.randint(1, 3) if is_constant else draw.choice(self.sizes))
        return size

    def formulas(self, least=None):
        """A function from a number to a size that has that value at home. It mostly repeats its answers."""
        draw, chosen = self.random, {}

        def formula(number):
            if number not in chosen or draw.random() < 0.05:
                size = self.any_size()
                if draw.random() < (0.6 if number < 2 else 0.25):
                    size = self.size(number)
                elif size.home != number:
                    size = self.compute(size, "add", number - size.home)
                    size = size if least is None else self.compute(size, "max", min(least, number))
                elif least is not None:
                    size = self.compute(size, "max", min(least, number))
                chosen[number] = size
            return chosen[number]

        return formula

    def learn(self, *tensors):
        """Later sizes may be computed from these tensors, whose shapes at home the judge gave."""
        self.sizes += [
            self.dim(x, self.random.randrange(x.rank)) for x in tensors[:2] if x.rank and max(x.home) < 13
        ]
        return tensors

    # Idioms

    def tensor(self):
        return self.random.choice(self.tensors + self.tensors[-1:])

    def _axis(self, x):
        axis = self.random.randrange(x.rank)
        return axis, self.dim(x, axis)

    def _blocks(self, x):
        """Pad an axis to a multiple, and cut it into blocks."""
        (axis, n), block = self._axis(x), self.random.randint(2, 4)
        count = self.compute(n, "add", self.random.choice([block - 1, block - 1, block, 0]), "div", block)
        missing = self.random.choice(
            [
                lambda: self.compute(count, "mul", block, "sub", n),
                lambda: self.compute(block, "sub", self.compute(n, "rem", block), "rem", block),
            ]
        )()
        dims = self.dims(x)
        dims[axis : axis + 1] = count, self.size(block)
        return [self.reshaped(self.padded(x, axis, self.size(0), missing), dims)]

    def _halves(self, x):
        """Combine the two halves, or the even and the odd places."""
        axis, n = self._axis(x)
        half = self.compute(n, "add", self.random.randint(0, 1), "div", 2)
        ranges = self.random.choice(
            [((0, half, 1), (half, n, 1)), ((0, n, 2), (self.compute(n, "min", 1), n, 2))]
        )
        left, right = (self.sliced(x, axis, self.size(start), stop, step) for start, stop, step in ranges)
        return [
            self.added(left, right) if self.random.random() < 0.6 else self.concatenated(left, right, axis)
        ]

    def _skip(self, x):
        """Shrink, grow again, and meet the original."""
        (axis, _), small, factors = (
            self._axis(x),
            x,
            self.random.choices([2, 2, 3], k=self.random.randint(1, 2)),
        )
        for factor in factors:
            small = self.sliced(small, axis, self.size(0), self.dim(small, axis), factor)
        for factor in factors:
            grown = small
            for _ in range(factor - 1):
                grown = self.concatenated(grown, small, axis)
            small = grown
        if self.random.random() < 0.5:
            small = self.sliced(small, axis, self.size(0), self.dim(x, axis), 1)
        return [self.added(small, x)]

    def _regrouped(self, x):
        """Merge two axes, split one into heads, or swap two sizes."""
        (axis, n), dims, heads = self._axis(x), self.dims(x), self.random.randint(1, 3)
        if axis and self.random.random() < 0.6:
            dims[axis - 1 : axis + 1] = self.random.choice(
                [[self.compute(dims[axis - 1], "mul", n)], [n, dims[axis - 1]]]
            )
        else:
            dims[axis : axis + 1] = self.size(heads), self.compute(n, "div", heads)
        return [self.reshaped(x, dims)]

    def _window(self, x):
        axis, n = self._axis(x)
        start, stop = self.any_size(), self.any_size()
        if self.random.random() < 0.3:
            return [self.padded(x, axis, start, self.compute(stop, "sub", 2))]
        if self.random.random() < 0.5:
            stop = self.compute(stop, "max", 0, "min", n)
            start = self.compute(start, "max", 0, "min", stop)
        return [self.sliced(x, axis, start, stop, self.random.randint(1, 3))]

    def _alike(self, x):
        return self.random.choice([other for other in self.tensors if other.rank == x.rank])

    def _sum(self, x):
        return [self.broadcast_sum(x, self.tensor())]

    def _joined(self, x):
        return [self.concatenated(x, self._alike(x), self.random.randrange(x.rank))]
