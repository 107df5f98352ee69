"""The compiled heart of the engine: scheduling, memory access, checks and counters.

`layout` and `load` are ordinary Python. Every other module is Numba code that only `build` imports,
once per installation; each function is compiled where it is defined, so callees come first.
"""
