"""Each result must match bit for bit. Recorded as ../wide/README.md describes."""

import re
from pathlib import Path

N = 512
FOLDER = Path(__file__).parent


def case(file, dtype):
    arguments = ("unit", dtype, (N, 5)), ("zeros", dtype, (N, 2))
    return {"file": file, "grid": (4,), "block": (128,), "args": arguments}


IN_CUDA = re.findall(r"^KERNEL\((\w+), (\w+)", (FOLDER / "kernels.cu").read_text(), re.MULTILINE)
IN_NUMBA = re.findall(r"^def (\w+)", (FOLDER / "kernels.py").read_text(), re.MULTILINE)
CASES = {name: case("kernels.cu", "f4" if type_name == "float" else "f8") for name, type_name in IN_CUDA}
CASES |= {name: case("kernels.py", "f4") for name in IN_NUMBA}
