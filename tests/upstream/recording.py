"""A pytest plugin that writes down each test's outcome, on either kind of GPU."""

import re
from collections.abc import Generator
from pathlib import Path
from typing import Any

import outcomes
import pytest
from outcomes import Outcome

_UNSUPPORTED = re.compile(r"The virtual GPU does not support (.*?)\.(?:\s|$)")


def name_of(item: pytest.Item) -> str:
    """A name that does not depend on where the package is installed."""
    parts = [item.path.stem, *item.nodeid.split("::")[1:]]
    return "::".join(parts).replace(" ", "_")


@pytest.fixture(scope="class")
def initialize_from_pytest_config(request: pytest.FixtureRequest) -> None:
    """The suite asks for this fixture, which its package does not ship."""
    request.cls._dump_failed_filechecks = False


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--results", type=Path)


def pytest_configure(config: pytest.Config) -> None:
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(_Recorder(config.getoption("results")))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, Any]:
    report = yield
    report.test_name = name_of(item)
    if report.skipped:
        report.verdict = "skipped", "expected to fail" if hasattr(report, "wasxfail") else report.longrepr[2]
    elif report.failed and call.excinfo:
        # A child process's error reaches us only as text.
        error = call.excinfo.value
        if feature := _UNSUPPORTED.search(f"{error} {getattr(error, 'stderr', '')} "):
            report.verdict = "unsupported", feature[1]
        else:
            is_mismatch = isinstance(error, AssertionError | pytest.fail.Exception)
            summary = " ".join(call.excinfo.exconly().split())[:300]
            report.verdict = "mismatch" if is_mismatch else "error", summary
    return report


class _Recorder:
    """A test has a report for each phase and subtest. The worst of them counts."""

    _BEST_FIRST = ("passed", "skipped", "unsupported", "error", "mismatch", "crashed")

    def __init__(self, path: Path) -> None:
        self.path = path
        self.running: dict[str, Outcome] = {}

    def pytest_runtest_logreport(self, report: Any) -> None:
        outcome = self.running.setdefault(report.nodeid, Outcome(getattr(report, "test_name", report.nodeid)))
        is_subtest, has_crashed = isinstance(report, pytest.SubtestReport), report.when == "???"
        status, reason = getattr(report, "verdict", ("error" if report.failed else "passed", ""))
        if has_crashed:
            status, reason = "crashed", "the process died"
        if is_subtest and report.skipped:
            return
        if self._BEST_FIRST.index(status) > self._BEST_FIRST.index(outcome.status):
            outcome.status, outcome.reason = status, reason
        outcome.seconds += 0 if is_subtest else round(report.duration, 2)
        if has_crashed or report.when == "teardown":
            outcome.faults = [value for key, value in report.user_properties if key == "fault"]
            outcomes.append(self.path, self.running.pop(report.nodeid))
