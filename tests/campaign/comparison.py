"""Ask every command about one program, pick inputs that test the answers, and compare with real runs."""

import re
from collections import Counter
from functools import lru_cache
from math import prod
from time import process_time
from types import SimpleNamespace

import shapecheck
from tests.campaign.trials import CHECK, CONTRACT, RETURNS, TOO_LARGE, UNDEFINED
from tests.dedupe.programs import broadcast, broadcastable
from tests.running import run

SLOW_SECONDS = 5
_CANDIDATES = 40
_FUNCTIONS = {
    "prod": prod,
    "broadcast": broadcast,
    "broadcastable": broadcastable,
    "concat": lambda *shapes: [extent for shape in shapes for extent in shape],
    "take_back": lambda shape, count: shape[len(shape) - count :],
    "drop_back": lambda shape, count: shape[: len(shape) - count],
}


@lru_cache(maxsize=256)
def _compiled(expression):
    return compile(expression, "<printed>", "eval")


def evaluated(printed, names):
    """Python's own reading of an expression, or a list of them, that a command printed."""
    if isinstance(printed, list):
        return [evaluated(entry, names) for entry in printed]
    return eval(_compiled(printed), names) if isinstance(printed, str) else printed


def _symbols(shapes, values):
    """For each printed symbol: its argument, whether it is of the shape, and its place there."""
    for listing, is_shape in ((shapes, True), (values, False)):
        for argument, listed in listing.items():
            places = enumerate(listed) if isinstance(listed, list) else [(None, listed)]
            yield from (
                (s, argument, is_shape, at) for at, s in places if isinstance(s, str) and s.isidentifier()
            )


