"""What is known of each value of a program, where it is computed. `shapes` and `refine` build on this."""
