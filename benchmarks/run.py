"""Run every benchmark, and print the tables of docs/performance.md."""

import claims
import commands
import dedupe
import onnx_models
import scaling
import stablehlo
from timing import print_rows

if __name__ == "__main__":
    print_rows(row for module in (claims, stablehlo, dedupe, onnx_models) for row in module.rows())
    print()
    print_rows(scaling.rows())
    print()
    commands.print_table()
