"""Solutions earn full marks, and the answers that learners really give get the marks that they deserve."""

import pytest

from offloadlab.grading import catalogue, starters
from offloadlab.grading.evaluator import grade
from tests.support import ANSWERS, ROOT, SOLUTIONS, code_at, graded, kinds, solution

ROUND_UP = "(out.size + THREADS - 1) // THREADS"
ADD_ARGUMENTS = "(a, b, out, cp.int32(out.size))"

# What is wrong: exercise, language, edits, the finding's kind, and words that it must contain.
WRONG = {
    "no guard": ("vector-add", "numba", [("if i < out.size", "if True")], "out_of_bounds", "`a[1]`"),
    "guard off by one": ("vector-add", "cuda", [("i < n", "i <= n")], "out_of_bounds", "has 1 element"),
    "zero grid": ("vector-add", "cuda", [(ROUND_UP, "out.size // THREADS")], "bad_launch", "Round up"),
    "zero grid in Numba": ("vector-add", "numba", [(ROUND_UP, "out.size // THREADS")], "bad_launch", "Round up"),
    "grid rounded down": ("vector-add", "cuda", [(ROUND_UP, "max(out.size // THREADS, 1)")], "wrong_result", "Nothing writes `out[256]`"),
    "float grid": ("vector-add", "cuda", [(") // THREADS", ") / THREADS")], "bad_launch", "must be integers"),
    "float grid in Numba": ("vector-add", "numba", [(") // THREADS", ") / THREADS")], "bad_launch", "must be integers"),
    "grid not a tuple": ("vector-add", "cuda", [("(blocks,), (THREADS,)", "(blocks), (THREADS)")], "bad_launch", "comma"),
    "grid and block swapped": ("vector-add", "numba", [("[blocks, THREADS]", "[THREADS, blocks]")], "bad_launch", "swapped"),
    "2,048 threads": ("vector-add", "cuda", [("THREADS = 256", "THREADS = 2048")], "bad_launch", "2,048 threads"),
    "no grid at all": ("vector-add", "numba", [("add[blocks, THREADS]", "add")], "bad_launch", "no grid"),
    "fixed grid": ("vector-add", "cuda", [(ROUND_UP, "1024")], "wrong_result", "`out[262144]`"),
    "block index forgotten": ("vector-add", "numba", [("cuda.grid(1)\n", "cuda.threadIdx.x\n")], "wrong_result", "`out[256]`"),
    "no extern C": ("vector-add", "cuda", [('extern "C" ', "")], "compile_error", 'extern "C"'),
    "host header": ("vector-add", "cuda", [('extern "C" ', '#include <stdio.h>\nextern "C" ')], "compile_error", "need no header"),
    "missing semicolon": ("vector-add", "cuda", [("b[i];", "b[i]")], "compile_error", 'expected a ";"'),
    "unknown name in Numba": ("vector-add", "numba", [("+ b[i]", "+ c[i]")], "compile_error", "'c'"),
    "misspelt index": ("vector-add", "numba", [("cuda.grid(1)\n", "cuda.threadidx.x\n")], "compile_error", "`threadIdx`?"),
    "float index": ("vector-add", "numba", [("b[i]", "b[i / 1]")], "compile_error", "use `//`"),
    "kernel returns its result": ("vector-add", "numba", [("out[i] = ", "return ")], "compile_error", "cannot return"),
    "Python syntax": ("vector-add", "numba", [("out.size:", "out.size")], "compile_error", "expected ':'"),
    "argument too few": ("vector-add", "cuda", [(ADD_ARGUMENTS, "(a, b, out)")], "bad_argument", "takes 4 arguments"),
    "argument too few in Numba": ("vector-add", "numba", [("](a, b, out)", "](a, b)")], "bad_argument", "takes 3 arguments"),
    "arguments out of order": ("vector-add", "cuda", [(ADD_ARGUMENTS, "(out.size, a, b, out)")], "bad_argument", "order"),
    "Python float for a float": ("vector-add", "cuda", [("int n)", "float n)"), ("cp.int32(out.size)", "float(out.size)")], "bad_argument", "cp.float32"),
    "float64 array": ("vector-add", "cuda", [(ADD_ARGUMENTS, "(a.astype(float), b, out, out.size)")], "bad_argument", "array of float64 for `a`"),
    "NumPy array": ("vector-add", "cuda", [(ADD_ARGUMENTS, "(a.get(), b, out, out.size)")], "bad_argument", "host memory"),
    "sliced view": ("vector-add", "cuda", [(ADD_ARGUMENTS, "(a, b, cp.empty(2 * a.size, 'f4')[::2] if a.size > 1 else out, out.size)")], "bad_argument", "view"),
    "adds to an unset output": ("vector-add", "numba", [("out[i] = ", "out[i] += ")], "uninitialised", "`out[0]`"),
    "overwrites an input": ("vector-add", "numba", [("out[i] = a[i] + b[i]", "a[i] += b[i]; out[i] = a[i]")], "wrong_result", "changes its input"),
    "half precision": ("vector-add", "cuda", [("a[i] + b[i]", "__int_as_float(__float_as_int(a[i] + b[i]) & ~63)")], "wrong_result", "should be"),
    "x and y swapped": ("transpose", "cuda", [("transpose(grid,", "transpose(grid[::-1],")], "wrong_result", "x and y"),
    "no barrier": ("transpose", "numba", [("    cuda.syncthreads()\n", "")], "race", "`tile["),
    "tile not turned": ("transpose", "cuda", [("tile[x][y];", "tile[y][x];")], "uninitialised", "`tile[2][0]`"),
    "square assumed": ("transpose", "cuda", [("* rows + top", "* columns + top")], "out_of_bounds", "`out["),
    "transposed view": ("transpose", "cuda", [("(a, out, cp", "(a.T, out, cp")], "bad_argument", "transposed"),
    "computed tile shape": ("transpose", "numba", [("array(SHAPE,", "array((TILE, TILE + 1),")], "compile_error", "constant"),
    "right only for short rows": ("matmul-tiled", "numba", [("range(0, k, TILE)", "range(0, min(k, 512), TILE)")], "wrong_result", "should be"),
    "no first barrier": ("matmul-tiled", "cuda", [("    __syncthreads();\n    for", "    for")], "race", "no barrier"),
    "edge of a tile left unset": ("matmul-tiled", "cuda", [("tile_a[y][x] = row < m && start + x < k ? a[row * k + start + x] : 0.0f", "if (row < m && start + x < k) tile_a[y][x] = a[row * k + start + x]")], "uninitialised", "`tile_a["),
    "returns before loading": ("matmul-tiled", "numba", [("    total = float32(0)\n", "    total = float32(0)\n    if row >= m or column >= n:\n        return\n")], "uninitialised", "`tile_"),
    "last tile dropped": ("matmul-tiled", "numba", [("range(0, k, TILE)", "range(0, max(k // TILE, 1) * TILE, TILE)")], "wrong_result", "should be"),
    "+= for an atomic": ("sum", "cuda", [("atomicAdd(out, partial[0])", "*out += partial[0]")], "race", "two blocks"),
    "two atomics for one": ("sum", "cuda", [("atomicAdd(out, partial[0])", "atomicExch(out, atomicAdd(out, 0.0f) + partial[0])")], "wrong_result", "right in one order"),
    "compare-and-swap with no loop": ("sum", "cuda", [("atomicAdd(out, partial[0]);", "{ float old = *out; atomicCAS((int*)out, __float_as_int(old), __float_as_int(old + partial[0])); }")], "wrong_result", "right in one order"),
    "first block zeroes the total": ("sum", "cuda", [("atomicAdd(out, partial[0]);", "{ if (!blockIdx.x) atomicExch(out, 0.0f); atomicAdd(out, partial[0]); }")], "wrong_result", "right in one order"),
    "lockstep assumed": ("sum", "cuda", [("    __syncthreads();", "    if (half >= 32) __syncthreads();")], "race", "lockstep"),
    "barrier in the branch": ("sum", "numba", [("partial[t + half]\n", "partial[t + half]\n            cuda.syncthreads()\n")], "barrier_divergence", "barrier"),
    "no stride": ("sum", "numba", [("a.size, cuda.gridsize(1)", "a.size, a.size")], "wrong_result", "should be"),
    "last element lost in a long sum": ("sum", "cuda", [("cp.int32(a.size)", "cp.int32(a.size - (a.size > 10**6))")], "wrong_result", "should be"),
    "integer accumulator": ("sum", "cuda", [("float total", "int total")], "wrong_result", "should be"),
    "shared bins assumed zero": ("histogram", "numba", [("    own[t] = 0\n", "")], "uninitialised", "`own["),
    "++ for an atomic": ("histogram", "cuda", [("atomicAdd(&own[a[i]], 1)", "own[a[i]]++")], "race", "atomicAdd"),
    "signed bytes": ("histogram", "cuda", [("unsigned char", "char")], "out_of_bounds", "`own[-"),
    "no barrier before merging": ("histogram", "cuda", [("  __syncthreads();\n", "")], "race", "atomically"),
    "counters of 16 bits": ("histogram", "cuda", [("bins[t], own[t])", "bins[t], own[t] & 65535)"), (", 1024)", ", 64)")], "wrong_result", "should be"),
    "int64 bins": ("histogram", "cuda", [("(a, bins, cp", "(a, cp.zeros(256, int), cp")], "bad_argument", "array of int64"),
}  # fmt: skip

