"""Results out. Each command's module renders its result with `as_text` and `as_json`."""
