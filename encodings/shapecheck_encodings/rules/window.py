"""Windows that slide over a tensor: convolutions and pooling."""

from __future__ import annotations

from shapecheck.requirements import Require
from shapecheck.terms import Int, eq, floor_div, floor_mod, gt, ite, maximum


def dilated(size: Int, dilation: Int) -> Int:
    """The extent once neighbouring elements are `dilation` apart, which is positive."""
    return size if dilation == 1 else maximum((size - 1) * dilation + 1, 0)


def window_count(padded: Int, window: Int, stride: Int) -> Int:
    """How many windows fit along an axis: none where the window is too large or the axis is empty."""
    count = maximum(floor_div(padded - window, stride) + 1, 0)
    return count if gt(window, 0) is True else ite(gt(padded, 0), count, 0)


def feature_groups(
    require: Require, inputs: Int, kernel_inputs: Int, kernel_outputs: Int, groups: Int
) -> None:
    """Each group of input features feeds its own share of the kernel's output features."""
    require(gt(groups, 0), "the number of feature groups is {}, but must be positive", groups)
    complaint = "the input has {} features, but the kernel takes {}"
    complaint += "" if groups == 1 else " in each of {} groups"
    require(eq(inputs, kernel_inputs * groups), complaint, inputs, kernel_inputs, groups)
    splits_evenly(require, kernel_outputs, groups, "the kernel's output features")


def splits_evenly(require: Require, size: Int, groups: Int, what: str) -> Int:
    """The size of one of so many equal parts, of which there is at least one."""
    complaint = "cannot split {} ({}) into {} equal parts"
    require(eq(floor_mod(size, groups), 0), complaint, what, size, groups)
    return floor_div(size, groups)
