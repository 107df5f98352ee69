"""Heat spreading over a plate, by Jacobi's method: the plate lives on the host, and travels on every step.

offloadlab run examples/jacobi_copying.py
"""

import numpy as np
from numba import cuda, float32

SIDE, STEPS = 512, 40
GRID, BLOCK = (SIDE // 32, SIDE // 8), (32, 8)


@cuda.jit
def step(old, new):
    x, y = cuda.grid(2)
    if 0 < x < SIDE - 1 and 0 < y < SIDE - 1:
        new[y, x] = float32(0.25) * (old[y - 1, x] + old[y + 1, x] + old[y, x - 1] + old[y, x + 1])


plate = np.zeros((SIDE, SIDE), np.float32)
plate[0] = 100

old, new = plate, plate.copy()
for _ in range(STEPS):
    step[GRID, BLOCK](old, new)
    old, new = new, old
result = old
print(f"mean temperature {result.mean():.6f}")
