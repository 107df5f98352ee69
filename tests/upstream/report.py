"""Compare a run on the virtual GPU with the tests that pass on an H100."""

from collections import defaultdict

from outcomes import Outcome

REQUIRED_SHARE = 0.75
WRONG_VALUE = "wrong value"
# Part of a test's name, part of the reason that it gives, and what it needs.
EXPLAINED = [
    ("test_ipc::", "get_ipc_handle", "device memory shared between processes"),
    ("test_no_lineinfo_in", "DebugDirectivesOnly", "code without line numbers, which findings rely on"),
    ("test_fork", "__reduce__", "the driver's refusal of a forked process"),
    ("test_cupy_bfloat16", "V2", "DLPack for CuPy arrays, which alone can describe bfloat16"),
    ("test_include_cuda_header", "curand_kernel.h", "cuRAND's headers, which are not a dependency"),
    (
        "test_union_poly_types",
        "old union format",
        "an older CUDA compiler: the test skips itself on newer ones",
    ),
]


def need_of(outcome: Outcome | None) -> str:
    """A failed assertion counts as a wrong value, unless it is one that has been read and explained."""
    if outcome is None:
        return "not run"
    for test, symptom, need in EXPLAINED:
        if test in outcome.name and symptom in outcome.reason:
            return need
    return WRONG_VALUE if outcome.status == "mismatch" else f"{outcome.status}: {outcome.reason[:100]}"


def compare(expected: set[str], results: dict[str, Outcome]) -> bool:
    """Print the comparison, and say whether it is good enough."""
    passed = {name for name, outcome in results.items() if outcome.status == "passed"}
    groups: dict[str, list[str]] = defaultdict(list, {WRONG_VALUE: []})
    for name in sorted(expected - passed):
        groups[need_of(results.get(name))].append(name)

    print("\nFaults that the virtual GPU found in tests that pass:")
    for name in sorted(passed):
        for fault in results[name].faults:
            print(f"  {name}\n    {fault}")
    print("\nWhat the other tests need:")
    for need, names in sorted(groups.items(), key=lambda group: -len(group[1])):
        print(f"{len(names):5}  {need}", *(f"         {name}" for name in names), sep="\n")
    share = len(expected & passed) / max(len(expected), 1)
    print(f"\nPassed on the H100:    {len(expected)}")
    print(f"Of those, passed here: {len(expected & passed)} ({share:.1%})")
    print(f"Wrong values:          {len(groups[WRONG_VALUE])}")
    print(f"Passed here only:      {len(passed - expected)}")
    return share >= REQUIRED_SHARE and not groups[WRONG_VALUE]
