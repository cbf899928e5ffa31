"""ONNX models that compute their shapes, judged by running them in ONNX Runtime."""

from tests.campaign.graphs import Graph, Size, Tensor
from tests.campaign.trials import ERROR, RETURNS, Outcome
from tests.onnx.building import Computed, Data, Runtime, helper, np, onnx, single_node
from tests.onnx.cases import CASES, Draw

_OPS = {"add": "Add", "sub": "Sub", "mul": "Mul", "div": "Div", "min": "Min", "max": "Max"}
_OPSET = 23
_COMMON = "Reshape Slice Pad Split Conv ConvTranspose MaxPool AveragePool Resize Expand Gather MatMul Concat Tile Range"
_CATALOGUE = [kind for kind in CASES if CASES[kind].__name__ != "unary"] + _COMMON.split() * 10
_FLOAT, _INT64 = onnx.TensorProto.FLOAT, onnx.TensorProto.INT64


class Program(Graph):
    name, has_checks, smallest_extent = "g", False, 1

    def __init__(self, seed, random):
        self._constants, self._count = [], 0
        super().__init__(seed, random)
        inputs = [
            helper.make_tensor_value_info(x.name, _FLOAT, [f"{x.name}_{axis}" for axis in range(x.rank)])
            for x in self.inputs
        ]
        outputs = [
            helper.make_empty_tensor_value_info(x.name) for x in self.outputs or self._sum(self.tensor())
        ]
        graph = helper.make_graph(self.lines, self.name, inputs, outputs, self._constants)
        opsets = [helper.make_opsetid("", _OPSET), helper.make_opsetid("com.microsoft", 1)]
        self.source = helper.make_model(graph, opset_imports=opsets, ir_version=10)

    @property
    def text(self):
        return onnx.printer.to_text(self.source)

    def _name(self):
        self._count += 1
        return f"v{self._count}"

    def node(self, kind, *inputs, **attributes):
        names = [getattr(given, "name", given) for given in inputs]
        self.lines.append(helper.make_node(kind, names, [self._name()], **attributes))
        return self.lines[-1].output[0]

    def op(self, kind, rank, *inputs, **attributes):
        return Tensor(self.node(kind, *inputs, **attributes), (None,) * rank)

    def constant(self, value):
        array = np.asarray(value, "float32" if isinstance(value, float) else getattr(value, "dtype", "int64"))
        self._constants.append(onnx.numpy_helper.from_array(array, self._name()))
        return self._constants[-1].name

    def binary(self, op, left, right):
        return self.node("Mod", left, right, fmod=1) if op == "rem" else self.node(_OPS[op], left, right)

    def extent(self, x, axis):
        if self.random.random() < 0.7:
            return self.node(
                "Gather", self.node("Shape", x), self.constant(axis - self.random.choice([0, x.rank]))
            )
        return self.node("Squeeze", self.node("Shape", x, start=axis, end=axis + 1))

    def vector(self, sizes):
        if all(isinstance(size, int) for size in sizes):
            return self.constant(sizes)
        axes = self.constant([0])
        return self.node("Concat", *[self.node("Unsqueeze", self.size(size), axes) for size in sizes], axis=0)

    def filled(self, sizes, dtype="float32"):
        return self.node(
            "ConstantOfShape", self.vector(sizes), value=onnx.numpy_helper.from_array(np.zeros(1, dtype))
        )

    def reshaped(self, x, sizes):
        if self.random.random() < 0.5:
            sizes[self.random.randrange(len(sizes))] = self.random.choice([-1, -1, -1, 0])
        return self.op("Reshape", len(sizes), x, self.vector(sizes))

    def padded(self, x, axis, low, high):
        return self.op("Pad", x.rank, x, self.vector([low, high]), "", self.vector([axis]))

    def sliced(self, x, axis, start, stop, step):
        return self.op("Slice", x.rank, x, *[self.vector([each]) for each in (start, stop, axis, step)])

    def concatenated(self, left, right, axis):
        return self.op("Concat", left.rank, left, right, axis=axis)

    def broadcast_sum(self, left, right):
        return self.op(self.random.choice(["Add", "Mul", "Max"]), max(left.rank, right.rank), left, right)

    added = broadcast_sum

    def from_catalogue(self, _):
        for _ in range(8):
            kind = self.random.choice(_CATALOGUE)
            node = CASES[kind](Draw(self.random, kind))._replace(opset=_OPSET)
            model, shapes = single_node(node)
            data = [given for given in node.inputs if isinstance(given, Data)]
            # Many of ONNX Runtime's rarer kernels read past the end of an empty tensor.
            is_safe = kind in _COMMON.split() or all(0 not in given.shape for given in data)
            is_numeric = all(given.dtype != "object" for given in data)
            if is_safe and is_numeric and (at_home := (runtime := Runtime(model)).shapes(shapes)):
                break
        else:
            return []
        made, extent = model.graph.node[-1], self.formulas(least=1)
        # ONNX Runtime does not notice a negative size there.
        number = extent if kind == "CenterCropPad" else self.formulas()
        for at, given in enumerate(node.inputs):
            if isinstance(given, Data):
                made.input[at] = self.filled(
                    [n if given.is_rigid else extent(n) for n in given.shape], given.dtype
                )
            elif isinstance(given, Computed):
                listed = np.ndim(given.numbers)
                made.input[at] = (
                    self.vector(list(map(number, given.numbers))) if listed else number(given.numbers).name
                )
            elif given is not None:
                made.input[at] = self.constant(given)
        made.output[:] = [self._name() for _ in made.output]
        self.lines.append(made)
        elements = [output.type.removeprefix("tensor(")[:-1] for output in runtime.session.get_outputs()]
        return self.learn(*map(Tensor, made.output, map(tuple, at_home), elements))

    def own_steps(self):
        return [self._positions, self._scaled, self._floored, self._branch, self._loop, self._reversed]

    def _positions(self, x):
        axis = self.random.randrange(x.rank)
        steps = self.node(
            "Range",
            self.constant(self.random.randint(-2, 1)),
            self.any_size(),
            self.constant(self.random.randint(1, 2)),
        )
        op = self.random.choice(["Add", "Sub", "Min", "Identity"])
        moved = self.node(op, steps, *[self.any_size()] * (op != "Identity"))
        return [self.op("Gather", x.rank, x, moved, axis=axis)]

    def _scaled(self, x):
        """A size that goes through a float."""
        size, scale = self.random.choice(self.sizes), self.random.choice([0.5, 2.0, 1.5, 0.7, 0.33333334])
        real = self.node("Mul", self.node("Cast", size, to=_FLOAT), self.constant(scale))
        self.sizes += [Size(self.node("Cast", real, to=_INT64), int(size.home * scale))] * 3
        return self._window(x)

    def _floored(self, x):
        size, divisor = self.compute(self.any_size(), "sub", 3), self.random.choice([2, 3, -2])
        self.sizes += [Size(self.node("Mod", size, self.constant(divisor)), size.home % divisor)] * 3
        return self._window(x)

    def _reversed(self, x):
        start, stop = (self.compute(self.any_size(), "sub", self.random.randint(0, 6)) for _ in range(2))
        return [self.sliced(x, self.random.randrange(x.rank), start, stop, -self.random.randint(1, 2))]

    def _subgraph(self, write, inputs=()):
        """`write` gives the results. Nothing that it makes is in scope afterwards."""
        outer, dims, self.lines = self.lines, dict(self._dims), []
        results = [helper.make_empty_tensor_value_info(self.node("Identity", x)) for x in write()]
        graph = helper.make_graph(self.lines, self._name(), inputs, results)
        self.lines, self._dims = outer, dims
        return graph

    def _same_rank(self, x):
        return self.random.choice([self._window, self._halves, self._joined])(x)

    def _branch(self, x):
        test = self.node(self.random.choice(["Less", "Equal"]), self.any_size(), self.any_size())
        then, otherwise = (self._subgraph(lambda: self._same_rank(x)) for _ in range(2))
        return [self.op("If", x.rank, test, then_branch=then, else_branch=otherwise)]

    def _loop(self, x):
        counter, goes_on, carried = self._name(), self._name(), Tensor(self._name(), (None,) * x.rank)
        types = (
            (counter, _INT64, []),
            (goes_on, onnx.TensorProto.BOOL, []),
            (carried.name, _FLOAT, carried.home),
        )
        inputs = [helper.make_tensor_value_info(*each) for each in types]
        body = self._subgraph(lambda: [goes_on, *self._same_rank(carried)], inputs)
        trips = self.compute(self.any_size(), "min", self.random.choice([2, 5]))
        return [self.op("Loop", x.rank, trips, self.constant(np.array(True)), x, body=body)]


def judge(trials):
    return [_outcomes(Runtime(program.source), inputs) for program, inputs in trials]


def _outcomes(runtime, inputs):
    return [
        Outcome(ERROR, runtime.error[:400])
        if (shapes := runtime.shapes(given.shapes)) is None
        else Outcome(RETURNS, shapes)
        for given in inputs
    ]
