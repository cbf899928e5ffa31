from tests.support import ROOT

BIAS_ADD = ROOT / "examples" / "bias_add.mlir"
TILES = ROOT / "examples" / "tiles.mlir"
UNET = ROOT / "examples" / "10_unet.mlir"

NO_ENCODING = """func.func @f(%x: tensor<?xf32>) {
  "mystery.op"(%x) : (tensor<?xf32>) -> ()
  return
}"""

ASSERTS_EVEN = """func.func @f(%x: tensor<?xf32>) {
  %n = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?xf32>) -> tensor<i32>
  %two = stablehlo.constant dense<2> : tensor<i32>
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %rest = stablehlo.remainder %n, %two : tensor<i32>
  %even = stablehlo.compare EQ, %rest, %zero : (tensor<i32>, tensor<i32>) -> tensor<i1>
  stablehlo.custom_call @shape_assertion(%even) {error_message = "odd", has_side_effect = true} : (tensor<i1>) -> ()
  return
}"""

READS_AT = """func.func @f(%x: tensor<?xf32>, %i: index) -> f32 {
  %v = tensor.extract %x[%i] : tensor<?xf32>
  return %v : f32
}"""

ANY_RANK = """func.func @f(%a: tensor<*xf32>, %b: tensor<*xf32>) {
  %sa = shape.shape_of %a : tensor<*xf32> -> tensor<?xindex>
  %sb = shape.shape_of %b : tensor<*xf32> -> tensor<?xindex>
  %ok = shape.cstr_broadcastable %sa, %sb : tensor<?xindex>, tensor<?xindex>
  return
}"""

ON_SHAPES = """func.func @f(%a: tensor<?xindex>, %b: !shape.shape) {
  %ok = shape.cstr_broadcastable %a, %b : tensor<?xindex>, !shape.shape
  return
}"""

WHOLE_TILES = """func.func @f(%x: tensor<?xf32>) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %n = tensor.dim %x, %c0 : tensor<?xf32>
  scf.for %i = %c0 to %n step %c8 {
    %tile = tensor.extract_slice %x[%i] [8] [1] : tensor<?xf32> to tensor<8xf32>
  }
  return
}"""

DECLARES = """func.func @f(
    %x: tensor<?x4xf32> {rt.symbolic_shape = dense<[-2, 4]> : tensor<2xi64>},
    %y: tensor<?xf32> {rt.symbolic_shape = dense<[-2]> : tensor<1xi64>},
    %z: tensor<?xf32, #stablehlo.bounds<16>>) {
  return
}"""

SQUARES = """func.func @f(%x: tensor<?xf32>) {
  %n = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?xf32>) -> tensor<i32>
  %square = stablehlo.multiply %n, %n : tensor<i32>
  %shape = stablehlo.reshape %square : (tensor<i32>) -> tensor<1xi32>
  %y = stablehlo.dynamic_iota %shape, dim = 0 : (tensor<1xi32>) -> tensor<?xf32>
  return
}"""


def onnx_add():
    from onnx import TensorProto, helper

    x, y, z = (
        helper.make_tensor_value_info(n, TensorProto.FLOAT, d)
        for n, d in [("x", ["batch", "k"]), ("y", ["batch", 4]), ("z", None)]
    )
    graph = helper.make_graph([helper.make_node("Add", ["x", "y"], ["z"])], "add", [x, y], [z])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)
