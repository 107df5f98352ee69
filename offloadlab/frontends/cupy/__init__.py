"""A stand-in for CuPy whose arrays live on the virtual GPU. It is never installed as `cupy`."""