class Answers:
    """What shapecheck says of one program."""

    def __init__(self, program, random, inputs_each):
        self.program, self.counts, self.faults = program, Counter(programs=1), []
        (self.verified,) = self._ask(shapecheck.verify).results
        (self.required,) = self._ask(shapecheck.requires).results
        (self.shapes,) = self._ask(shapecheck.shapes).results
        self.deduped = self._ask(shapecheck.dedupe) if program.has_checks else None
        self._symbols = list(_symbols(self.required.inputs, self.required.values))
        self.assumed, self.narrowed = self._verified_within_condition(random)
        self.examples = [(kind, program.completed(example)) for kind, example in self._examples()]
        self.inputs = []
        for _, given in self.examples:
            self.inputs += [given] * (program.can_run(given) and given not in self.inputs)
        self.inputs += [given for given in self._drawn(random, inputs_each) if given not in self.inputs]

    def _ask(self, command, **options):
        start = process_time()
        answer = command(self.program.source, **options)
        if process_time() - start > SLOW_SECONDS:
            self.faults.append(
                f"slow: {command.__name__} takes {process_time() - start:.0f} s {options or ''}"
            )
        return answer

    def _verified_within_condition(self, random):
        """Assume the program's own condition, or all but one part of it, so that it is barely safe or unsafe."""
        parts = [part.text for part in self.required.parts]
        if len(parts) > 1 and random.random() < 0.4:
            parts.pop(random.randrange(len(parts)))
        condition = " and ".join(f"({part})" for part in parts)
        if self.verified.verdict == "proved" or not parts or condition == "(False)" or " for " in condition:
            return None, None
        spelled = {
            symbol: argument + ".shape" * is_shape + ("" if at is None else f"[{at}]")
            for symbol, argument, is_shape, at in reversed(self._symbols)
        }
        assumption = re.sub(r"\w+", lambda word: spelled.get(word[0], word[0]), condition)
        try:
            return condition, self._ask(shapecheck.verify, assume=assumption).results[0]
        except shapecheck.InputError as problem:
            if "no input" not in str(problem):
                raise
            return None, None

    def _examples(self):
        for result in filter(None, (self.verified, self.narrowed)):
            yield from (
                ("counterexample", f.counterexample) for f in result.findings if f.verdict == "refuted"
            )
        for check in self.deduped.kept if self.deduped else ():
            if check.counterexample and check.entry == self.program.name:
                yield "kept check's input", check.counterexample

    def _names(self, given):
        tensors = {name: SimpleNamespace(shape=shape) for name, shape in given.shapes.items()}
        return _FUNCTIONS | tensors | dict(reversed(list(self._bindings(given))))

    def _bindings(self, given):
        for symbol, argument, is_shape, at in self._symbols:
            value = (given.shapes if is_shape else given.values)[argument]
            yield symbol, value if at is None else value[at]

    def _accepts(self, given):
        """A symbol that `requires` lists for two axes says that they are equal."""
        names = self._names(given)
        are_tied = all(names[symbol] == value for symbol, value in self._bindings(given))
        return are_tied and evaluated(self.required.requires, names)

    def _drawn(self, random, count):
        """Up to half of them are inputs that `requires` accepts, however rare those are."""
        accepted, rejected = [], []
        for _ in range(_CANDIDATES):
            given = self.program.draw_input(random)
            group = accepted if self._accepts(given) else rejected
            group += [given] * (given not in group)
            if min(len(accepted), len(rejected)) >= count // 2 or len(accepted) >= 2 * count:
                break
        accepted = accepted[: max(count // 2, count - len(rejected))]
        return accepted + rejected[: count - len(accepted)]

    def compare(self, outcomes):
        """The outcomes are those of `inputs`."""
        counts = self.counts
        counts[f"verify: {self.verified.verdict}"] += 1
        counts[f"requires: {'exact' if self.required.exact else 'not exact'}"] += 1
        if self.narrowed:
            counts[f"verify within requires: {self.narrowed.verdict}"] += 1
        if self.deduped:
            counts.update(
                {
                    "dedupe: checks removed": len(self.deduped.removed),
                    "dedupe: checks kept": len(self.deduped.kept),
                }
            )
        for kind, given in self.examples:
            outcome = outcomes[self.inputs.index(given)] if given in self.inputs else None
            self._compare_example(kind, given, outcome)
        # These may lie outside the domain of the other commands.
        of_dedupe = [given for kind, given in self.examples if kind != "counterexample"]
        for given, outcome in zip(self.inputs, outcomes, strict=True):
            counts[f"runs: {outcome.kind}"] += 1
            if outcome.kind in (CHECK, CONTRACT) and outcome.detail <= {c.line for c in self.deduped.removed}:
                self.faults.append(f"a removed check fires, on {given}: {outcome}")
            if outcome.kind != TOO_LARGE and given not in of_dedupe:
                self.faults += [
                    f"{fault}, on {given}: {outcome}" for fault in self._disagreements(given, outcome)
                ]

    def _compare_example(self, kind, given, outcome):
        if outcome is None or outcome.kind == TOO_LARGE:
            self.counts[f"{kind}: too large to run"] += 1
        elif outcome.kind == UNDEFINED:
            self.counts[f"{kind}: breaks a precondition that the judge does not check"] += 1
        elif outcome.fails or (outcome.kind == CONTRACT and kind != "counterexample"):
            self.counts[f"{kind}: fails in the judge"] += 1
        else:
            self.faults.append(f"false {kind}: {given}: {outcome}")

    def _disagreements(self, given, outcome):
        names = self._names(given)

        def overflows():
            found = run(self.program.source, given.shapes, given.values).overflows
            self.counts["runs that differ by a stated overflow"] += found
            return found

        def is_limit(result):
            return result.limits and outcome.kind != CHECK and overflows()

        for result, condition in ((self.verified, True), (self.narrowed, self.assumed)):
            if result and result.verdict == "proved" and evaluated(condition, names):
                self.counts["runs of proved programs"] += outcome.kind != CONTRACT
                if outcome.fails and not is_limit(result):
                    yield f"wrong proof: assuming {condition}"
        if not self._accepts(given):
            if outcome.kind == RETURNS and not overflows():
                yield f"requires rejects an input that runs: {self.required.requires}"
        elif outcome.kind != RETURNS and self.required.exact and not is_limit(self.required):
            yield f"requires accepts an input that fails: {self.required.requires}"
        if (
            outcome.kind == RETURNS
            and (wrong := list(self._wrong_shapes(names, outcome)))
            and not overflows()
        ):
            yield f"wrong shapes: {wrong}"

    def _wrong_shapes(self, names, outcome):
        if self.shapes.outputs is None:
            if self.shapes.failure:
                yield self.shapes.failure
            return
        pairs = list(zip(self.shapes.outputs, outcome.detail, strict=True))
        for value in self.shapes.values:
            if (
                value.function == self.program.name
                and value.name in outcome.contents
                and value.contents is not None
            ):
                contents = value.contents
                is_scalar = value.shape == [] and not isinstance(contents, list)
                pairs.append(([contents] if is_scalar else contents, outcome.contents[value.name]))
        for printed, real in pairs:
            try:
                if list(evaluated(printed, names)) != real:
                    yield printed
                self.counts["shapes: compared"] += 1
            except NameError:
                self.counts["shapes: not a formula in the inputs"] += 1
