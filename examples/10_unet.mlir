// Lesson 10. Why a U-Net needs multiples of 8
//
// A U-Net halves an image three times and doubles it three times. On the way up, it joins each level
// with the one from the way down. Here is its skeleton, for one spatial axis: only the shapes are real.
// Question: it works on 256 and on 200. Why does it crash on 100?

!map = tensor<?x16xf32>

func.func @unet(%image: !map) -> !map {
  %half = call @down(%image) : (!map) -> !map
  %quarter = call @down(%half) : (!map) -> !map
  %eighth = call @down(%quarter) : (!map) -> !map
  %up1 = call @up(%eighth) : (!map) -> !map
  %skip1 = stablehlo.add %up1, %quarter : !map
  %up2 = call @up(%skip1) : (!map) -> !map
  %skip2 = stablehlo.add %up2, %half : !map
  %up3 = call @up(%skip2) : (!map) -> !map
  %skip3 = stablehlo.add %up3, %image : !map
  return %skip3 : !map
}
func.func private @down(%x: !map) -> !map {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %n = tensor.dim %x, %c0 : !map
  %pairs = arith.divui %n, %c2 : index
  %y = tensor.extract_slice %x[0, 0] [%pairs, 16] [2, 1] : !map to !map
  return %y : !map
}
func.func private @up(%x: !map) -> !map {
  %y = tensor.concat dim(0) %x, %x : (!map, !map) -> !map
  return %y : !map
}

//     $ shapecheck verify 10_unet.mlir --input 'image: 100, 16'
//     10_unet.mlir:14:3: error: shapes [24, 16] and [25, 16] must be equal: axis 0 is 24 against 25
//        14 |   %skip1 = stablehlo.add %up1, %quarter : !map
//           |   ^
//       input: image: [100, 16]
//
//     refuted: @unet in 10_unet.mlir can fail
//     domain: extents from 0 to 2^31 - 1, any rank, integers over their whole type
//
// 100 goes down as 50, 25 and 12, and 12 comes back as 24. Halving rounds down, and doubling cannot know
// what was lost. So which sizes do work? Do not search for them, ask:
//
//     $ shapecheck requires 10_unet.mlir --input 'image: h, 16'
//     @unet in 10_unet.mlir requires
//
//       h % 8 == 0
//
//       where: image has shape [h, 16]
//
//     h % 8 == 0
//       for stablehlo.add on line 18
//         with h = 1: shapes [0, 16] and [1, 16] must be equal: axis 0 is 0 against 1
//
//     exact: these inputs run, and every other one fails
//     domain: extents from 0 to 2^31 - 1, any rank, integers over their whole type
//
// Each level needs one more factor of 2. The same command works on a real U-Net exported to ONNX.
//
// Exercise: the usual cure is to pad the image first. Find a formula for the padding, and prove that it
// gives a multiple of 8 and never adds more than 7 rows.
