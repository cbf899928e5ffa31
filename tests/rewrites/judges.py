"""Real MLIR, as a reader of what we write."""

import subprocess

import pytest

from shapecheck.readers.mlir.bytecode import jaxlib_context


def through_mlir_opt(text, *flags):
    done = subprocess.run(
        ["mlir-opt-22", "--allow-unregistered-dialect", *flags], input=text, capture_output=True, text=True
    )
    assert done.returncode == 0, f"{done.stderr}\n{text}"
    return done.stdout


def generic(text):
    return through_mlir_opt(text, "--mlir-print-op-generic")


def through_jaxlib(text, generic=False):
    ir = pytest.importorskip("jaxlib.mlir.ir")
    with jaxlib_context():
        return ir.Module.parse(text).operation.get_asm(print_generic_op_form=generic)


def refined_by_stablehlo(text, argument_types):
    """`stablehlo-refine-shapes` as JAX runs it, after inlining, which the pass needs."""
    from jax._src.interpreters.mlir import refine_polymorphic_shapes
    from jaxlib.mlir import ir, passmanager
    from jaxlib.mlir.dialects import stablehlo

    stablehlo.register_stablehlo_passes()
    with jaxlib_context():
        module = ir.Module.parse(text)
        fix = f"builtin.module(stablehlo-refine-arguments{{types='{','.join(argument_types)}'}})"
        passmanager.PassManager.parse(fix).run(module.operation)
        return refine_polymorphic_shapes(module).operation.get_asm()


def as_saved_on_windows(text):
    return "\ufeff" + text.replace("\n", "\r\n")
