// Every custom form of StableHLO and CHLO. With `mhlo.` for `stablehlo.`, the first function is MHLO too.
!m = tensor<4x6xf32>
!s = tensor<f32>
!i = tensor<i32>

func.func @shared(%m: !m, %s: !s, %i: !i, %v: tensor<2xi32>, %p: tensor<4x6xi1>) {
  %0 = stablehlo.constant dense<[[1, -2]]> : tensor<1x2xi64>
  %1 = stablehlo.add %m, %m : !m
  %2 = stablehlo.convert %m : (!m) -> tensor<4x6xi8>
  %3 = stablehlo.complex %m, %m : tensor<4x6xcomplex<f32>>
  %4 = stablehlo.select %p, %m, %1 : tensor<4x6xi1>, !m
  %5 = stablehlo.clamp %s, %m, %s : (!s, !m, !s) -> !m
  %6 = stablehlo.tuple %m, %i : tuple<!m, !i>
  %7 = stablehlo.get_tuple_element %6[1] : (tuple<!m, !i>) -> !i
  %8 = stablehlo.create_token : !stablehlo.token
  %9 = stablehlo.after_all %8, %8 : !stablehlo.token
  %10:2 = stablehlo.optimization_barrier %m, %i : !m, !i
  %11 = stablehlo.compare LT, %m, %10#0, FLOAT : (!m, !m) -> tensor<4x6xi1>
  %12 = stablehlo.dynamic_update_slice %m, %m, %i, %i : (!m, !m, !i, !i) -> !m
  %13 = stablehlo.dynamic_reshape %m, %v : (!m, tensor<2xi32>) -> tensor<?x?xf32>
  %14 = stablehlo.custom_call @"odd name"(%m) {has_side_effect = true} : (!m) -> !i
  %15 = stablehlo.reduce_precision %m, format = e5m2 : !m
  %16 = stablehlo.reduce(%m init: %s) applies stablehlo.maximum across dimensions = [1] : (!m, !s) -> tensor<4xf32>
  %17 = stablehlo.reduce(%1 init: %s) applies stablehlo.maximum across dimensions = [1] : (!m, !s) -> tensor<4xf32>
  %18:2 = stablehlo.reduce(%m init: %s), (%1 init: %s) across dimensions = [0, 1] : (!m, !m, !s, !s) -> (!s, !s)
    reducer(%a0: !s, %b0: !s) (%a1: !s, %b1: !s) {
      stablehlo.return %b0, %a1 : !s, !s
    }
  %19:2 = stablehlo.while(%x = %i, %y = %m) : !i, !m attributes {my.flag}
    cond {
      %go = stablehlo.compare NE, %x, %i : (!i, !i) -> tensor<i1>
      stablehlo.return %go : tensor<i1>
    } do {
      stablehlo.return %x, %y : !i, !m
    }
  %image = stablehlo.reshape %m : (!m) -> tensor<1x4x6xf32>
  %kernel = stablehlo.reshape %m : (!m) -> tensor<2x6x2xf32>
  %20 = stablehlo.convolution(%image, %kernel) dim_numbers = [b, 0, f]x[0, i, o]->[f, b, 0],
    window = {stride = [2], pad = [[1, 1]], lhs_dilate = [1], rhs_dilate = [1], reverse = [true]}
    {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
    : (tensor<1x4x6xf32>, tensor<2x6x2xf32>) -> tensor<2x1x3xf32>
  return
}

// -----

!m = tensor<4x6xf32>
!s = tensor<f32>
!i = tensor<i32>
!v = tensor<2xi32>

func.func @own(%m: !m, %s: !s, %i: !i, %v: !v, %q: tensor<4x4xf32>, %state: tensor<2xui64>) {
  %0 = stablehlo.iota dim = 1 : !m
  %1 = stablehlo.dynamic_iota %v, dim = 0 : (!v) -> tensor<?x?xf32>
  %2 = stablehlo.concatenate %m, %m, dim = 0 : (!m, !m) -> tensor<8x6xf32>
  %3 = stablehlo.set_dimension_size %m, %i, dim = 1 : (!m, !i) -> tensor<4x?xf32, #stablehlo.bounds<?, 6>>
  %4 = stablehlo.get_dimension_size %3, dim = 1
    : (tensor<4x?xf32, #stablehlo.type_extensions<bounds = [?, 6]>>) -> !i
  %5 = stablehlo.slice %m [1:3, 0:6:2] : (!m) -> tensor<2x3xf32>
  %6 = stablehlo.dynamic_slice %m, %i, %4, sizes = [1, 2] : (!m, !i, !i) -> tensor<1x2xf32>
  %7 = stablehlo.broadcast %s, sizes = [4, 6] : (!s) -> !m
  %8 = stablehlo.broadcast_in_dim %s, dims = [] : (!s) -> !m
  %9 = stablehlo.dynamic_broadcast_in_dim %m, %v, dims = [0, 1] {known_expanding_dimensions = array<i64>}
    : (!m, !v) -> tensor<?x?xf32>
  %10 = stablehlo.transpose %m, dims = [1, 0] : (!m) -> tensor<6x4xf32>
  %11 = stablehlo.reverse %m, dims = [0] : !m
  %12 = stablehlo.pad %m, %s, low = [0, -1], high = [1, 0], interior = [0, 1] : (!m, !s) -> tensor<5x10xf32>
  %13 = stablehlo.cholesky %q, lower = true : tensor<4x4xf32>
  %14 = stablehlo.dot %q, %m, precision = [HIGH, DEFAULT] : (tensor<4x4xf32>, !m) -> !m
  %15 = stablehlo.dot_general %m, %m, batching_dims = [0] x [0], contracting_dims = [1] x [1],
    precision = [DEFAULT, DEFAULT], algorithm = <lhs_precision_type = bf16, rhs_precision_type = bf16,
    accumulation_type = f32, lhs_component_count = 1, rhs_component_count = 1, num_primitive_operations = 1,
    allow_imprecise_accumulation = false> : (!m, !m) -> tensor<4xf32>
  %16 = stablehlo.einsum %q, %m, config = "ab,bc->ac" : (tensor<4x4xf32>, !m) -> !m
  %17 = stablehlo.fft %m, type = RFFT, length = [6] : (!m) -> tensor<4x4xcomplex<f32>>
  %18 = stablehlo.rng %s, %s, %v, distribution = UNIFORM : (!s, !s, !v) -> tensor<?x?xf32>
  %19:2 = stablehlo.rng_bit_generator %state, algorithm = THREE_FRY
    : (tensor<2xui64>) -> (tensor<2xui64>, tensor<3xui32>)
  %20 = stablehlo.composite "my.op" %m {decomposition = @identity} : (!m) -> !m
  %21 = stablehlo.replica_id : tensor<ui32>
  %22 = "stablehlo.gather"(%m, %v) {
    dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0, 1], start_index_map = [0, 1],>,
    slice_sizes = array<i64: 1, 1>} : (!m, !v) -> !s
  %24 = chlo.broadcast_add %m, %s : (!m, !s) -> !m
  %25 = chlo.is_inf %m : !m -> tensor<4x6xi1>
  %26 = chlo.zeta %m, %m : !m, !m -> !m
  %27 = chlo.constant dense<1.5> : !s
  %28:2 = chlo.top_k(%m, k = 2) : !m -> (tensor<4x2xf32>, tensor<4x2xi32>)
  %29:2 = chlo.scan(%v) inits(%i) dimension = 0 {
  ^bb0(%item: !i, %total: !i):
    stablehlo.return %item, %total : !i, !i
  } : (!v, !i) -> (!v, !i)
  stablehlo.optimization_barrier()
  return
}

func.func private @identity(%m: !m) -> !m {
  return %m : !m
}
