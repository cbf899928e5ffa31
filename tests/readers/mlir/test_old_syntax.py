import pytest

from shapecheck.program import DYNAMIC
from tests.readers.mlir.support import in_function, ops_of, outline, read

ARGUMENTS = "%i: index, %c: i1, %s: !shape.shape, %t: tensor<?xf32>"
T = "tensor<?xf32>"
COMPARE = f'"mhlo.compare"(%t, %t) {{comparison_direction = X}} : ({T}, {T}) -> tensor<?xi1>'
TODAYS_COMPARE = f"mhlo.compare GE, %t, %t : ({T}, {T}) -> tensor<?xi1>"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("constant 1 : index", "arith.constant 1 : index"),
        ('cmpi "slt", %i, %i : index', "arith.cmpi slt, %i, %i : index"),
        ("std.select %c, %i, %i : index", "arith.select %c, %i, %i : index"),
        ("divi_signed %i, %i : index", "arith.divsi %i, %i : index"),
        ("linalg.init_tensor [%i, 4] : tensor<?x4xf32>", "tensor.empty(%i) : tensor<?x4xf32>"),
        ("shape.cstr_eq %s, %s", "shape.cstr_eq %s, %s : !shape.shape, !shape.shape"),
        ('assert %c, "m"', 'cf.assert %c, "m"'),
        ("shape.concat %s, %s", "shape.concat %s, %s : !shape.shape, !shape.shape -> !shape.shape"),
        (
            '"shape.join"(%s, %s) : (!shape.shape, !shape.shape) -> !shape.shape',
            "shape.meet %s, %s : !shape.shape, !shape.shape -> !shape.shape",
        ),
        (COMPARE.replace("X", '"GE"'), TODAYS_COMPARE),
        (COMPARE.replace("X", '#mhlo<"comparison_direction GE">'), TODAYS_COMPARE),
        (f"mhlo.abs(%t) : ({T}) -> {T}", f"mhlo.abs %t : {T}"),
        (
            f'"mhlo.reverse"(%t) {{dimensions = dense<0> : tensor<1xi64>}} : ({T}) -> {T}',
            f"mhlo.reverse %t, dims = [0] : {T}",
        ),
        (
            '"mhlo.dot_general"(%t, %t) {dot_dimension_numbers = {'
            "lhs_contracting_dimensions = dense<0> : tensor<1xi64>, "
            "rhs_contracting_dimensions = dense<0> : tensor<1xi64>}, "
            f'precision_config = ["HIGH"]}} : ({T}, {T}) -> tensor<f32>',
            "mhlo.dot_general %t, %t, contracting_dims = [0] x [0], precision = [HIGH] "
            f": ({T}, {T}) -> tensor<f32>",
        ),
        (
            '"tensor.extract_slice"(%t, %i) {static_offsets = [0], static_sizes = [-1], static_strides = [-1], '
            f"operand_segment_sizes = dense<[1, 0, 1, 0]> : vector<4xi32>}} : ({T}, index) -> {T}",
            f"tensor.extract_slice %t[0] [%i] [-1] : {T} to {T}",
        ),
    ],
)
def test_old_and_new_read_alike(old, new):
    assert outline(read(in_function(old, ARGUMENTS))) == outline(read(in_function(new, ARGUMENTS)))


def test_old_functions():
    generic = '"builtin.func"() ({ "std.return"() : () -> () }) {sym_name = "f", type = () -> ()} : () -> ()'
    assert outline(read("func @f() { return }")) == outline(read(generic)) == outline(read(in_function("")))


def test_an_operand_in_a_static_list_is_marked():
    (op,) = ops_of(f"tensor.extract_slice %t[%i] [4] [-1] : {T} to tensor<4xf32>", ARGUMENTS)
    assert op.attributes == {
        "static_offsets": (DYNAMIC,),
        "static_sizes": (4,),
        "static_strides": (-1,),
        "operandSegmentSizes": (1, 1, 0, 0),
    }


def test_a_loop_that_no_longer_exists_is_opaque():
    (op,) = ops_of(
        "scf.foreach_thread (%j) in (%i) { scf.foreach_thread.perform_concurrently {} }", ARGUMENTS
    )
    assert [value.name for value in op.regions[0].blocks[0].arguments] == ["j"]
