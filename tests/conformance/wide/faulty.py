"""Numba kernels with one planted fault each, on the lines marked FAULT. Never run these on a GPU."""

from numba import cuda, float32, int32

kernel = cuda.jit(lineinfo=True)


@kernel
def nb_guard_on_wrong_axis(a, out):
    x, y = cuda.grid(2)
    if x < a.shape[0] and y < a.shape[1]:
        out[y, x] = a[y, x]  # FAULT


@kernel
def nb_wraps_past_the_start(a, out):
    i = cuda.grid(1)
    out[i] = a[-i - 2]  # FAULT


@kernel
def nb_shared_smaller_than_block(a, out):
    s = cuda.shared.array(32, float32)
    s[cuda.threadIdx.x] = a[cuda.grid(1)]  # FAULT
    cuda.syncthreads()
    out[cuda.grid(1)] = s[cuda.threadIdx.x % 32]


@kernel
def nb_local_overrun(a, out):
    i = cuda.grid(1)
    own = cuda.local.array(8, int32)
    for k in range(8):
        own[k] = k * i
    out[i] = own[a[i]]  # FAULT


@kernel
def nb_sum_without_atomic(a, total):
    total[0] += a[cuda.grid(1)]  # FAULT


@kernel
def nb_scan_with_one_barrier(a, out):
    s = cuda.shared.array(64, int32)
    t = cuda.threadIdx.x
    s[t] = a[cuda.grid(1)]
    step = 1
    while step < 64:
        cuda.syncthreads()
        if t >= step:
            s[t] += s[t - step]  # FAULT
        step *= 2
    out[cuda.grid(1)] = s[t]


@kernel
def nb_smoothing_in_place(a):
    i = cuda.grid(1)
    if 0 < i < a.size - 1:
        a[i] = a[i - 1] + a[i + 1] + float32(1)  # FAULT


@kernel
def nb_unset_halo(a, out):
    s = cuda.shared.array(66, float32)
    t = cuda.threadIdx.x
    s[t + 1] = a[cuda.grid(1)]
    cuda.syncthreads()
    out[cuda.grid(1)] = s[t] + s[t + 2]  # FAULT


@kernel
def nb_barrier_under_guard(a, out):
    s = cuda.shared.array(64, float32)
    i, t = cuda.grid(1), cuda.threadIdx.x
    v = float32(0)
    if i < a.size:
        s[t] = a[i]
        cuda.syncthreads()  # FAULT
        v = s[0]
    out[i] = v


@kernel
def nb_mask_omits_caller(a, out):
    i = cuda.grid(1)
    out[i] = cuda.shfl_sync(0xFFFF, a[i], 0)  # FAULT


@kernel
def nb_lock_never_released(lock, out):
    if cuda.threadIdx.x == 0:
        while cuda.atomic.cas(lock, 0, 0, 1) != 0:  # FAULT
            pass
        out[cuda.blockIdx.x] = 1
