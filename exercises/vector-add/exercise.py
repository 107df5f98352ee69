import numpy as np

from offloadlab.grading.exercise import ROUNDING, Exercise, Expected, Output, awkward_lengths
from offloadlab.grading.targets import coalesced, spread

COUNTED = 1_100_000


def make(rng, length):
    a, b = rng.random((2, length), np.float32) * 8 - 4
    return {"a": a, "b": b, "out": Output((length,), np.float32)}


def oracle(a, b):
    total = a.astype(np.float64) + b
    return {"out": Expected(total, 2 * ROUNDING * np.abs(total))}


def baseline(a, b, out):
    np.add(a, b, out=out)


many_blocks = spread(3)

EXERCISE = Exercise(
    id="vector-add",
    title="Add two vectors",
    position=(1, 2),
    statement=f"""
        Write a kernel, and launch it from `solve(a, b, out)`, so that out[i] = a[i] + b[i].

        The three are float32 CuPy arrays of one length, 1 or more, already on the device. `out`
        arrives unset, and `a` and `b` must not change. The targets are counted at length {COUNTED:,}.
    """,
    make=make,
    oracle=oracle,
    sizes=awkward_lengths,
    counted_size=COUNTED,
    timed_size=1 << 26,
    targets=[many_blocks, coalesced(2, least_bytes=12 * COUNTED, needs=many_blocks)],
)
