"""A pytest plugin that leaves out the tests that could harm a shared GPU."""

from fnmatch import fnmatchcase

import managed_guard
import pytest
from recording import name_of

LEFT_OUT = [
    # These call cuda.managed_array.
    "*managed*",
    # Its leak check reads the runtime's statistics through managed arrays.
    "test_array_reductions::*",
    # Threads wait on a barrier that another thread may not have initialised, so it could spin forever.
    "test_cooperative_groups::*::test_external_cooperative_func",
]


def pytest_configure() -> None:
    if not managed_guard.is_installed():
        raise pytest.UsageError(
            "Managed memory is not forbidden in this process. Start the suite with run.py."
        )


def pytest_runtest_setup() -> None:
    if not managed_guard.is_installed():
        pytest.exit("A test has undone the guard against managed memory.")


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    unsafe = [item for item in items if any(fnmatchcase(name_of(item), pattern) for pattern in LEFT_OUT)]
    items[:] = [item for item in items if item not in unsafe]
    config.hook.pytest_deselected(items=unsafe)