# Correct, and slow: exercise, language, edits, the score, and the code that the finding points at.
SLOW = {
    "unpadded tile": ("transpose", "cuda", [("[TILE + 1]", "[TILE]")], 8, "tile[x][y]"),
    "unpadded tile in Numba": ("transpose", "numba", [("(TILE, TILE + 1)", "(TILE, TILE)")], 8, "tile[x, y]"),
    "one thread": ("vector-add", "cuda", [("if (i < n)", "for (; i < n; i++)"), ("(blocks,), (THREADS,)", "(1,), (1,)")], 5, "add("),
    "one thread to a block": ("vector-add", "numba", [("THREADS = 256", "THREADS = 1")], 8, "out[i] ="),
    "one block": ("sum", "numba", [(", 1024)", ", 1)")], 5, "add_up["),
    "an atomic for every thread": ("sum", "cuda", [("partial[t] = total;", "partial[t] = 0; atomicAdd(out, total);")], 7, "atomicAdd"),
    "global bins": ("histogram", "numba", [("add(own, a[i]", "add(bins, a[i]")], 7, "add(bins, a[i]"),
    "every block reads everything": ("histogram", "cuda", [("i = blockIdx.x * blockDim.x + t", "i = t"), ("gridDim.x * blockDim.x) atomicAdd", "blockDim.x) if (a[i] == blockIdx.x) atomicAdd"), ("count((blocks,)", "count((256,)")], 6, "for (int i"),
    "tiles of 8": ("matmul-tiled", "numba", [("TILE = 16", "TILE = 8")], 8, "tile_"),
}  # fmt: skip


