"""A unified diff in linear time, for a text whose surviving lines keep their order."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from difflib import Match, SequenceMatcher
from io import StringIO


class _AnchoredMatcher(SequenceMatcher[str]):
    """Pairs the lines that occur once a side, and leaves the gaps to `difflib`, which is quadratic."""

    def __init__(self, before: list[str], after: list[str]) -> None:
        super().__init__()
        self._before, self._after = before, after

    def get_matching_blocks(self) -> list[Match]:
        before, after = self._before, self._after
        blocks: list[Match] = []
        old = new = 0
        for old_end, new_end in [*self._anchors(), (len(before), len(after))]:
            found = [Match(0, 0, old_end - old)]
            if before[old:old_end] != after[new:new_end]:
                found = SequenceMatcher(None, before[old:old_end], after[new:new_end]).get_matching_blocks()
            for a, b, size in (*found, (old_end - old, new_end - new, int(old_end < len(before)))):
                last = blocks[-1] if blocks else None
                if last and (last.a + last.size, last.b + last.size) == (old + a, new + b):
                    blocks[-1] = last._replace(size=last.size + size)
                elif size:
                    blocks.append(Match(old + a, new + b, size))
            old, new = old_end + 1, new_end + 1
        return [*blocks, Match(len(before), len(after), 0)]

    def _anchors(self) -> Iterator[tuple[int, int]]:
        old_counts, new_counts = Counter(self._before), Counter(self._after)
        places = {line: place for place, line in enumerate(self._after) if new_counts[line] == 1}
        last = -1
        for old, line in enumerate(self._before):
            if old_counts[line] == 1 and places.get(line, -1) > last:
                last = places[line]
                yield old, last


def unified_diff(original: str, text: str, name: str) -> str:
    if original == text:
        return ""
    # Only a line feed ends a line, unlike in `splitlines`.
    before, after = (StringIO(side, newline="\n").readlines() for side in (original, text))
    lines = [f"--- {name}\n", f"+++ {name}\n"]
    for hunk in _AnchoredMatcher(before, after).get_grouped_opcodes():
        (_, old, _, new, _), (_, _, old_end, _, new_end) = hunk[0], hunk[-1]
        lines.append(f"@@ -{old + 1},{old_end - old} +{new + 1},{new_end - new} @@\n")
        for change, old, old_end, new, new_end in hunk:
            lines += [(" " if change == "equal" else "-") + line for line in before[old:old_end]]
            lines += ["+" + line for line in after[new:new_end] if change != "equal"]
    return "".join(line if line[-1] == "\n" else f"{line}\n\\ No newline at end of file\n" for line in lines)
