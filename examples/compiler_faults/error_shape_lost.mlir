// Where %a and %b do not broadcast, %both is an error, and an error broadcasts with nothing.
func.func @can_add(%a: !shape.shape, %b: !shape.shape) -> i1 {
  %both = shape.broadcast %a, %b : !shape.shape, !shape.shape -> !shape.shape
  %answer = shape.is_broadcastable %both, %both : !shape.shape, !shape.shape
  return %answer : i1
}