@pytest.mark.parametrize("path", [*SOLUTIONS, *sorted(ANSWERS.glob("good_*.py"))], ids=lambda path: path.stem)
def test_full_marks(path):
    result = grade(path)
    assert (result.faults, result.score) == ([], 10), f"seed {result.seed}"


def test_every_exercise_has_both_solutions():
    assert len(SOLUTIONS) == 2 * len(catalogue.course())


@pytest.mark.parametrize("name", WRONG)
def test_wrong_answer_gets_nothing_and_one_reason(tmp_path, name):
    exercise, language, edits, kind, words = WRONG[name]
    result = graded(tmp_path, solution(exercise, language, *edits))
    assert (result.score, kinds(result.faults)) == (0, [kind])
    assert words in f"{result.faults[0].message} {result.faults[0].advice}"
    assert "Traceback" not in result.output
    if kind != "wrong_result":
        assert result.faults[0].place.file == str(result.file)


@pytest.mark.parametrize("language", ["numba", "cuda"])
def test_missing_second_barrier_names_both_lines(tmp_path, language):
    barrier = "        cuda.syncthreads()\n" if language == "numba" else "    __syncthreads();\n"
    result = graded(tmp_path, solution("matmul-tiled", language, (barrier, "")))
    (race,) = result.faults
    read = next(place for place in race.related if code_at(place).count("total +="))
    assert (result.score, race.kind, code_at(race.place)[:6]) == (0, "race", "tile_a")
    assert f"reads on line {read.line}" in race.message
    assert "after the reads too" in race.advice


