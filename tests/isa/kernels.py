"""Wrap forms in CUDA kernels, and run them through CuPy."""

import re
from collections.abc import Sequence

import numpy as np

from .form import LANES, Form, operand_type
from .formats import register_width
from .operands import inputs

FORMS_PER_KERNEL = 48
_CONSTRAINTS = {16: "h", 32: "r", 64: "l"}
_CELL_ADDRESSES = {
    "global": '"l"(__cvta_generic_to_global(cells + 2 * lane))',
    "shared": '"r"((u32)__cvta_generic_to_shared(shared_cells + 2 * lane))',
    "generic global": '"l"(cells + 2 * lane)',
    "generic shared": '"l"(shared_cells + 2 * lane)',
}
_TYPES = "typedef unsigned short u16; typedef unsigned int u32; typedef unsigned long long u64;\n"


def run_forms(forms: Sequence[Form]) -> dict[str, np.ndarray]:
    """Each form's result registers, zero-extended to uint64, with shape (results, LANES)."""
    import cupy as cp

    module = cp.RawModule(code=source(forms))
    cells = cp.zeros(2 * LANES, np.uint64)
    outputs = {}
    for number, batch in enumerate(_batches(forms)):
        operands = cp.asarray(np.concatenate([inputs(form) for form in batch]))
        ends = np.cumsum([len(form.results) for form in batch])
        results = cp.zeros((int(ends[-1]), LANES), np.uint64)
        module.get_function(f"sweep{number}")((1,), (LANES,), (operands, results, cells))
        outputs.update(zip((form.name for form in batch), np.split(results.get(), ends[:-1]), strict=True))
    return outputs


def source(forms: Sequence[Form]) -> str:
    return _TYPES + "".join(_kernel(number, batch) for number, batch in enumerate(_batches(forms)))


def _batches(forms: Sequence[Form]) -> list[Sequence[Form]]:
    return [forms[start : start + FORMS_PER_KERNEL] for start in range(0, len(forms), FORMS_PER_KERNEL)]


def _kernel(number: int, forms: Sequence[Form]) -> str:
    lines = [f'extern "C" __global__ void sweep{number}(const u64* in, u64* out, u64* cells) {{']
    if any(form.cell and "shared" in form.cell for form in forms):
        lines.append(f"  __shared__ __align__(16) u64 shared_cells[{2 * LANES}];")
    lines.append("  const u32 lane = threadIdx.x; in += lane; out += lane;")
    operand_row = result_row = 0
    for form in forms:
        lines.append(f"  {{ {_statement(form, operand_row, result_row)} }}")
        operand_row += len(form.operands)
        result_row += len(form.results)
    return "\n".join([*lines, "}\n"])


def _statement(form: Form, operand_row: int, result_row: int) -> str:
    declarations, written, read, stores = [], [], [], []
    for index, ptx_type in enumerate(form.results):
        bits = register_width(ptx_type)
        declarations.append(f"u{bits} r{index};")
        written.append(f'"={_CONSTRAINTS[bits]}"(r{index})')
        stores.append(f"out[{(result_row + index) * LANES}] = r{index};")
    for index, operand in enumerate(form.operands):
        bits = register_width(operand_type(operand))
        read.append(f'"{_CONSTRAINTS[bits]}"((u{bits})in[{(operand_row + index) * LANES}])')
    if form.cell:
        read.append(_CELL_ADDRESSES[form.cell])
    asm = f'asm volatile("{_assembly(form)}" : {", ".join(written)} : {", ".join(read)} : "memory");'
    return " ".join([*declarations, asm, *stores])


def _assembly(form: Form) -> str:
    """Inline asm cannot bind a predicate, so each gets a local register and crosses as an integer."""
    types = [*form.results, *map(operand_type, form.operands)]
    ptx = form.ptx.replace("CELL", f"%{len(types)}")
    before, after = [], []
    for number in (number for number, ptx_type in enumerate(types) if ptx_type == "pred"):
        ptx = re.sub(rf"%{number}\b", f"p{number}", ptx)
        before.append(f".reg .pred p{number};")
        if number < len(form.results):
            after.append(f"selp.u16 %{number}, 1, 0, p{number};")
        else:
            before.append(f"setp.ne.u16 p{number}, %{number}, 0;")
    ptx = " ".join([*before, ptx, *after])
    return f"{{ {ptx} }}" if ".reg" in ptx else ptx
