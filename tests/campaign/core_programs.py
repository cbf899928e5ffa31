"""Random programs in the shape, tensor, arith, math, index, affine, scf, cf and func dialects."""

from tests.campaign.core_writing import BITS, MATRIX, ROW, SHAPE, UNRANKED, Writer
from tests.campaign.trials import TOO_LARGE

_INTEGERS = ("index", "index", "index", "index", "i32", "i8")
_BINARY = "addi addi addi subi subi subi muli muli minsi maxsi minui maxui andi ori xori".split()  # noqa: SIM905
_DIVISIONS = {"divsi": "divs", "remsi": "rems", "floordivsi": "floordivs", "ceildivsi": "ceildivs"}
_DIVISIONS |= {"divui": "divu", "remui": "remu", "ceildivui": "ceildivu"}
_PREDICATES = ["eq", "ne", "slt", "sle", "sgt", "sge", "sge", "sle", "ult", "ule", "ugt", "uge"]


class Generator(Writer):
    """Writes the public function `name`, which may call a private one."""

    def __init__(self, name, random):
        super().__init__(random)
        self._depth, self._callee = 0, None
        families = [
            self._arithmetic,
            self._sizes,
            self._shapes,
            self._tensors,
            self._control,
            self._related_checks,
        ]
        self._families = [*random.sample(families, random.randint(1, 3)), self._checks]
        if random.random() < 0.15:
            self._callee = (f"{name}_callee", *self._function(f"private @{name}_callee", 2, 1))
            self._families.append(self._call)
        self.arguments, self.results = self._function(f"@{name}", 5, 3)

    def _function(self, name, most_steps, most_results):
        draw = self.random
        types = [SHAPE, SHAPE, UNRANKED] * (self._shapes in self._families)
        types += [MATRIX, ROW, ROW, "index", draw.choice(_INTEGERS)]
        arguments = [(f"%a{at}", type) for at, type in enumerate(draw.choices(types, k=draw.randint(2, 3)))]
        self.values, places = list(arguments), (len(self.lines), len(self.judged))
        self.write("")
        self._steps(draw.randint(2, most_steps))
        if draw.random() < 0.03:
            self._blocks()
        self._pick("index")
        results = [value for value in self.values if value[1] != UNRANKED][-most_results:]
        if not results:
            results = [(self._constant("index"), "index")]
        names, types = (", ".join(column) for column in zip(*results))
        header = f"func.func {name}({', '.join(f'{n}: {t}' for n, t in arguments)}) -> ({types}) {{"
        self.lines[places[0]] = self.judged[places[1]] = header
        self.write(f"return {names} : {types}")
        self.write("}")
        return arguments, results

    def _steps(self, how_many):
        for _ in range(how_many):
            self.random.choice(self._families)()

    def _constant(self, type, choices=(0, 1, 1, 2, 2, 3, 4, 8, -1, -2)):
        return self.emit(type, f"arith.constant {self.random.choice(choices)} : {type}")

    def _pick(self, type):
        draw = self.random
        known = [name for name, its in self.values if its == type]
        if known and draw.random() < (0.7 if type in BITS else 0.95):
            return draw.choice(known[-5:])
        if type == "i1":
            return self._comparison()
        tensors = [value for value in self.values if value[1] in (MATRIX, ROW, UNRANKED)]
        if type in ("index", SHAPE) and tensors and draw.random() < 0.8:
            tensor, its = draw.choice(tensors)
            if type == SHAPE:
                return self.emit(SHAPE, f"shape.shape_of {tensor} : {its} -> {SHAPE}")
            if its == UNRANKED:
                return self.emit("index", f"tensor.rank {tensor} : {its}")
            return self.emit(
                "index", f"tensor.dim {tensor}, {self.number(draw.randrange(its.count('?')))} : {its}"
            )
        if type in BITS:
            return self._constant(type)
        if type == SHAPE:
            sizes = [
                self.arith("maxsi", self._pick("index"), draw.randint(0, 1))
                for _ in range(draw.randint(1, 2))
            ]
            static = f"tensor<{len(sizes)}xindex>"
            literal = self.let(f"tensor.from_elements {', '.join(sizes)} : {static}")
            return self.emit(SHAPE, f"tensor.cast {literal} : {static} to {SHAPE}")
        sizes = [self._pick("index") for _ in range(type.count("?"))]
        self._extents(*sizes)
        return self.emit(type, f"tensor.empty({', '.join(sizes)}) : {type}")

    def _extents(self, *sizes):
        self.needs(*[lambda size=size: self.compare("sge", size, 0) for size in sizes])
        self.small(*sizes)

    def _comparison(self):
        draw = self.random
        if self._shapes in self._families and draw.random() < 0.6:
            shapes = [self._pick(SHAPE) for _ in range(draw.choice([2, 2, 2, 3]))]
            name = self.shape_test(draw.choice(["is_broadcastable", "is_broadcastable", "shape_eq"]), *shapes)
        else:
            type = draw.choice(_INTEGERS)
            name = self.compare(draw.choice(_PREDICATES), self._pick(type), self._pick(type), type)
        self.values.append((name, "i1"))
        return name

    def _arithmetic(self):
        draw = self.random
        type, kind = draw.choice(_INTEGERS), draw.random()
        left, right = self._pick(type), self._pick(type)
        if kind < 0.35:
            self.emit(type, f"arith.{draw.choice(_BINARY)} {left}, {right} : {type}")
        elif kind < 0.55:
            self._divide(draw.choice(list(_DIVISIONS)), left, right, type)
        elif kind < 0.6:
            amount = self.number(draw.randint(0, 7), type)
            self.emit(type, f"arith.{draw.choice(['shli', 'shrsi', 'shrui'])} {left}, {amount} : {type}")
        elif kind < 0.7:
            self.emit(type, f"arith.select {self._pick('i1')}, {left}, {right} : {type}")
        elif kind < 0.78:
            op = draw.choice(["andi", "ori", "xori"])
            self.emit("i1", f"arith.{op} {self._pick('i1')}, {self._pick('i1')} : i1")
        elif type != "index":
            if draw.random() < 0.5:
                op = draw.choice(["absi", "absi", "ctlz", "cttz", "ctpop"])
                left = self.emit(type, f"math.{op} {left} : {type}")
            self.emit(
                "index", f"arith.{draw.choice(['index_cast', 'index_castui'])} {left} : {type} to index"
            )
        elif kind < 0.9:
            narrow = draw.choice(["i32", "i8"])
            self.emit(narrow, f"arith.index_cast {left} : index to {narrow}")
        else:
            op = draw.choice(["add", "sub", "mul", "mins", "maxs", "minu", "maxu"])
            self.emit("index", f"index.{op} {left}, {right}")

    def _divide(self, op, left, right, type):
        def stays_in_range():
            lowest = -(2 ** (BITS[type] - 1))
            return self.arith(
                "ori", self.compare("ne", left, lowest, type), self.compare("ne", right, -1, type), "i1"
            )

        self.needs(lambda: self.compare("ne", right, 0, type))
        if op == "remsi":
            self.judge_stops_unless(stays_in_range, TOO_LARGE)  # The processor traps, though MLIR gives 0.
        elif op.endswith("si"):
            self.needs(stays_in_range)
        is_index_op = type == "index" and self.random.random() < 0.3
        return self.emit(
            type,
            f"index.{_DIVISIONS[op]} {left}, {right}"
            if is_index_op
            else f"arith.{op} {left}, {right} : {type}",
        )

    def _sizes(self):
        """Sums and quotients with small constants, which the normal form rewrites most."""
        draw = self.random

        def formula(depth):
            if not depth:
                return draw.choice(["s0", "s0", "s1"])
            inner = f"{formula(depth - 1)} * {draw.choice([1, 1, 2, 3, 4, -1, -1, -1, -2])} + {draw.randint(-3, 5)}"
            inner += draw.choice(["", " + s1", " + s1", " + s0", " - s0"])
            return f"(({inner}) {draw.choice(['floordiv', 'floordiv', 'ceildiv', 'mod'])} {draw.choice([2, 2, 3, 4, 6])})"

        op = draw.choice(["apply", "apply", "min", "max"])
        results = formula(draw.choice([1, 2, 2])) + (
            "" if op == "apply" else f", {formula(draw.randint(0, 1))}"
        )
        left, right = self._pick("index"), self._pick("index")
        self.small(left, right)  # MLIR rearranges affine maps as if nothing overflowed.
        self.emit("index", f"affine.{op} affine_map<()[s0, s1] -> ({results})>()[{left}, {right}]")
        if draw.random() < 0.3:
            # A minimum or a maximum, or nearly one.
            moved = self.arith("addi", left, draw.randint(-2, 2))
            test = self.compare(draw.choice(["slt", "sle", "sgt", "sge", "eq"]), moved, right)
            self.emit("index", f"arith.select {test}, {', '.join(draw.sample([left, right], 2))} : index")

    def _shapes(self):
        draw = self.random
        left, right, kind = self._pick(SHAPE), self._pick(SHAPE), draw.randrange(10)
        pair = f"{left}, {right} : {SHAPE}, {SHAPE}"

        def rank():
            return self.let(f"shape.rank {left} : {SHAPE} -> index")

        if kind < 4:
            op, test = ("any", "shape_eq") if kind == 0 else ("broadcast", "is_broadcastable")
            self.needs(lambda: self.shape_test(test, left, right))
            self.emit(SHAPE, f"shape.{op} {pair} -> {SHAPE}")
        elif kind < 6:
            self.emit("index", f"shape.{draw.choice(['rank', 'num_elements'])} {left} : {SHAPE} -> index")
        elif kind == 6:
            at = self._pick("index")
            self.needs(lambda: self.compare("ult", at, rank()))
            self.emit("index", f"shape.get_extent {left}, {at} : {SHAPE}, index -> index")
        elif kind == 7:
            first, name = self._pick("index"), self.name()
            self.write(f"{name} = shape.reduce({left}, {first}) : {SHAPE} -> index {{")
            self.write(f"^bb0({name}_at: index, {name}_extent: index, {name}_all: index):")
            combined = self.arith(draw.choice(["addi", "maxsi", "minsi"]), f"{name}_extent", f"{name}_all")
            self.write(f"shape.yield {combined} : index }}")
            self.values.append((name, "index"))
        else:
            at, name = self._pick("index"), self.name()
            self.needs(
                lambda: self.compare("sle", at, rank()),
                lambda: self.compare("sge", at, self.arith("subi", 0, rank())),
            )
            self.write(f'{name}:2 = "shape.split_at"({left}, {at}) : ({SHAPE}, index) -> ({SHAPE}, {SHAPE})')
            self.values += [(f"{name}#0", SHAPE), (f"{name}#1", SHAPE)]

    def _tensors(self):
        draw = self.random
        kind, row, first = draw.randrange(11), self._pick(ROW), self._pick("index")

        def length(of=row):
            return self.dim(of, 0, ROW)

        if kind < 3:
            size, stride = self._pick("index"), draw.choice([1, 1, 2, 3])
            self._extents(size)
            self.needs(
                lambda: self.compare("ult", first, length()),
                lambda: self.compare(
                    "slt",
                    self.arith("addi", first, self.arith("muli", self.arith("subi", size, 1), stride)),
                    length(),
                ),
                is_checked_by_mlir=True,
            )
            window = f"[{first}] [{size}] [{stride}]"
            part = self.emit(ROW, f"tensor.extract_slice {row}{window} : {ROW} to {ROW}")
            if kind == 0:
                part = self._pick(ROW)
                self.needs(lambda: self.compare("eq", length(part), size))
                self.emit(ROW, f"tensor.insert_slice {part} into {row}{window} : {ROW} into {ROW}")
        elif kind == 3:
            flat = self.emit(
                ROW, f"tensor.collapse_shape {self._pick(MATRIX)} [[0, 1]] : {MATRIX} into {ROW}"
            )
            self.small(length(flat))
        elif kind == 4:
            # MLIR cannot lower a group with two dynamic sizes.
            width = draw.randint(1, 3)
            count, rows = draw.choice([first, self.arith("divui", length(), width)]), f"tensor<?x{width}xf32>"
            self._extents(count)
            self.needs(lambda: self.compare("eq", self.arith("muli", count, width), length()))
            wide = self.let(
                f"tensor.expand_shape {row} [[0, 1]] output_shape [{count}, {width}] : {ROW} into {rows}"
            )
            self.emit(MATRIX, f"tensor.cast {wide} : {rows} to {MATRIX}")
        elif kind == 5:
            type = draw.choice([ROW, MATRIX])
            parts, axis = [self._pick(type), self._pick(type)], draw.randrange(type.count("?"))
            if type == MATRIX:
                self.needs(lambda: self.compare("eq", *[self.dim(part, 1 - axis, type) for part in parts]))
            whole = self.emit(
                type, f"tensor.concat dim({axis}) {', '.join(parts)} : ({type}, {type}) -> {type}"
            )
            self.small(self.dim(whole, axis, type))
        elif kind < 8:
            self.needs(lambda: self.compare("ult", first, length()), is_checked_by_mlir=True)
            self.let(f"tensor.extract {row}[{first}] : {ROW}")
        elif kind == 8:
            size = draw.choice([1, 2, 4])
            self.needs(lambda: self.compare("eq", length(), size), is_checked_by_mlir=True)
            self.let(f"tensor.cast {row} : {ROW} to tensor<{size}xf32>")
        elif kind == 9:
            high, filler = self.arith("maxsi", first, 0), self.let("arith.constant 0.0 : f32")
            self.small(high)
            region = f"{{ ^bb0({self.name()}: index): tensor.yield {filler} : f32 }}"
            self.emit(
                ROW, f"tensor.pad {row} low[{draw.randint(0, 2)}] high[{high}] {region} : {ROW} to {ROW}"
            )
        else:
            other = self._pick(ROW)
            self.needs(lambda: self.compare("eq", length(), length(other)))
            self.emit(ROW, f"{draw.choice(['arith.addf', 'math.copysign'])} {row}, {other} : {ROW}")

    def _checks(self):
        if self.random.random() < 0.5:
            self.check(self._pick("i1"))
        else:
            self._families[0]()

    def _related_checks(self):
        """Two checks on one value, of which one often implies the other, or nearly does."""
        draw = self.random
        value, other = self._pick("index"), self._pick("index")
        for _ in range(2):
            op = draw.choice(
                ["addi", "subi", "muli", "remsi", "remui", "divsi", "floordivsi", "minsi", "maxsi"]
            )
            changed = draw.choice([value, self.arith(op, value, draw.choice([1, 2, 2, 3, 4]))])
            self.check(self.compare(draw.choice(_PREDICATES), changed, draw.choice([0, 0, 1, 2, other])))

    def _call(self):
        name, arguments, ((_, result),) = self._callee
        types = [type for _, type in arguments]
        given = [
            self.let(f"tensor.cast {self._pick(ROW)} : {ROW} to {type}")
            if type == UNRANKED
            else self._pick(type)
            for type in types
        ]
        self.emit(result, f"func.call @{name}({', '.join(given)}) : ({', '.join(types)}) -> {result}")

    def _blocks(self):
        self.write(f"cf.cond_br {self._pick('i1')}, ^then, ^else")
        for label in ("then", "else"):
            self.write(f"^{label}:")
            with self.scope():
                self.check(self._pick("i1"))
            self.write("cf.br ^after")
        self.write("^after:")
        self.check(self._pick("i1"))

    def _body(self, type, *arguments):
        """Some steps, and then a value of the type."""
        self._depth += 1
        with self.scope(*arguments):
            self._steps(self.random.randint(0, 2))
            given = self._pick(type)
            if type == "index" and self.random.random() < 0.6:
                given = self.arith(
                    self.random.choice(["addi", "addi", "subi", "maxsi"]), given, self._pick(type)
                )
            elif type == ROW and self.random.random() < 0.5:
                self._tensors()
                given = self._pick(type)
        self._depth -= 1
        return given

    def _control(self):
        if self._depth > 1:
            return
        draw, name = self.random, self.name()
        type, kind = draw.choice([*_INTEGERS, ROW, ROW, SHAPE]), draw.randrange(7)
        if kind < 2:
            self.write(f"{name} = scf.if {self._pick('i1')} -> {type} {{")
            self.write(f"scf.yield {self._body(type)} : {type} }} else {{")
            self.write(f"scf.yield {self._body(type)} : {type} }}")
        elif kind == 2:
            witnesses = self.constraints(self._pick("i1"), self._pick("i1"))
            witness = self.let(f"shape.assuming_all {', '.join(witnesses)}")
            self.write(f"{name} = shape.assuming {witness} -> {type} {{")
            self.write(f"shape.assuming_yield {self._body(type)} : {type} }}")
        else:
            first, stop = self._pick(type), self._pick("index")
            self.small(stop)
            (self._for if kind < 5 else self._while)(name, type, first, stop)
        self.values.append((name, type))

    def _for(self, name, type, first, stop):
        start, step = self._constant("index", (0, 0, 1)), self._constant("index", (1, 1, 2, 3))
        carried = f"iter_args({name}_c = {first}) -> {type}"
        self.write(f"{name} = scf.for {name}_i = {start} to {stop} step {step} {carried} {{")
        self.write(f"scf.yield {self._body(type, (f'{name}_i', 'index'), (f'{name}_c', type))} : {type} }}")

    def _while(self, name, type, first, stop):
        draw, state, counter = self.random, f"({type}, index)", f"{name}_i"
        start, (predicate, bound), (op, step) = draw.choice(
            [
                (self.number(0), (draw.choice(["slt", "sle"]), stop), ("addi", draw.randint(1, 3))),
                (stop, ("sgt", draw.randint(0, 2)), draw.choice([("subi", 1), ("subi", 2), ("divsi", 2)])),
            ]
        )
        self.write(
            f"{name}, {name}_n = scf.while ({name}_c = {first}, {counter} = {start}) : {state} -> {state} {{"
        )
        self.write(
            f"scf.condition({self.compare(predicate, counter, bound)}) {name}_c, {counter} : {type}, index"
        )
        self.write(f"}} do {{ ^bb0({name}_c: {type}, {counter}: index):")
        carried = self._body(type, (counter, "index"), (f"{name}_c", type))
        self.write(f"scf.yield {carried}, {self.arith(op, counter, step)} : {type}, index }}")
        self.values.append((f"{name}_n", "index"))
