"""Ops, blocks and regions."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from shapecheck.program import UNDECLARED, Attribute, Block, Op, Region, Source, Type, Value
from shapecheck.readers.mlir import dialects, limits, steps, structure
from shapecheck.readers.mlir.attributes import AttributeParser
from shapecheck.readers.mlir.cursor import NAME, Malformed, Use, counted
from shapecheck.readers.mlir.draft import Draft
from shapecheck.readers.mlir.old_syntax import current_name, modernize
from shapecheck.readers.mlir.repeats import Repeats
from shapecheck.readers.mlir.scopes import Scope

_assuming_header = re.compile(
    rf"%(?P<result>{NAME}) = shape\.assuming %(?P<witness>{NAME}) -> (?P<types>[^\n{{]++)(?=\{{)", re.ASCII
).match


class Parser(AttributeParser):
    def __init__(self, source: Source, start: int, end: int) -> None:
        super().__init__(source, start, end)
        self.scope = Scope()
        self.repeats = Repeats(self)
        self.default_dialect = ""
        """The dialect of a name without a dot, where it is not one of MLIR's own such names."""
        self.argument_locations: dict[int, int] = {}
        """From an argument's offset to that of the `(` of its location."""
        self.guesses: list[tuple[Value, Type]] = []
        self._jumps: list[Use] = []
        self._assumed_types: dict[str, tuple[Type, Sequence[Type]]] = {}
        self._mappings: dict[str, Mapping[str, Attribute]] = {}

    def new_name(self) -> Use:
        start = self.pos
        return self.prefixed("%", "a name such as '%x'"), start

    def argument(self, attributes: list[dict[str, Attribute]] | None = None) -> Value:
        """`%name: type`, not yet defined. Its dictionary, where one is allowed, is added to `attributes`."""
        name, start = self.new_name()
        self.expect(":")
        type = self.type()
        if attributes is not None:
            attributes.append(self.dictionary() if self.at("{") else {})
        if location := self.skip_location():
            self.argument_locations[start] = location
        return Value(name, type, start)

    def successor(self, draft: Draft) -> None:
        start = self.pos
        draft.successors.append((self.prefixed("^", "a block such as '^bb1'"), start))

    def implicit_op(self, name: str, operands: Sequence[Value], types: Sequence[Type], offset: int) -> Op:
        results = [Value("", type, offset) for type in types]
        return Op(name, operands, results, self._shared({}), (), offset, offset)

    def operation(self) -> Op:
        start = self.pos
        self.expansion = 0
        header = _assuming_header(self.text, start, self.end)
        if header and not self.default_dialect and header["types"] in self._assumed_types:
            return self._assuming_again(header)
        names = self._result_names()
        count = sum(size for _, size in names)
        if count > limits.RESULTS:
            raise Malformed(f"an op may have at most {limits.RESULTS} results", start)
        repeatable = True
        if self.at('"'):
            draft = Draft(current_name(self.string()), start, count)
            self._generic(draft)
        else:
            draft = Draft(self._custom_name(), start, count)
            if form := dialects.form(draft.name):
                for step in form.steps:
                    step(self, draft)
                form.assign_types(self, draft)
            else:
                from shapecheck.readers.mlir.opaque import read_opaque

                read_opaque(self, draft)
                repeatable = False
        end = self.last
        self.skip_location()
        op = self._finish(draft, names)
        if repeatable:
            self.repeats.learn(op, names, draft.uses, end)
        if header and op.regions[0].start == header.end():
            self._assumed_types[header["types"]] = op.operands[0].type, draft.result_types
        return op

    def _assuming_again(self, header: re.Match[str]) -> Op:
        """Guarded code has one of these for each op, and the same few types recur."""
        draft = Draft("shape.assuming", header.start(), 1)
        witness_type, draft.result_types = self._assumed_types[header["types"]]
        draft.add([(header["witness"], header.start("witness") - 1)], witness_type)
        self.advance(header.end())
        draft.regions.append(self.region(draft, terminator="shape.assuming_yield"))
        steps.dictionary(self, draft)
        self.skip_location()
        return self._finish(draft, [(header["result"], 1)])

    def region(self, owner: Draft, arguments: Sequence[Value] | None = None, terminator: str = "") -> Region:
        """`{ ... }`. With `arguments` or an implicit `terminator`, it has a block even if it is empty."""
        start = self.pos
        self.expect("{")
        self.descend()
        outer_scope, outer_jumps, outer_dialect = self.scope, self._jumps, self.default_dialect
        known = dialects.is_known(owner.name)
        if isolated := structure.is_isolated(owner.name):
            self.scope = Scope()
        if isolated or not known:
            self.default_dialect = dialects.default_inside(owner.name)
        scope, self._jumps = self.scope, []
        scope.enter(owner.start, structure.is_ordered(owner.name), may_shadow=not known)
        blocks = []
        if arguments is not None or terminator or not self.at("}"):
            blocks.append(self._block(arguments or (), may_label=not (known and arguments)))
        while self.at("^"):
            scope.start_block(self.pos)
            blocks.append(self._block((), may_label=True))
        closer = self.pos
        self.expect("}")
        if terminator and not structure.ends_in_terminator(blocks[-1]):
            blocks[-1].ops.append(self.implicit_op(terminator, (), (), closer))
        if len(blocks) > 1 or self._jumps:
            structure.check_labels(blocks, self._jumps, start)
        if isolated:
            scope.close()
        scope.leave()
        self.scope, self._jumps, self.default_dialect = outer_scope, outer_jumps, outer_dialect
        self.depth -= 1
        return Region(blocks, start, self.last)

    def _block(self, header: Sequence[Value], may_label: bool) -> Block:
        label, arguments = "", list(header)
        if self.at("^"):
            if not may_label:
                raise Malformed("this block's arguments are already named, so it takes no label", self.pos)
            label = self.prefixed("^", "a block's name")
            arguments += self.listed("(", self.argument) if self.at("(") else []
            self.expect(":")
        arguments = [self.scope.define(value.name, value.type, value.start) for value in arguments]
        ops: list[Op] = []
        while True:
            self.repeats.read(ops)
            if self.at(("}", "^")):
                return Block(arguments, ops, label)
            if self.pos >= self.end:
                raise self.expected("'}'")
            ops.append(self.operation())

    def _result_names(self) -> list[tuple[str, int]]:
        def group() -> tuple[str, int]:
            name, start = self.new_name()
            size = self.integer() if self.accept(":") else 1
            if size < 1:
                raise Malformed(f"%{name} must name at least one result", start)
            return name, size

        if not self.at("%"):
            return []
        names = self.separated(group)
        self.expect("=")
        return names

    def _custom_name(self) -> str:
        start = self.pos
        word = self.word("an op")
        if "." not in word and self.default_dialect:
            own = f"{self.default_dialect}.{word}"
            if dialects.form(own) or not dialects.form(current_name(word)):
                return own
        if "." not in (name := current_name(word)):
            raise Malformed(f"expected an op, found '{word[:40]}'", start)
        return name

    def _generic(self, draft: Draft) -> None:
        if not draft.name:
            raise Malformed("an op's name cannot be empty", draft.start)
        uses = self.listed("(", self.use)
        if self.at("["):
            self.listed("[", lambda: self.successor(draft))
        if self.accept("<"):
            properties = self.attribute()
            draft.attributes = dict(properties) if type(properties) is dict else {"properties": properties}
            self.expect(">")
        if self.accept("("):
            draft.regions.append(self.region(draft))
            while self.accept(","):
                draft.regions.append(self.region(draft))
            self.expect(")")
        steps.dictionary(self, draft)
        self.expect(":")
        inputs, draft.result_types = self.function_signature()
        draft.add_typed(uses, inputs)

    def _finish(self, draft: Draft, names: list[tuple[str, int]]) -> Op:
        scope, start, types = self.scope, draft.start, draft.result_types
        if names and draft.result_count != len(types):
            raise draft.fault(f"has {counted(len(types), 'result')}, but the text names {draft.result_count}")
        operands = [
            scope.use(name, offset, type if isinstance(type, Type) else None)
            for (name, offset), type in zip(draft.uses, draft.operand_types)
        ]
        each = [f"{name}#{index}" if size > 1 else name for name, size in names for index in range(size)]
        if names:
            results = [scope.define(name, type, start) for name, type in zip(each, types)]
        else:
            results = [Value("", type, start) for type in types]
        self.guesses += zip(results, draft.guesses)
        self._jumps += draft.successors
        if draft.attributes:
            modernize(draft)
        successors = tuple(label for label, _ in draft.successors)
        attributes = self._shared(draft.attributes)
        op = Op(draft.name, operands, results, attributes, draft.regions or (), start, self.last, successors)
        if op.name in structure.TERMINATORS and not self.at(("}", "^")):
            raise draft.fault("must end its block") if self.pos < self.end else self.expected("'}'")
        structure.check(op)
        return op

    def _shared(self, attributes: dict[str, Attribute]) -> Mapping[str, Attribute]:
        # `repr` tells 1 from 1.0 and True, as equality does not.
        return self._mappings.setdefault(repr(sorted(attributes.items())) if attributes else "", attributes)

    def apply_guesses(self) -> None:
        for value, type in self.guesses:
            if value.type is UNDECLARED:
                value.type = type
