# Lesson 11. Shape assertions in pytest
#
# A convolution with "same" padding should keep an image's size. Question: the first test below passes,
# so is `same_padding` right?

from shapecheck import dims
from shapecheck.testing import assert_equal


def output_size(size, kernel, before, after):
    return size + before + after - kernel + 1


def same_padding(kernel):
    return kernel // 2, kernel // 2


def test_the_usual_kernels():
    for kernel in (1, 3, 5, 7):
        assert output_size(224, kernel, *same_padding(kernel)) == 224


def test_every_kernel():
    size, kernel = dims("size kernel")
    assert_equal(output_size(size, kernel, *same_padding(kernel)), size, assume=kernel >= 1)


# The second test runs the same code on symbols, so it covers every size and every kernel.
#
#     $ pytest -q --tb=short 11_pytest.py
#     .F                                                                       [100%]
#     =================================== FAILURES ===================================
#     ______________________________ test_every_kernel _______________________________
#     11_pytest.py:25: in test_every_kernel
#         assert_equal(output_size(size, kernel, *same_padding(kernel)), size, assume=kernel >= 1)
#     E   AssertionError: refuted: size + kernel // 2 + kernel // 2 - kernel + 1 == size is false: the left side is 2 and the right side is 1
#     E     input: size = 1, kernel = 2
#     E   domain: integers from 0
#     ...
#     1 failed, 1 passed in ...
#
# A test checks the cases that you thought of, and nobody thinks of even kernels.
#
# Exercise: fix `same_padding`. The two sides need not be equal.
