"""Connect the real numba-cuda to the virtual GPU.

Numba keeps its own API and compiler. Only what lies under them is replaced: the driver's functions,
linking, and the launch. Everything that knows Numba's internals is in this package.
"""

from offloadlab.frontends.numba import compilation, driver, launching, loading, mistakes


def connect() -> None:
    driver.connect()
    compilation.connect()
    loading.connect()
    launching.connect()
    mistakes.connect()
