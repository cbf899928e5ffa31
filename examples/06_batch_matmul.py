# Lesson 6. Batch matmul at any rank
#
# A matrix product multiplies the last two axes, and broadcasts all the others. Tests try ranks 2, 3 and
# perhaps 4. Question: can we check a shape rule for every rank at once?

from shapecheck import any_shape, broadcast, broadcastable, matmul, prove

a, b = any_shape("a"), any_shape("b")
valid = [a.rank >= 2, b.rank >= 2, a[-1] == b[-2], broadcastable(a[:-2], b[:-2])]


def careful(a, b):
    return broadcast(a[:-2], b[:-2]) + (a[-2], b[-1])


def hasty(a, b):
    return a[:-1] + b[-1:]


for rule in (careful, hasty):
    print(f"{rule.__name__} gives {rule((8, 2, 3), (8, 3, 5))} on one example")
    proof = prove(rule(a, b) == matmul(a, b), assume=valid)
    print(f"  for all shapes: {proof.verdict}", proof.counterexample or "")

# The same two functions run on tuples, and on symbols that stand for every shape.
#
#     $ python 06_batch_matmul.py
#     careful gives (8, 2, 5) on one example
#       for all shapes: proved
#     hasty gives (8, 2, 5) on one example
#       for all shapes: refuted a = [1, 1], b = [1, 1, 1]
#
# The hasty rule takes the batch from a alone, so it is wrong as soon as b brings an axis of its own.
#
# Exercise: a linear layer's weight is a plain matrix. Prove that the hasty rule is right in that case.
