"""The passes of `lower`. Each one collects edits to the text of a program."""
