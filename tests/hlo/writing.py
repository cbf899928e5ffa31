"""Write small StableHLO functions."""

from math import prod
from typing import NamedTuple


def tensor(shape, element="f32"):
    return "tensor<" + "".join(f"{'?' if size is None else size}x" for size in shape) + f"{element}>"


def array(entries):
    return f"array<i64: {', '.join(map(str, entries))}>" if entries else "array<i64>"


def dense(entries, shape, element="i64"):
    return f"dense<{entries if prod(shape) else ''}> : {tensor(shape, element)}"


def reducer(element="f32", op="add", result=None, attributes=""):
    scalar, result = tensor((), element), tensor((), result or element)
    return f"""{{ ^bb0(%l: {scalar}, %m: {scalar}):
      %n = "stablehlo.{op}"(%l, %m) {{{attributes}}} : ({scalar}, {scalar}) -> {result}
      stablehlo.return %n : {result} }}"""


COMPARATOR = reducer("f32", "compare", "i1", "comparison_direction = #stablehlo<comparison_direction GE>")


class Data(NamedTuple):
    """An operand that is an argument of the function."""

    shape: tuple
    element: str = "f32"


class Known(NamedTuple):
    """An operand that is a constant."""

    entries: object
    shape: tuple

    @classmethod
    def list(cls, entries):
        return cls(list(entries), (len(entries),))


class Use(NamedTuple):
    """One op. Each result is a declared shape and an element type."""

    name: str
    operands: list
    results: list
    attributes: dict = {}  # noqa: RUF012
    regions: tuple = ()

    @property
    def shapes(self):
        return {f"a{i}": given.shape for i, given in enumerate(self.operands) if isinstance(given, Data)}

    def function(self, dynamic=False):
        """With `dynamic`, the arguments' types leave out their sizes."""
        arguments, lines, types = [], [], []
        for i, given in enumerate(self.operands):
            if isinstance(given, Known):
                types.append(tensor(given.shape, "i64"))
                lines.append(f"%a{i} = stablehlo.constant {dense(*given)}")
            else:
                types.append(tensor([None if dynamic else size for size in given.shape], given.element))
                arguments.append(f"%a{i}: {types[-1]}")
        results = ", ".join(tensor(*result) for result in self.results)
        names = ", ".join(f"%r{i}" for i in range(len(self.results)))
        lines.append(f"{names} = {self.call([f'%a{i}' for i in range(len(types))], types)}")
        body = "\n  ".join([*lines, f"return {names} : {results}"])
        return f"func.func @main({', '.join(arguments)}) -> ({results}) {{\n  {body}\n}}\n"

    def call(self, operands, types):
        name = self.name if "." in self.name else f"stablehlo.{self.name}"
        regions = f"({', '.join(self.regions)})" if self.regions else ""
        attributes = ", ".join(f"{key} = {value}" for key, value in self.attributes.items())
        results = ", ".join(tensor(*result) for result in self.results)
        return f'"{name}"({", ".join(operands)}) {regions} {{{attributes}}} : ({", ".join(types)}) -> ({results})'
