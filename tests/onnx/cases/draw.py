"""The table of cases, and the random choices that they make."""

from tests.onnx.building import Computed, Data, Node, np

CASES = {}
SCALED = 1.0, np.uint8(0)


class Draw:
    def __init__(self, random, kind):
        self.kind = kind
        self.pick = lambda *options: random.choice(options)
        self.between = random.randint
        self.sample = random.sample

    def chance(self, percent):
        return self.between(0, 99) >= 100 - percent

    def size(self):
        return self.pick(2, 1, 3, 4, 5, 6)

    def shape(self, least=0, most=4):
        return [self.size() for _ in range(self.between(least, most))]

    def axis(self, rank):
        return self.between(-rank, rank - 1) if rank and not self.chance(5) else rank

    def axes(self, rank, least=0):
        return [
            axis - rank * self.between(0, 1)
            for axis in self.sample(range(rank), self.between(min(least, rank), rank))
        ]

    def maybe(self, value):
        return self.pick(value, None)

    def numbers(self, numbers):
        """As a constant, or computed from sizes."""
        is_small = np.size(numbers) in range(1, 6) and all(-9 <= number < 20 for number in np.ravel(numbers))
        return Computed(numbers) if is_small and self.chance(50) else numbers

    def near(self, numbers):
        return [number + self.pick(-1, 1) * self.chance(10) for number in numbers]

    def broadcastable(self, shape):
        return [self.pick(size, size, 1) for size in shape[self.between(0, len(shape)) :]]

    def node(self, *inputs, outputs=1, opset=23, empty=True, **attributes):
        """The node, in which now and then an extent or a rank is off. `empty` allows extents of 0."""
        inputs = list(inputs)
        while inputs and inputs[-1] is None:
            inputs.pop()
        loose = [at for at, given in enumerate(inputs) if isinstance(given, Data) and not given.is_rigid]
        if loose and self.chance(45):
            at = self.pick(*loose)
            shape = list(inputs[at].shape)
            if shape and not self.chance(15):
                axis = self.between(0, len(shape) - 1)
                shape[axis] = max(self.pick(1, shape[axis] + 1, shape[axis] - 1, 0), int(not empty))
            else:
                shape = self.pick(shape[1:], [1, *shape])
            inputs[at] = inputs[at]._replace(shape=shape)
        return Node(self.kind, inputs, outputs, opset, attributes)


def case(names, domain=""):
    def register(draw):
        CASES.update(dict.fromkeys((domain + name for name in names.split()), draw))
        return draw

    return register


def rigid(*shape, dtype="float32"):
    return Data(shape, dtype, True)
