"""Ops and control flow that are not followed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from shapecheck.interpreter.values import Tensor
from shapecheck.program import Block, Op, Region

if TYPE_CHECKING:
    from shapecheck.interpreter.machine import Machine


def run_opaque(machine: Machine, op: Op, operands: Sequence[Tensor], reason: str = "") -> list[Tensor]:
    """Give any values of the declared types. The op's own requirements are not known, which is a gap."""
    if op.name not in machine.mode.trusted:
        machine.gap(op, reason or f"{op.name} has no encoding")
    for region in op.regions:
        for block in region.blocks:
            _run_any_time(machine, op, block)
    return [machine.unknowns.value(op, result.type, "opaque") for result in op.results]


def run_unstructured(machine: Machine, region: Region) -> None:
    """Visit the blocks after a region's first, without knowing when they run."""
    branch = region.blocks[0].ops[-1]
    machine.gap(branch, f"{branch.name} is an unstructured branch, which is not followed")
    for block in region.blocks[1:]:
        _run_any_time(machine, branch, block)


def _run_any_time(machine: Machine, op: Op, block: Block) -> None:
    def run() -> None:
        for argument in block.arguments:
            machine.frame.values[argument] = machine.unknowns.value(op, argument.type, "opaque")
        machine.run_block(block)

    machine.guarded(op, machine.unknowns.truth(op, "opaque"), run, iterates=True)
