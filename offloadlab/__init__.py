"""Learn GPU programming on a virtual GPU that runs real CuPy and Numba code."""

__version__ = "0.1.0"