@pytest.mark.parametrize("name", SLOW)
def test_slow_answer_keeps_its_correctness_marks(tmp_path, name):
    exercise, language, edits, score, code = SLOW[name]
    result = graded(tmp_path, solution(exercise, language, *edits))
    assert (result.faults, result.score, result.findings[0].kind) == ([], score, "missed_target")
    assert code in code_at(result.findings[0].place)


@pytest.mark.parametrize(
    ("exercise", "edit"),
    [
        ("transpose", ("transpose[grid,", "transpose[(max(grid),) * 2,")),
        ("matmul-tiled", ("matmul[grid,", "matmul[(max(*grid, len(b) // TILE),) * 2,")),
    ],
)
def test_square_grid_over_the_longest_side_finishes(tmp_path, exercise, edit):
    result = graded(tmp_path, solution(exercise, "numba", edit))
    assert (result.faults, result.score >= 8) == ([], True)


def test_benchmarking_inside_solve_is_not_looking_at_the_data(tmp_path):
    launch = "add_up[128, 256](a, partials)"
    timed = (
        "from cupyx.profiler import benchmark; benchmark(lambda: add_up[128, 256](a, partials), n_repeat=500)"
    )
    text = (ANSWERS / "good_sum_library_finishes.py").read_text().replace(launch, timed)
    result = graded(tmp_path, text.replace("cp.empty(128 * 256)", "cp.empty(10**6)[: 128 * 256]"))
    assert (result.faults, result.score > 5) == ([], True)


def test_unpadded_transpose_is_told_why(tmp_path):
    (finding,) = graded(tmp_path, solution("transpose", "cuda", ("[TILE + 1]", "[TILE]"))).findings
    assert "On this line it takes 32." in finding.message
    assert "bank conflict" in finding.advice


@pytest.mark.parametrize(
    ("name", "score"), [("transpose_naive", 6), ("matmul_naive", 6), ("matmul_one_thread", 5)]
)
def test_plain_method_is_correct_and_slow(name, score):
    result = grade(ANSWERS / f"slow_{name}.py", seed=1)
    assert (result.faults, result.score) == ([], score)


def test_score_and_counts_do_not_depend_on_the_seed(tmp_path):
    text = solution("transpose", "cuda", ("[TILE + 1]", "[TILE]"))
    first, second = (graded(tmp_path, text, seed=seed) for seed in (1, 2))
    assert first.marks == second.marks != []


def test_starters_are_generated_from_the_solutions():
    generated = dict(starters.generated(ROOT / "solutions"))
    assert len(generated) == len(SOLUTIONS)
    for path, text in generated.items():
        assert path.read_text() == text, "run `python -m offloadlab.grading.starters solutions`"
        assert "TODO" in text
        assert "SOLUTION" not in text


@pytest.mark.parametrize("exercise", catalogue.course().values(), ids=lambda exercise: exercise.id)
@pytest.mark.parametrize("language", ["numba", "cuda"])
def test_starter_earns_nothing_and_is_told_what_to_do(tmp_path, exercise, language):
    starter = exercise.starter(language).read_text()
    untouched, touched = graded(tmp_path, starter), graded(tmp_path, starter + "# mine\n")
    assert (untouched.score, kinds(untouched.faults)) == (0, ["not_started"])
    assert (touched.score, kinds(touched.faults)) == (0, ["not_offloaded"])
