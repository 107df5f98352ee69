"""A stand-in for CuPy whose arrays live on the virtual GPU. It is never installed as `cupy`."""

from offloadlab.frontends.cupy import methods

# The modules that compute with arrays need the class, so it gets its computing methods last.
methods.attach()
