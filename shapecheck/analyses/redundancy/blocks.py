"""Regions with unstructured branches: which block dominates which, and what an edge passes on."""

from __future__ import annotations

from typing import NamedTuple

from shapecheck.program import Block, Op, Region, Value

_BRANCHES = frozenset({"cf.br", "cf.cond_br", "cf.switch"})
_EXITS = frozenset({"func.return", "scf.yield"})


class Edge(NamedTuple):
    branch: Op
    condition: Value | None
    is_taken_if: bool
    arguments: list[Value]


class FlowGraph:
    """The blocks that can be reached, in a region for which `is_known` holds."""

    def __init__(self, region: Region) -> None:
        by_label = {block.label: block for block in region.blocks}
        successors = {block: [by_label[to] for to in block.ops[-1].successors] for block in region.blocks}
        self.entry = region.blocks[0]
        order = _postorder(self.entry, successors)
        self._predecessors: dict[Block, list[Block]] = {block: [] for block in order}
        for block in order:
            for successor in successors[block]:
                self._predecessors[successor].append(block)
        self._dominator = _immediate_dominators(order, self._predecessors)
        self.dominated: dict[Block, list[Block]] = {block: [] for block in order}
        """Each block's children in the dominator tree."""
        for block in reversed(order[:-1]):
            self.dominated[self._dominator[block]].append(block)

    @staticmethod
    def is_known(region: Region) -> bool:
        """Whether the region has several blocks, and no op in it can jump in a way that we do not see."""
        if len(region.blocks) < 2 or not all(block.ops for block in region.blocks):
            return False
        return all(block.ops[-1].name in _BRANCHES | _EXITS for block in region.blocks)

    def dominates(self, upper: Block, lower: Block) -> bool:
        while lower is not upper and lower is not self.entry:
            lower = self._dominator.get(lower, self.entry)
        return lower is upper

    def only_edge(self, block: Block) -> Edge | None:
        """The one way into a block, if there is just one and it is no `cf.switch`."""
        if len(self._predecessors[block]) != 1:
            return None
        branch, count = self._predecessors[block][0].ops[-1], len(block.arguments)
        operands = list(branch.operands)
        if branch.name == "cf.br":
            edge = Edge(branch, None, True, operands)
        elif branch.name == "cf.cond_br" and operands and operands[0].type.is_bool:
            is_first = branch.successors[0] == block.label
            passed = operands[1 : 1 + count] if is_first else operands[max(len(operands) - count, 1) :]
            edge = Edge(branch, operands[0], is_first, passed)
        else:
            return None
        return edge if [v.type for v in edge.arguments] == [v.type for v in block.arguments] else None


def _postorder(entry: Block, successors: dict[Block, list[Block]]) -> list[Block]:
    order, seen, path = [], {entry}, [(entry, iter(successors[entry]))]
    while path:
        following = next((block for block in path[-1][1] if block not in seen), None)
        if following is None:
            order.append(path.pop()[0])
        else:
            seen.add(following)
            path.append((following, iter(successors[following])))
    return order


def _immediate_dominators(
    postorder: list[Block], predecessors: dict[Block, list[Block]]
) -> dict[Block, Block]:
    """Cooper, Harvey and Kennedy's iteration."""
    number = {block: position for position, block in enumerate(postorder)}
    dominator, is_changing = {postorder[-1]: postorder[-1]}, True
    while is_changing:
        is_changing = False
        for block in reversed(postorder[:-1]):
            common, *others = [earlier for earlier in predecessors[block] if earlier in dominator]
            for other in others:
                while other is not common:
                    if number[other] < number[common]:
                        other = dominator[other]
                    else:
                        common = dominator[common]
            is_changing |= dominator.get(block) is not common
            dominator[block] = common
    return dominator
