"""Random programs on matrices that never fail, with branches, loops and calls."""

T = "tensor<?x?xf32>"
HEADER = f"(%x: {T}, %y: {T}, %n: index)"


class _Writer:
    def __init__(self, random, may_call):
        self.random, self.may_call = random, may_call
        self.lines = [f"%c{i} = arith.constant {i} : index" for i in range(7)]
        # MLIR would fold a splat of a constant into read-only memory, and then write to it.
        self.lines += ["%int = arith.index_cast %n : index to i32", "%f = arith.sitofp %int : i32 to f32"]

    def define(self, text):
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name} = {text}")
        return name

    def dim(self, tensor, axis):
        return self.define(f"tensor.dim {tensor}, %c{axis} : {T}")

    def size(self, tensors):
        if self.random.random() < 0.5:
            return self.random.choice(["%n", "%c1", "%c2", "%c6"])
        return self.dim(self.random.choice(tensors), self.random.randint(0, 1))

    def condition(self, tensors):
        return self.define(f"arith.cmpi ult, {self.size(tensors)}, {self.size(tensors)} : index")

    def region(self, tensors, depth, closing):
        self.lines += [f"scf.yield {self.block(tensors, depth + 1, 2)[-1]} : {T}", closing]

    def tensor(self, tensors, depth):
        a, b = self.random.choice(tensors[-3:]), self.random.choice(tensors)
        kinds = ["empty", "splat", "negate", "slice", "insert", "pad", "concat", "flatten", "select"]
        match self.random.choice(kinds + ["call"] * 2 * self.may_call + ["if", "for", "while"] * (depth < 2)):
            case "empty":
                return self.define(f"tensor.empty({self.size(tensors)}, {self.size(tensors)}) : {T}")
            case "splat":
                return self.define(f"tensor.splat %f[{self.size(tensors)}, {self.size(tensors)}] : {T}")
            case "negate":
                return self.define(f"arith.subf {a}, {self.define(f'arith.negf {a} : {T}')} : {T}")
            case "slice" | "insert" as kind:
                rows = self.define(f"arith.minui {self.dim(a, 0)}, {self.size(tensors)} : index")
                window = f"[0, %c0] [{rows}, {self.dim(a, 1)}] [1, 1]"
                part = self.define(f"tensor.extract_slice {a}{window} : {T} to {T}")
                insertion = f"tensor.insert_slice {part} into {a}{window} : {T} into {T}"
                return part if kind == "slice" else self.define(insertion)
            case "pad":
                filler = "{ ^bb0(%i: index, %j: index): tensor.yield %f : f32 }"
                return self.define(
                    f"tensor.pad {a} low[1, 0] high[0, {self.size(tensors)}] {filler} : {T} to {T}"
                )
            case "concat":
                return self.define(f"tensor.concat dim(0) {a}, {a} : ({T}, {T}) -> {T}")
            case "flatten":
                flat = self.define(f"tensor.collapse_shape {a} [[0, 1]] : {T} into tensor<?xf32>")
                size, row = self.define(f"tensor.dim {flat}, %c0 : tensor<?xf32>"), "tensor<1x?xf32>"
                expansion = f"{flat} [[0, 1]] output_shape [1, {size}] : tensor<?xf32> into {row}"
                return self.define(
                    f"tensor.cast {self.define(f'tensor.expand_shape {expansion}')} : {row} to {T}"
                )
            case "select":
                # MLIR lowers this element by element, so both sides need one shape.
                negated = self.define(f"arith.negf {a} : {T}")
                return self.define(f"arith.select {self.condition(tensors)}, {a}, {negated} : {T}")
            case "call":
                return self.define(f"func.call @g({a}, {b}, {self.size(tensors)}) : ({T}, {T}, index) -> {T}")
            case "if":
                result = self.define(f"scf.if {self.condition(tensors)} -> {T} {{")
                self.region(tensors, depth, "} else {")
                self.region(tensors, depth, "}")
                return result
            case "for":
                stop = self.random.choice(["%c0", "%c2", "%n"])
                header = f"%k{depth} = %c0 to {stop} step %c1 iter_args(%t{depth} = {a})"
                result = self.define(f"scf.for {header} -> {T} {{")
                self.region([*tensors, f"%t{depth}"], depth, "}")
                return result
        result, state = f"%w{len(self.lines)}", f"({T}, index)"
        self.lines.append(
            f"{result}:2 = scf.while (%t{depth} = {a}, %k{depth} = %c0) : {state} -> {state} {{"
        )
        goes_on = self.define(f"arith.cmpi ult, %k{depth}, %n : index")
        self.lines += [f"scf.condition({goes_on}) %t{depth}, %k{depth} : {T}, index", "} do {"]
        self.lines.append(f"^bb0(%t{depth}: {T}, %k{depth}: index):")
        following = self.define(f"arith.addi %k{depth}, %c1 : index")
        carried = self.block([*tensors, f"%t{depth}"], depth + 1, 2)[-1]
        self.lines += [f"scf.yield {carried}, {following} : {T}, index", "}"]
        return f"{result}#0"

    def block(self, tensors, depth, length):
        for _ in range(self.random.randint(length // 2, length)):
            tensors = [*tensors, self.tensor(tensors, depth)]
        return tensors


def _function(random, name, results):
    writer = _Writer(random, may_call=results > 1)
    returned = writer.block(["%x", "%y"], 0, 2 * results)[-results:]
    types = ", ".join([T] * results)
    lines = [
        f"func.func {name}{HEADER} -> ({types}) {{",
        *writer.lines,
        f"return {', '.join(returned)} : {types}",
        "}",
    ]
    return "\n".join(lines) + "\n"


def random_program(random):
    """`@f` gives three matrices, and may call the private `@g`."""
    return _function(random, "private @g", 1) + _function(random, "@f", 3)
