"""The parts of `dedupe`.

`outline` finds the checks and what they depend on. `walk` interprets just that, and hands each visit of a
check to `judge`, which asks `knowledge` whether it is implied. `survey` walks from every place that a
function can be entered. `examples` finds inputs for the kept checks, and `rewrite` edits the text.
"""
