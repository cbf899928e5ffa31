"""Writing MLIR text: edits that leave the rest of a file as it was."""
