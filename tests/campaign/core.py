"""The core dialects, judged by compiling them with MLIR and running the code."""

from tests.campaign.core_programs import Generator
from tests.campaign.core_writing import BITS, LARGEST, MATRIX, ROW, SHAPE
from tests.campaign.trials import CHECK, ERROR, RETURNS, TOO_LARGE, UNDEFINED, Input, Outcome
from tests.oracle import HIGHEST_RANK, Call, results_or_messages


class Program:
    has_checks = True

    def __init__(self, seed, random):
        self.name = f"f{seed}"
        written = Generator(self.name, random)
        self.source = self.text = "\n".join(written.lines) + "\n"
        self.judged = "\n".join(written.judged) + "\n"
        self.arguments = [(name[1:], type) for name, type in written.arguments]
        self.results = [(name[1:], type) for name, type in written.results]

    def draw_input(self, random):
        given, common = Input({}, {}), random.randint(0, 6)
        for name, type in self.arguments:
            if type in BITS:
                edge = 2 ** (BITS[type] - 1)
                small = [0, 1, 1, 2, common, common, -1, random.randint(-5, 12), random.randint(0, 12)]
                given.values[name] = random.choice([*small, random.choice([edge - 1, -edge])])
                continue
            rank = {MATRIX: 2, ROW: 1}.get(type, random.randint(0, 3))
            sizes = [random.choice([1, 2, common, common, random.randint(0, 13)]) for _ in range(rank)]
            given.shapes[name] = [rank] if type == SHAPE else sizes
            if type == SHAPE:
                given.values[name] = sizes
        return given

    def can_run(self, given):
        return all(len(s) <= HIGHEST_RANK and max(s, default=0) <= LARGEST for s in given.shapes.values())

    def completed(self, example):
        """An example leaves out the contents that do not matter."""
        ones = {name: [1] * example.shapes[name][0] for name, type in self.arguments if type == SHAPE}
        return Input(example.shapes, ones | example.values)

    def call(self, given):
        arguments = [(type, (given.shapes | given.values)[name]) for name, type in self.arguments]
        return Call(self.name, arguments, [type for _, type in self.results])

    def outcome(self, printed):
        if isinstance(printed, str):
            if printed.startswith(CHECK):
                return Outcome(CHECK, set(map(int, printed.split()[1:])))
            return Outcome(printed if printed in (UNDEFINED, TOO_LARGE) else ERROR, printed)
        shapes, contents = [], {}
        for (name, type), value in zip(self.results, printed):
            shapes.append([len(value)] if type == SHAPE else value if type in (ROW, MATRIX) else [])
            if type not in (ROW, MATRIX):
                contents[name] = value if type == SHAPE else [value]
        return Outcome(RETURNS, shapes, contents)


def judge(trials):
    calls = [program.call(given) for program, inputs in trials for given in inputs]
    text = "".join(program.judged for program, _ in trials)
    printed = iter(results_or_messages(text, calls, runtime_checks=True))
    return [[program.outcome(next(printed)) for _ in inputs] for program, inputs in trials]
