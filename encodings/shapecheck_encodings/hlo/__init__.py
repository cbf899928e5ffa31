"""StableHLO and MHLO, written once: https://openxla.org/stablehlo/spec

A mismatch of shapes at run time is undefined behaviour, not an abort, so each constraint is a precondition.
"""

from shapecheck_encodings.hlo import (  # noqa: F401 - importing a module registers its ops
    broadcasts,
    communication,
    control,
    creation,
    custom_calls,
    elementwise,
    gathers,
    layout,
    numerics,
    products,
    reductions,
    reshapable,
    slices,
    windows,
)
