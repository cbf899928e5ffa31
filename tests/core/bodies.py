"""Short ways to write a function and ask for its verdict."""

import shapecheck

_CONSTANTS = "".join(f"  %c{n} = arith.constant {n} : index\n" for n in (0, 1, 2, 3, 4, 8))
_TYPES = {"$S": "!shape.shape", "$Z": "!shape.size", "$E": "tensor<?xindex>", "$U": "tensor<*xf32>"}
_TYPES |= {"$V": "tensor<?xf32>", "$M": "tensor<?x?xf32>"}


def program(arguments, body, result=None, others=""):
    """`$S $Z $E $U $V $M` are a shape, size, extent tensor, unranked tensor, vector and matrix.

    `%c0` and a few more index constants exist. With `result`, the function returns `%r` of that type.
    """
    end = f"return %r : {result}" if result else "return"
    text = f"func.func @f({arguments}) -> ({result or ''}) {{\n{_CONSTANTS}{body}\n  {end}\n}}\n{others}"
    for short, long in _TYPES.items():
        text = text.replace(short, long)
    return text


def verified(arguments, body, result=None, others="", **options):
    return shapecheck.verify(program(arguments, body, result, others), **options)


def failing_input(verification):
    assert verification.verdict == "refuted", verification
    return verification.counterexample.shapes | verification.counterexample.values


def reason(verification):
    assert verification.verdict == "unknown", verification
    return " ".join(finding.message for finding in verification.findings)


def is_proved(verification):
    assert verification.verdict == "proved" and not verification.limits, verification
    return True
