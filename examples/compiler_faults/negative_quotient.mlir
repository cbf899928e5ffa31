// shape.div rounds down, so this is -1.
func.func @tile_of_offset() -> index {
  %offset = arith.constant -3 : index
  %tile = arith.constant 8 : index
  %number = shape.div %offset, %tile : index, index -> index
  return %number : index
}
