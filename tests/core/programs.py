"""Random functions in the shape, tensor, arith, index, affine and scf dialects that real MLIR can run."""

import random
from itertools import count

SHAPE, MATRIX, ROW, UNRANKED = "tensor<?xindex>", "tensor<?x?xf32>", "tensor<?xf32>", "tensor<*xf32>"
_INTEGERS = ("index", "index", "index", "i32", "i8")
_BITS = {"index": 64, "i32": 32, "i8": 8}
_BINARY = [
    "addi",
    "addi",
    "subi",
    "subi",
    "muli",
    "divsi",
    "remsi",
    "floordivsi",
    "ceildivsi",
    "divui",
    "remui",
    "ceildivui",
    "minsi",
    "maxsi",
    "minui",
    "maxui",
    "andi",
    "ori",
    "xori",
    "shli",
    "shrsi",
    "shrui",
]
_INDEX_BINARY = [
    "add",
    "sub",
    "mul",
    "divs",
    "rems",
    "floordivs",
    "ceildivs",
    "divu",
    "remu",
    "mins",
    "maxs",
    "minu",
    "maxu",
]
_PREDICATES = ["eq", "ne", "slt", "sle", "sgt", "sge", "sge", "sle", "ult", "ule", "ugt", "uge"]


class Function:
    def __init__(self, name, seed):
        self.name = name
        self._random = random.Random(seed)
        self._numbers = count()
        self._depth = 0
        self._families = [*self._random.sample(_FAMILIES, self._random.randint(1, 3)), Function._checks]
        types = self._random.choices([SHAPE, MATRIX, MATRIX, ROW, UNRANKED, "index", "i32", "i8"], k=3)
        self.arguments = [(f"a{position}", type) for position, type in enumerate(types)]
        self._values = [(f"%{name}", type) for name, type in self.arguments]
        self._lines = []
        self._steps(self._random.randint(2, 7))
        results = [value for value in self._values[-4:] if value[1] != UNRANKED]
        self.result_types = [type for _, type in results]
        header = ", ".join(f"%{name}: {type}" for name, type in self.arguments)
        returned = (
            f"{', '.join(name for name, _ in results)} : {', '.join(self.result_types)}" if results else ""
        )
        lines = [f"func.func @{name}({header}) -> ({', '.join(self.result_types)}) {{", *self._lines]
        self.text = "\n".join([*lines, f"return {returned}", "}", ""])

    def draw_input(self):
        """A value for each argument: an integer, or the extents of a shape or a tensor."""
        draw, common = self._random, self._random.randint(0, 6)

        def value(type):
            if type in _BITS:
                edge = 2 ** (_BITS[type] - 1)
                return draw.choice([0, 1, 1, 2, 2, 3, 4, 7, -1, -3, common, edge - 1, -edge])
            rank = {MATRIX: 2, ROW: 1}.get(type, draw.randint(0, 3))
            return [draw.choice([0, 1, 1, 2, 3, 4, 8, common, common, common]) for _ in range(rank)]

        return {name: value(type) for name, type in self.arguments}

    def _steps(self, how_many):
        for _ in range(how_many):
            self._random.choice(self._families)(self)

    def _emit(self, type, text):
        name = f"%v{next(self._numbers)}"
        self._lines.append(f"{name} = {text}")
        self._values.append((name, type))
        return name

    def _constant(self, type, choices=(0, 1, 1, 2, 2, 3, 4, 8, -1)):
        return self._emit(type, f"arith.constant {self._random.choice(choices)} : {type}")

    def _pick(self, type):
        known = [name for name, its in self._values if its == type]
        if known and self._random.random() < 0.75:
            return self._random.choice(known[-5:])
        tensors = [value for value in self._values if value[1] in (MATRIX, ROW, UNRANKED)]
        if type == "i1":
            return self._comparison()
        if type in ("index", SHAPE) and tensors and self._random.random() < 0.7:
            tensor, its = self._random.choice(tensors)
            if type == SHAPE:
                return self._emit(SHAPE, f"shape.shape_of {tensor} : {its} -> {SHAPE}")
            if its == UNRANKED:
                return self._emit("index", f"tensor.rank {tensor} : {its}")
            axis = self._constant("index", range(its.count("?")))
            return self._emit("index", f"tensor.dim {tensor}, {axis} : {its}")
        if type in _BITS:
            return self._constant(type)
        if type == SHAPE:
            extents = self._random.choices([1, 1, 2, 3], k=self._random.randint(1, 3))
            static = f"tensor<{len(extents)}xindex>"
            literal = f"%k{next(self._numbers)}"
            self._lines.append(f"{literal} = shape.const_shape {extents} : {static}")
            return self._emit(SHAPE, f"tensor.cast {literal} : {static} to {SHAPE}")
        sizes = ", ".join(self._constant("index", (1, 2, 4, 6)) for _ in range(type.count("?")))
        return self._emit(type, f"tensor.empty({sizes}) : {type}")

    def _comparison(self):
        type, predicate = self._random.choice(_INTEGERS), self._random.choice(_PREDICATES)
        return self._emit("i1", f"arith.cmpi {predicate}, {self._pick(type)}, {self._pick(type)} : {type}")

    def _arithmetic(self):
        draw = self._random
        type, kind = draw.choice(_INTEGERS), draw.random()
        left, right = self._pick(type), self._pick(type)
        if kind < 0.55:
            self._emit(type, f"arith.{draw.choice(_BINARY)} {left}, {right} : {type}")
        elif kind < 0.65:
            self._emit(type, f"arith.select {self._pick('i1')}, {left}, {right} : {type}")
        elif kind < 0.72:
            self._emit(
                "i1",
                f"arith.{draw.choice(['andi', 'ori', 'xori'])} {self._pick('i1')}, {self._pick('i1')} : i1",
            )
        elif type != "index":
            cast = draw.choice(["index_cast", "index_castui"])
            self._emit("index", f"arith.{cast} {left} : {type} to index")
        elif kind < 0.82:
            narrow = draw.choice(["i32", "i8"])
            self._emit(narrow, f"arith.index_cast {left} : index to {narrow}")
        elif kind < 0.92:
            self._emit("index", f"index.{draw.choice(_INDEX_BINARY)} {left}, {right}")
        else:
            results = f"(s0 {draw.choice(['floordiv', 'ceildiv', 'mod'])} {draw.randint(1, 4)}, s1 - s0, 8)"
            self._emit(
                "index",
                f"affine.{draw.choice(['min', 'max'])} affine_map<()[s0, s1] -> {results}>()[{left}, {right}]",
            )

    def _shapes(self):
        left, right, kind = self._pick(SHAPE), self._pick(SHAPE), self._random.randrange(8)
        pair = f"{left}, {right} : {SHAPE}, {SHAPE}"
        if kind < 2:
            if self._random.random() < 0.7:
                self._lines.append(f"%w{next(self._numbers)} = shape.cstr_broadcastable {pair}")
            self._emit(SHAPE, f"shape.broadcast {pair} -> {SHAPE}")
        elif kind < 4:
            self._emit("i1", f"shape.{self._random.choice(['is_broadcastable', 'shape_eq'])} {pair}")
        elif kind < 6:
            self._emit(
                "index", f"shape.{self._random.choice(['rank', 'num_elements'])} {left} : {SHAPE} -> index"
            )
        elif kind == 6:
            self._emit("index", f"shape.get_extent {left}, {self._pick('index')} : {SHAPE}, index -> index")
        else:
            at, name = self._pick("index"), f"%v{next(self._numbers)}"
            self._lines.append(
                f'{name}:2 = "shape.split_at"({left}, {at}) : ({SHAPE}, index) -> ({SHAPE}, {SHAPE})'
            )
            self._values += [(f"{name}#0", SHAPE), (f"{name}#1", SHAPE)]

    def _tensors(self):
        kind = self._random.randrange(7)
        row, matrix, first, second = (
            self._pick(ROW),
            self._pick(MATRIX),
            self._pick("index"),
            self._pick("index"),
        )
        if kind < 2:
            stride = self._random.choice([1, 1, 2, self._pick("index")])
            self._emit(ROW, f"tensor.extract_slice {row}[{first}] [{second}] [{stride}] : {ROW} to {ROW}")
        elif kind == 2:
            self._emit(ROW, f"tensor.collapse_shape {matrix} [[0, 1]] : {MATRIX} into {ROW}")
        elif kind == 3:
            # MLIR cannot lower a group with two dynamic sizes.
            width = self._random.randint(1, 3)
            rows, name = f"tensor<?x{width}xf32>", f"%e{next(self._numbers)}"
            self._lines.append(
                f"{name} = tensor.expand_shape {row} [[0, 1]] output_shape [{first}, {width}] : {ROW} into {rows}"
            )
            self._emit(MATRIX, f"tensor.cast {name} : {rows} to {MATRIX}")
        elif kind == 4:
            other, axis = self._pick(MATRIX), self._random.randrange(2)
            self._emit(
                MATRIX, f"tensor.concat dim({axis}) {matrix}, {other} : ({MATRIX}, {MATRIX}) -> {MATRIX}"
            )
        elif kind == 5:
            self._lines.append(
                f"%e{next(self._numbers)} = tensor.extract {matrix}[{first}, {second}] : {MATRIX}"
            )
        else:
            fixed = f"tensor<{self._random.choice([1, 2, 4])}xf32>"
            self._lines.append(f"%e{next(self._numbers)} = tensor.cast {row} : {ROW} to {fixed}")

    def _checks(self):
        if self._random.random() < 0.7:
            self._lines.append(f'cf.assert {self._pick("i1")}, "check"')
        else:
            # A constraint on constants alone is folded away, even if it is false.
            pair = f"{self._pick(SHAPE)}, {self._pick(SHAPE)} : {SHAPE}, {SHAPE}"
            holds = self._emit("i1", f"shape.{self._random.choice(['is_broadcastable', 'shape_eq'])} {pair}")
            self._lines.append(f'cf.assert {holds}, "shapes"')

    def _region(self, arguments, type):
        outer, self._depth = list(self._values), self._depth + 1
        self._values += arguments
        self._steps(self._random.randint(0, 2))
        self._arithmetic()
        self._lines.append(f"scf.yield {self._pick(type)} : {type}")
        self._values, self._depth = outer, self._depth - 1

    def _control(self):
        if self._depth > 1:
            return
        type, name = self._random.choice(_INTEGERS), f"%v{next(self._numbers)}"
        if self._random.random() < 0.5:
            self._lines.append(f"{name} = scf.if {self._pick('i1')} -> {type} {{")
            self._region([], type)
            self._lines.append("} else {")
            self._region([], type)
        else:
            # The bound is clamped, so that real runs stay short.
            stop = self._emit(
                "index", f"arith.minsi {self._pick('index')}, {self._constant('index', [50])} : index"
            )
            start, step = self._constant("index", (0, 0, 1)), self._constant("index", (1, 1, 2, 3))
            carried = f"iter_args({name}_c = {self._pick(type)}) -> {type}"
            self._lines.append(f"{name} = scf.for {name}_i = {start} to {stop} step {step} {carried} {{")
            self._region([(f"{name}_i", "index"), (f"{name}_c", type)], type)
        self._lines.append("}")
        self._values.append((name, type))


_FAMILIES = [Function._arithmetic, Function._shapes, Function._tensors, Function._control]
