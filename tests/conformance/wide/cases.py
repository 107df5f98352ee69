"""One launch per case, in the format that ../run.py reads.

`fault` names the planted fault, and `approx` marks rounding that may differ. `timing_dependent` marks
kernels that poll or retry, or whose counters varied on the GPU: only their results are fixed.
"""

import numpy as np
from numpy import float32 as f32
from numpy import int32 as i32

N = 4096
IDLE = 255


def case(grid, block, *args, **more):
    grid, block = (size if isinstance(size, tuple) else (size,) for size in (grid, block))
    return {"grid": grid, "block": block, "args": args, **more}


def line(*args, block=256, **more):
    return case(N // block, block, *args, **more)


def in_file(file, **cases):
    return {name: {"file": file, **launch} for name, launch in cases.items()}


def ints(shape=N, dtype="i4", limit=1000):
    return ("ints", dtype, shape, limit)


def small(shape=N, dtype="f4"):
    return ints(shape, dtype, 8)


def unit(shape=N, dtype="f4"):
    return ("unit", dtype, shape)


def zeros(shape=N, dtype="i4"):
    return ("zeros", dtype, shape)


def floats(shape=N):
    return zeros(shape, "f4")


def doubles(shape=N):
    return zeros(shape, "f8")


def sparse_product(rows, entries, dtype):
    starts = ("sorted", "i4", rows + 1, entries)
    return starts, ints(entries, limit=500), small(entries, dtype), small(500, dtype), zeros(rows, dtype)


NUMBERS = in_file(
    "numbers.cu",
    narrow_integers=line(ints(N, "u1", 256), ints(N, "i2", 30000), zeros(N, "i1"), zeros(N, "u2")),
    wide_integers=line(ints(N, "i8", 10**6), zeros(N, "i8"), zeros(N, "u8")),
    modular_power=line(ints(N, "u4", 10**9), zeros(N, "u4"), np.uint32(4294967291)),
    carry_chain=line(ints(N, "u4", 10**9), zeros(2 * N, "u4"), zeros(2 * N, "u4")),
    bit_intrinsics=line(ints(N, "u4", 10**9), zeros(4 * N, "u4")),
    packed_bytes=line(ints(N, "u4", 10**9), ints(N, "u4", 10**9), zeros(4 * N, "u4")),
    bit_fields=line(ints(limit=10**6), zeros(N, "u4"), zeros()),
    float_to_integer=line(ints(N, "f4"), zeros(4 * N), zeros(N, "u4"), zeros(N, "i8")),
    directed_rounding=line(unit(), unit(), floats(8 * N), doubles(4 * N)),
    special_values=line(ints(limit=8), floats(1), zeros(), floats()),
    subnormal_products=line(unit(), floats(), doubles()),
    kahan_rows=case(4, 96, unit((384, 37)), floats(384), i32(37)),
    scalar_parameters=line(
        doubles(),
        np.int8(-3),
        np.uint16(60000),
        np.bool_(True),
        np.int64(-(2**40)),
        np.float64(0.125),
        np.complex64(1.5 + 4j),
    ),
)

HALVES = in_file(
    "halves.cu",
    half_scalar=line(unit(N, "f2"), unit(N, "f2"), zeros(N, "f2"), zeros()),
    half_pairs=line(unit(2 * N, "f2"), unit(2 * N, "f2"), zeros(2 * N, "f2"), floats()),
    half_conversions=line(unit(), zeros(N, "f2"), zeros(N, "f2"), zeros(2 * N, "f2")),
    bfloat_scalar=line(unit(), unit(), zeros(N, "u2"), floats()),
    bfloat_pairs=line(unit(2 * N), zeros(2 * N, "u2"), floats(2 * N)),
    half_atomics=line(ints(limit=64), zeros(64, "f2"), zeros(128, "f2"), zeros(64, "u2")),
)

MATHS = in_file(
    "maths.cu",
    float_trigonometry=line(unit(), floats(4 * N), approx=True),
    float_special_functions=line(unit(), floats(4 * N), approx=True),
    fast_intrinsics=line(unit(), floats(), approx=True),
    double_maths=line(unit(N, "f8"), doubles(2 * N), approx=True),
    huge_angles_float=line(unit(), floats(), approx=True),
    huge_angles_double=line(unit(N, "f8"), doubles(), approx=True),
    exact_library_calls=line(unit(), floats(4 * N), zeros(), doubles()),
    black_scholes=line(unit(), unit(), unit(), floats(), f32(0.02), approx=True),
    softmax_warp_per_row=line(unit((128, 75)), floats((128, 75)), i32(75), approx=True),
)

MEMORY = in_file(
    "memory.cu",
    rgba_to_grey=case(
        (7, 4), (16, 16), ints((50, 101, 4), "u1", 256), zeros((50, 101), "u1"), i32(101), i32(50)
    ),
    vector_widths=line(
        ints(2 * N, "i2"),
        ints(4 * N, "i2"),
        ints(2 * N, "f8"),
        zeros(2 * N, "i1"),
        zeros(2 * N, "i8"),
        zeros(2 * N),
    ),
    vector_body_scalar_tail=case(3, 128, ints(N + 3), zeros(N + 3), i32(N + 3)),
    cache_hints=line(small(), ints(2 * N), floats()),
    generic_shared_or_global=line(ints(), zeros()),
    generic_three_spaces=line(ints(), zeros(), i32(2), timing_dependent=True),
    median_of_nine=case((3, 5), (32, 8), ints((37, 70), "u1", 256), zeros((37, 70), "u1"), i32(70), i32(37)),
    constant_structs=line(ints(), doubles(), zeros(N, "u1")),
    device_variables=line(ints(limit=8), floats()),
    carved_dynamic_shared=line(ints(), doubles(), shared=256 * 15),
    struct_copies=line(ints(), doubles(), block=128),
    neighbouring_narrow_stores=line(ints(), zeros(N, "u1"), zeros(N, "i2"), zeros(N, "u4")),
    unaligned_memcpy=line(ints(5 * N, "u1", 256), zeros(N, "u4")),
    write_then_read_empty=line(small(), ("empty", "f4", N), ("empty", "f4", N)),
    unset_halo_discarded=line(small(), floats(), block=128),
    unset_partials_discarded=line(ints(), zeros(16)),
    seven_point_stencil=case((3, 5, 5), (8, 4, 4), small((19, 19, 19)), floats((19, 19, 19)), i32(19)),
)

CONTROL = in_file(
    "control.cu",
    struct_arguments=line(small((N + 3, 3)), doubles()),
    output_parameters=line(ints(), zeros(), zeros()),
    recursive_fibonacci=case(4, 64, ints(256, limit=10), zeros(256)),
    recursion_with_locals=case(4, 64, ints(256 + 11), zeros(256), i32(11)),
    function_pointers=line(ints(), zeros()),
    virtual_calls=line(ints(limit=20), floats()),
    switch_interpreter=line(ints((10, N), "u1", 14), zeros(N, "u4"), i32(10)),
    jump_table=line(ints(N, "u4"), zeros(N, "u4")),
    break_continue_return=line(ints((12, N), limit=32), zeros(), i32(12)),
    goto_out_of_nest=line(ints(limit=130), zeros()),
    binary_search=line(("sorted", "i4", 3001, 10000), ints(limit=10000), zeros(), i32(3001)),
    barrier_inside_call=line(ints(), zeros()),
    printf_and_assert=case(2, 64, ints(128), zeros(128), i32(128)),
)

ATOMICS = in_file(
    "atomics.cu",
    atomics_32_bit=line(ints(), zeros(3), ints(6, "u4", 10**6)),
    atomics_64_bit=line(ints(), zeros(3, "u8"), zeros(2, "i8"), doubles(16)),
    atomics_in_shared=case(4, 64, ints(256), doubles(4), timing_dependent=True),
    exchange_conserves_values=line(ints(), zeros(16)),
    float_max_by_cas=case(4, 128, unit(512), floats(4), timing_dependent=True),
    short_add_by_cas=case(4, 64, ints(256, limit=32), zeros(32, "u2"), timing_dependent=True),
    test_then_atomic_max=line(ints(limit=10**6), zeros(1)),
    hash_set_count=line(ints(), zeros(16)),
    queue_then_sum=line(ints(), zeros(16), timing_dependent=True),
    persistent_blocks=case(4, 128, ints(), zeros(), zeros(1), i32(32)),
    last_block_sums=line(ints(), zeros(16), zeros(1)),
    chained_scan=case(6, 64, ints(384), zeros(384), zeros(6), zeros(6), timing_dependent=True),
    spin_lock_every_thread=case(2, 64, ints(128), zeros(1), zeros(1)),
    spin_lock_per_block=case(6, 64, ints(384), zeros(1), zeros(64)),
    flag_between_warps=case(2, 64, ints(128), zeros(128), timing_dependent=True),
)

WARPS = in_file(
    "warps.cu",
    shuffle_widths=line(ints(), zeros(4 * N)),
    shuffle_64_bit_scan=line(ints(N, "f8"), doubles(), zeros(N, "i8")),
    shuffle_under_ballot=line(ints(N - 13), zeros(N - 13), i32(N - 13)),
    shuffle_in_both_arms=line(ints(), zeros(), zeros(N // 2)),
    votes_by_half_warp=line(ints(limit=32), zeros(N, "u4")),
    match_aggregated_histogram=line(ints(limit=20), zeros(20), zeros(N, "u4")),
    active_mask_counter=line(ints(limit=8), zeros(1)),
    redux_operations=line(ints(), zeros(4 * N)),
    counting_barriers=line(ints(limit=300), zeros()),
    sort_until_settled=case(2, 96, ints(192), zeros(192)),
    named_barrier_per_team=line(ints(), zeros(), block=128),
    producer_and_consumer=case(4, 64, ints(4 * 5 * 32), zeros(256), i32(5)),
    syncwarp_partial_masks=line(ints(), zeros(), block=128),
    syncwarp_in_both_arms=line(ints(), zeros(), block=128, timing_dependent=True),
    ragged_block_lanes=case(4, (5, 3, 5), ints(300), zeros(300)),
)

ALGORITHMS = in_file(
    "algorithms.cu",
    bitonic_sort=case(4, 256, ints(1024), zeros(1024)),
    work_efficient_scan=case(16, 128, ints(), zeros()),
    n_body_tiles=case(4, 64, unit((256, 4)), floats(256), i32(256), approx=True),
    mandelbrot=case((6, 8), (16, 8), zeros((64, 90), "u1"), i32(90), i32(64)),
    spmv_thread_per_row=case(4, 128, *sparse_product(500, 4000, "f4"), i32(500)),
    spmv_warp_per_row=case(25, 128, *sparse_product(99, 4000, "f8"), i32(99)),
    life_on_a_torus=case((4, 4), (16, 16), ints((64, 64), "u1", 2), zeros((64, 64), "u1"), i32(64)),
    matmul_register_tiles=case((2, 2), 64, small((64, 64)), small((64, 64)), floats((64, 64)), i32(64)),
    edit_distance_wavefront=case(8, 32, ints(256, "i1", 4), ints(256, "i1", 4), zeros(8)),
    argmax_1024_threads=line(unit(), zeros(4), block=1024),
)

LIBRARIES = {
    **in_file(
        "cub.cu",
        cub_warp_reduce=line(small(), floats(128), block=128),
        cub_warp_scan=line(ints(limit=50), zeros(), block=128),
        cub_block_reduce=line(unit(N, "f8"), doubles(32), i32(100), block=128),
        cub_block_reduce_raking=line(ints(), zeros(32), block=128),
        cub_load_scan_store=case(8, 128, ints(), zeros()),
        cub_radix_sort_pairs=case(4, 128, ints(1024, "f4"), floats(1024), zeros(1024)),
    ),
    **in_file(
        "groups.cu",
        cg_small_tiles=line(ints(limit=100), zeros()),
        cg_reduce_and_scan=line(ints(), zeros(), floats(), zeros()),
        cg_generic_group=line(ints(), zeros(N // 16), zeros(32), block=128),
        cg_coalesced_total=line(ints(), zeros(1)),
        cg_labeled_partition=line(ints(), zeros()),
    ),
    **in_file(
        "libcudacxx.cu",
        atomic_ref_operations=case(4, 128, ints(512), zeros(9), floats(1), zeros(1, "u8")),
        atomic_ref_in_shared=case(4, 64, ints(256), zeros(4, "u4")),
        release_acquire_chain=case(6, 64, ints(384), zeros(384), zeros(1), zeros(1), timing_dependent=True),
        complex_polynomial=line(small(2 * N), floats(2 * N)),
    ),
}

NUMBA = in_file(
    "kernels.py",
    nb_python_division=line(ints(), zeros(), zeros(), doubles()),
    nb_narrow_types=line(ints(N, "u1", 256), ints(N, "i2", 30000), zeros(N, "i1"), zeros(N, "?")),
    nb_bit_mixing=line(ints(N, "i8", 10**9), zeros(N, "u8")),
    nb_negative_indexes=line(small(), floats()),
    nb_row_slices=case(4, 128, small((500, 13)), doubles(500)),
    nb_volume_permute=case((3, 3, 3), (8, 4, 2), ints((5, 11, 20), "i2"), zeros((20, 5, 11), "i2")),
    nb_sobel_constant=case((5, 3), (16, 16), ints((40, 70), "u1", 64), zeros((40, 70), "u1")),
    nb_local_insertion_sort=case(4, 128, ints((8, 512)), zeros((8, 512))),
    nb_carved_dynamic_shared=line(ints(), doubles(), shared=256 * 12),
    nb_tuple_return=line(ints(), ints(), zeros((N, 2))),
    nb_recursion=case(4, 64, ints(256, "i8", 9), zeros(256, "i8")),
    nb_smallest_factor=line(ints(), zeros()),
    nb_mandelbrot=case((6, 8), (16, 8), zeros((64, 90), "u1")),
    nb_double_maths=line(unit(N, "f8"), doubles((N, 2)), approx=True),
    nb_complex_maths=line(unit(), floats(), approx=True),
    nb_fastmath_gelu=line(unit(), floats(), approx=True),
    nb_random_darts=case(8, 128, zeros(1024)),
    nb_random_normals=case(2, 64, ints(128, "i8", 10**9), doubles(128), approx=True),
    nb_float_extremes=case(4, 128, unit(512), floats(4), doubles(2), timing_dependent=True),
    nb_integer_atomics=line(ints(), zeros(4), zeros((3, 5), "i8")),
    nb_product_by_cas=case(4, 64, ints(256, "i8"), zeros(16, "i8"), timing_dependent=True),
    nb_weighted_histogram=case(4, 128, ints(limit=32), small(N, "f8"), doubles(32), timing_dependent=True),
    nb_warp_primitives=line(ints(limit=8), zeros((4, N), "i8")),
    nb_counting_barriers=line(ints(limit=300), zeros()),
    nb_last_block_sums=line(ints(), zeros(32), zeros(1), zeros(1), block=128),
    nb_spin_lock=case(4, 64, ints(256), zeros(1), zeros(1)),
    nb_heat_ping_pong=line(small(), floats(), i32(5), block=128),
    nb_nearest_centre=case(4, 256, small((1000, 3)), small((7, 3)), zeros(1000)),
    nb_spmv=case(4, 128, *sparse_product(500, 4000, "f4")),
    nb_print=case(2, 32, small(64), zeros(64)),
)


def probe(width, element_of_lane, scale=1):
    """One load and one store of `width` bytes a lane, at element `scale * element_of_lane(lane)`."""
    table = np.array([element_of_lane(lane) for lane in range(32)], "u1").view("<u8")
    return case(1, 32, zeros(1024, "u4"), *table, i32(scale), kernel=f"access_{width}")


WIDE_PATTERNS = {
    "unit": lambda lane: lane,
    "stride_2": lambda lane: 2 * lane,
    "broadcast": lambda lane: 0,
    "div_2": lambda lane: lane // 2,
    "div_4": lambda lane: lane // 4,
    "mod_2": lambda lane: lane % 2,
    "mod_4": lambda lane: lane % 4,
    "mod_8": lambda lane: lane % 8,
    "mod_16": lambda lane: lane % 16,
    "pairs_two_apart": lambda lane: lane // 4 * 2 + lane % 2,
    "pairs_mirrored": lambda lane: lane // 4 * 2 + (lane % 4 in (1, 2)),
    "pairing_differs_by_half": lambda lane: lane // 2 if lane < 16 else lane // 4 * 2 + lane % 2,
    "one_pair_broken": lambda lane: 0 if lane == 31 else lane // 2,
    "pairs_stride_2": lambda lane: lane // 2 * 2,
    "two_rows_one_bank": lambda lane: lane // 16 * 16,
    "alternate_rows_one_bank": lambda lane: lane % 2 * 16,
    "even_then_odd": lambda lane: lane % 16 * 2 + lane // 16,
    "low_half_active": lambda lane: lane if lane < 16 else IDLE,
    "low_half_stride_2": lambda lane: 2 * lane if lane < 16 else IDLE,
    "low_quarter_active": lambda lane: lane if lane < 8 else IDLE,
    "middle_half_active": lambda lane: lane - 8 if 8 <= lane < 24 else IDLE,
    "even_lanes_active": lambda lane: IDLE if lane % 2 else lane // 2,
    "one_lane_active": lambda lane: IDLE if lane else 0,
}
MERGES = """2t_0to1 2t_1to2 3t_0to2 4t_0to1 4t_0to2 4t_0to3 4t_1to2 4t_1to3 4t_0_and_2 4t_0_and_3 4t_0_1_3
    4t_1to4 4t_shuffled 6t_0to5 8t_0to7 unknown_offset unknown_multiple volatile longs_2t shorts_4t bytes_8t
    after_one_word"""

BANKS = in_file(
    "banks.cu",
    **{
        f"bank_{width}_{name}": probe(width, pattern)
        for width in (8, 16)
        for name, pattern in WIDE_PATTERNS.items()
    },
    **{
        f"bank_{width}_stride_{stride}": probe(width, lambda lane: lane, stride)
        for width, stride in [(1, 1), (1, 8), (1, 128), (2, 1), (2, 3), (2, 32)]
    },
    **{f"merge_{name}": case(1, 32, zeros(1024, "u4"), i32(0)) for name in MERGES.split()},
    merge_dynamic=case(1, 32, zeros(1024, "u4"), i32(0), shared=4096),
)


def planted(fault, *args, grid=4, block=64, **more):
    return case(grid, block, *args, fault=fault, **more)


FAULTY = {
    **in_file(
        "faulty.cu",
        guard_off_by_one=planted("out_of_bounds", small(250), floats(250), i32(250)),
        negative_global_index=planted("out_of_bounds", small(256), floats(256)),
        negative_shared_index=planted("out_of_bounds", small(256), floats(256)),
        dynamic_shared_too_small=planted("out_of_bounds", small(256, "f8"), doubles(256), shared=64 * 4),
        local_overrun=planted("out_of_bounds", ints(1024, limit=9), zeros(256)),
        constant_overrun=planted("out_of_bounds", ints(256, limit=6), floats(256)),
        device_array_overrun=planted("out_of_bounds", ints(256, limit=17)),
        vector_straddles_end=planted("out_of_bounds", small(1022), floats(256), i32(1022)),
        signed_byte_as_index=planted("out_of_bounds", ints(256, "u1", 256), zeros(256)),
        generic_pointer_overrun=planted("out_of_bounds", ints(256), zeros(256)),
        last_block_without_fence=planted("race", ints(256), zeros(4), zeros(1, "u4"), zeros(1)),
        block_barrier_across_blocks=planted("race", ints(256), zeros(256), zeros(256)),
        no_barrier_after_atomics=planted("race", ints(256, limit=64), zeros(64)),
        no_syncwarp_between_steps=planted("race", ints(128), zeros(128), block=32),
        syncwarp_across_warps=planted("race", ints(256), zeros(256)),
        syncwarp_covers_half=planted("race", ints(128), zeros(128), block=32),
        two_threads_one_byte=planted("race", zeros(128, "u1")),
        byte_store_under_word_load=planted("race", ints(256, limit=100), zeros(256, "u4")),
        bitmap_without_atomics=planted("race", ints(256), zeros(8, "u4")),
        reset_races_with_atomics=planted("race", ints(256), zeros(1)),
        lock_without_fences=planted("race", ints(256), zeros(1), zeros(1)),
        unset_upper_half=planted("uninitialised", small(50), floats(1), i32(50), grid=1),
        unset_local_element=planted("uninitialised", ints(256), zeros(256), i32(15)),
        unset_atomic_total=planted("uninitialised", ints(256), ("empty", "i4", 1)),
        unset_decides_branch=planted("uninitialised", ("empty", "i4", 256), zeros(256)),
        misaligned_vector=planted("misaligned", small(1028), floats(256)),
        misaligned_carving=planted("misaligned", ints(256), doubles(256), i32(3), shared=1024),
        misaligned_word_store=planted("misaligned", zeros(6 * 256, "u1")),
        barrier_in_branch=planted("barrier_divergence", ints(256), zeros(256)),
        different_barrier_per_arm=planted("barrier_divergence", ints(256), zeros(256)),
        barrier_in_uneven_loop=planted("barrier_divergence", ints(150), zeros(64), i32(150), grid=1),
        mask_omits_caller=planted("bad_warp_mask", ints(256), zeros(256)),
        ballot_mask_omits_caller=planted("bad_warp_mask", ints(256), zeros(256, "u4")),
        syncwarp_mask_omits_caller=planted("bad_warp_mask", ints(256), zeros(256)),
        flag_never_set=planted("deadlock", zeros(1), zeros(256)),
        lock_never_released=planted("deadlock", zeros(1), zeros(4)),
        crossed_named_barriers=planted("deadlock", zeros(256)),
        failing_assert=planted("assertion", ints(256, limit=8), zeros(256)),
    ),
    **in_file(
        "faulty.py",
        nb_guard_on_wrong_axis=planted(
            "out_of_bounds", small((10, 30)), floats((10, 30)), grid=(2, 2), block=(16, 16)
        ),
        nb_wraps_past_the_start=planted("out_of_bounds", small(256), floats(256)),
        nb_shared_smaller_than_block=planted("out_of_bounds", small(256), floats(256)),
        nb_local_overrun=planted("out_of_bounds", ints(256, limit=9), zeros(256)),
        nb_sum_without_atomic=planted("race", small(256), floats(1)),
        nb_scan_with_one_barrier=planted("race", ints(256), zeros(256)),
        nb_smoothing_in_place=planted("race", small(256)),
        nb_unset_halo=planted("uninitialised", small(256), floats(256)),
        nb_barrier_under_guard=planted("barrier_divergence", small(230), floats(256)),
        nb_mask_omits_caller=planted("bad_warp_mask", ints(256), zeros(256)),
        nb_lock_never_released=planted("deadlock", zeros(1), zeros(4)),
    ),
}

CASES = (
    NUMBERS
    | HALVES
    | MATHS
    | MEMORY
    | CONTROL
    | ATOMICS
    | WARPS
    | ALGORITHMS
    | LIBRARIES
    | NUMBA
    | BANKS
    | FAULTY
)
