"""What each PTX instruction computes.

An instruction's meaning is one function, registered under its opcode, that works on all lanes at
once. Each form that a kernel really uses, such as `fma.rn.ftz.f32` on three registers, is compiled
to a few vector instructions on first use.
"""

from offloadlab.vgpu.isa import atomic, bits, compare, convert, floats, integer, video, warp

__all__ = ["atomic", "bits", "compare", "convert", "floats", "integer", "video", "warp"]
