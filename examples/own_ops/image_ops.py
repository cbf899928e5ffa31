from shapecheck.interpreter import Context, Tensor, encoding
from shapecheck.terms import eq


@encoding("image.patches", "ranked -> ranked")
def patches(op: Context, image: Tensor) -> Tensor:
    """Cuts an image into square patches, one to a row."""
    size = op.integer("size")
    op.expect(size > 0 and len(image.dims) == 2, "needs a matrix and a positive size")
    for side in image.dims:
        op.require(eq(side % size, 0), "a side of {} is no multiple of {}", side, size)
    height, width = image.dims
    return Tensor(((height // size) * (width // size), size * size))
