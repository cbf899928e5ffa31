// A guard for a kernel that takes its length as an i32.
func.func @launch(%x: tensor<?xf32>) {
  %c0 = arith.constant 0 : index
  %length = tensor.dim %x, %c0 : tensor<?xf32>
  %narrow = arith.index_cast %length : index to i32
  %wide = arith.index_cast %narrow : i32 to index
  %fits = arith.cmpi eq, %length, %wide : index
  cf.assert %fits, "too long for this kernel"
  return
}
