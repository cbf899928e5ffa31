"""Ask `requires`, and evaluate its answer as Python."""

import math

import shapecheck


def only(source, **options):
    (result,) = shapecheck.requires(source, **options).results
    return result


def accepts(result, **sizes):
    return bool(eval(result.requires, {"prod": math.prod}, sizes))
