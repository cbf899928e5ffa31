"""The linear algebra kernels that JAX calls: LAPACK, cuSOLVER, hipSOLVER and the TPU's own."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from shapecheck.interpreter import Context, Tensor, Unsupported
from shapecheck.terms import Int, and_, ge, maximum, minimum
from shapecheck_encodings.hlo.reading import require_shape

# The last axes of each operand and result, after shared batch axes. `k` is min(m, n), and `p` is n - 1.
_SIGNATURES = {
    "potrf": ["nn -> nn,"],
    "getrf": ["mn -> mn,k,"],
    "LuDecomposition": ["mn -> mn,k,m"],
    "geqrf Qr": ["mn -> mn,k"],
    "geqp3": ["mn,n -> mn,n,k"],
    "orgqr ungqr ProductOfElementaryHouseholderReflectors": ["mn,r -> mn"],
    "syevd heevd": ["nn -> nn,n,"],
    "Eigh": ["nn -> nn,n"],
    "geev": ["nn -> n,nn,nn,", "nn -> n,n,nn,nn,"],
    "gees": ["nn -> nn,nn,n,,", "nn -> nn,nn,n,n,,"],
    "gehrd": ["nn -> nn,p,"],
    "sytrd hetrd": ["nn -> nn,n,p,p,"],
    "gtsv": ["n,n,n,nr -> n,n,n,nr,"],
    "gtsv2": ["n,n,n,nr -> nr"],
    "lu_pivots_to_permutation": ["r -> n"],
}
# LAPACK kernels whose shapes depend on a letter in their configuration.
_VARIANTS = {
    "trsm": ("side", {"L": "mm,mn -> mn", "R": "nn,mn -> mn"}),
    "gesdd": ("mode", {"A": "mn -> mn,k,mm,nn,", "S": "mn -> mn,k,mk,kn,", "N": "mn -> mn,k,mu,vn,"}),
}
_VARIANTS["gesvd"] = _VARIANTS["gesdd"]
_LIBRARY = r"lapack_[sdcz](\w+)_ffi|(?:cu|hip)(?:solver|sparse)_(\w+)_ffi|(?:cu|hip)_(\w+)|([A-Z]\w+)"


def signatures_of(target: str, configuration: Mapping[str, object]) -> list[str]:
    """Those that a kernel of this name may have. There are none for a name that we do not know."""
    found = re.fullmatch(_LIBRARY, target)
    name = found[found.lastindex or 0] if found else ""
    if name in _VARIANTS and target.startswith("lapack"):
        key, variants = _VARIANTS[name]
        return [signature for letter, signature in variants.items() if configuration.get(key) == ord(letter)]
    return next((listed for names, listed in _SIGNATURES.items() if name in names.split()), [])


def check_kernel(
    op: Context, signatures: Sequence[str], operands: Sequence[Tensor], results: Sequence[Tensor]
) -> None:
    """The operands, and the buffers that the call provides for the results, fit one of the signatures."""
    for signature in signatures:
        takes, gives = (side.split(",") for side in signature.split(" -> "))
        if (len(takes), len(gives)) == (len(operands), len(results)):
            break
    else:
        raise Unsupported("the kernel has operands or results that we do not know")
    sizes: dict[str, Int] = {}
    batch = operands[0].dims[: -len(takes[0])]
    for number, (letters, tensor) in enumerate(zip(takes + gives, (*operands, *results))):
        name = f"operand {number + 1}" if number < len(takes) else f"result {number - len(takes) + 1}"
        rank = len(batch) + len(letters)
        op.require(
            len(tensor.dims) == rank, "{} must have rank {}, but has shape {}", name, rank, tensor.dims
        )
        own = [sizes.setdefault(letter, size) for letter, size in zip(letters, tensor.dims[len(batch) :])]
        require_shape(op, tensor, (*batch, *own), name)
        if number == 0 and "n" in sizes:
            sizes |= {"k": minimum(sizes.get("m", sizes["n"]), sizes["n"]), "p": maximum(sizes["n"] - 1, 0)}
    if takes == ["mn", "r"]:
        rows, columns, reflectors = (sizes[letter] for letter in "mnr")
        complaint = "{} reflectors cannot make a matrix of {} rows and {} columns"
        op.require(and_(ge(rows, columns), ge(columns, reflectors)), complaint, reflectors, rows, columns)
