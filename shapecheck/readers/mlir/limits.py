"""The largest input that is read. Each limit is far above what real programs need."""

NESTING = 100
"""Regions, types, attributes and affine expressions inside one another, counted together."""
RANK = 1_000
INTEGER_DIGITS = 1_300
INTEGER_BITS = 4_096
RESULTS = 100_000
"""Of one op."""
EXPANSION = 1_000_000
"""The characters that the aliases in one alias, type or op may stand for."""
LIST_LENGTH = 100_000
"""A dense attribute with more elements is data, and is not turned into a tuple."""
