"""Print the core's LLVM IR. `load` runs this in a process of its own."""

import sys
from typing import Any

from offloadlab.vgpu.core.blocks import advance

if __name__ == "__main__":
    dispatcher: Any = advance
    (result,) = dispatcher.overloads.values()
    sys.stdout.write(f"{result.fndesc.llvm_func_name}\n{result.library.get_llvm_str()}")
