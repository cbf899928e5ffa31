"""Damage programs at random, and see that every command still gives a result or one clear message."""

import random
import re
from functools import partial

import shapecheck

_TOKEN = re.compile(r'%[\w#]+|"[^"\n]*"|-?\d+|[A-Za-z_][\w.]*|\s+|.')
_NUMBERS = ["0", "1", "2", "3", "-1", "-2", "7", "64", "2147483648", "9223372036854775807"]
_ELEMENTS = ["f32", "i1", "i8", "i32", "ui32", "index", "complex<f32>"]
COMMANDS = [
    shapecheck.verify,
    partial(shapecheck.verify, assume_checks=True),
    shapecheck.shapes,
    shapecheck.requires,
    shapecheck.refine,
    shapecheck.dedupe,
    partial(shapecheck.lower, to="assert"),
    shapecheck.smt,
]


def mutated(text, draw):
    """Most changes keep the syntax and the types consistent, so that they get past the reader."""
    kind = draw.random()
    types = re.findall(r"tensor<[?*\dx]*\w+>|\bindex\b|\bi32\b|!shape\.\w+", text)
    if kind < 0.35 and types:
        dims = "".join(draw.choice(["?x", "?x", "0x", "1x", "2x", "3x"]) for _ in range(draw.randint(0, 3)))
        new = [
            f"tensor<{draw.choice([dims, dims, '*x'])}{draw.choice(_ELEMENTS)}>",
            *types[:3],
            "!shape.shape",
        ]
        return text.replace(draw.choice(types), draw.choice([new[0], new[0], *new]))
    tokens = _TOKEN.findall(text)

    def swap(pattern, choices=None):
        places = [i for i, token in enumerate(tokens) if re.fullmatch(pattern, token)]
        if places:
            tokens[draw.choice(places)] = draw.choice(choices or [tokens[place] for place in places])

    if kind < 0.7:
        swap(r"-?\d+", _NUMBERS)
    elif kind < 0.8:
        swap(r"%.*")
    elif kind < 0.9:
        swap(r'"?[a-z]+\.[a-z_]+"?')
    else:
        start = draw.randrange(len(tokens))
        del tokens[start : start + draw.randint(1, 4)]
    return "".join(tokens)


def attempt(samples, seed):
    """Whether the damaged program was read. Anything but an InputError escapes."""
    draw = random.Random(seed)
    original = text = draw.choice(samples)
    for _ in range(draw.randint(1, 2)):
        text = mutated(text, draw)
    try:
        for command in [shapecheck.verify, draw.choice([*COMMANDS, partial(shapecheck.equiv, original)])]:
            command(text)
    except shapecheck.InputError:
        return False
    except Exception as problem:
        problem.add_note(text)
        raise
    return True
