"""What every front end shares: the current device, and where in the program a call came from."""

import inspect
import re
import traceback
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

from offloadlab.calls import Driver
from offloadlab.findings import Finding, FindingError, Place, stop, unsupported

E = TypeVar("E", bound=BaseException)

_PACKAGE = re.escape(str(Path(__file__).parents[1]))
_LIBRARY = re.compile(
    rf"^<frozen |^{_PACKAGE}[/\\](?!exercises)"
    r"|[/\\]lib[/\\](python[\d.]+[/\\])?(?!site-packages|dist-packages)\w+\.py$"
    r"|-packages[/\\](numba|numba_cuda|numpy|cupy|cupyx|cuda|llvmlite|nvidia)[/\\](?!.*tests)",
    re.IGNORECASE,
)
_KERNEL_SUFFIXES = (".cu", ".cuh", ".cpp", ".c", ".h", ".hpp", ".ptx", ".txt")

_drivers: list[Driver] = []
opened_kernel_files: deque[str] = deque(maxlen=32)


def use(new: Driver) -> None:
    _drivers[:] = [new]


def driver() -> Driver:
    return _drivers[0]


def watch_opened_files(event: str, arguments: tuple[Any, ...]) -> None:
    """CUDA C++ reaches us as a string. Knowing which files were read lets a finding point into them."""
    if event == "open" and str(arguments[0]).endswith(_KERNEL_SUFFIXES):
        opened_kernel_files.append(str(Path(str(arguments[0])).absolute()))


def is_library(filename: str) -> bool:
    return bool(_LIBRARY.search(filename))


def callers() -> Iterator[Place]:
    """The program's own lines on the call stack, innermost first."""
    for frame, line in traceback.walk_stack(inspect.currentframe()):
        if not is_library(frame.f_code.co_filename):
            yield Place(frame.f_code.co_filename, line)


def caller() -> Place | None:
    return next(callers(), None)


def mistake(kind: str, message: str, advice: str = "") -> FindingError:
    """A fault at the line that called us. It is recorded even if the program catches the exception."""
    error = stop(kind, message, advice, caller())
    driver().note(error.finding)
    return error


def explained(error: E, finding: Finding) -> E:
    """The library's own exception, which programs may catch, with what to say if none does."""
    error.finding = finding  # type: ignore[attr-defined]
    return error


def missing(name: str, error_type: type[E]) -> E:
    finding = unsupported(f"`{name}`").finding
    return explained(error_type(finding.message), finding)


def finding_for(error: BaseException) -> Finding:
    """What to tell the author of a program that stopped with this exception."""
    frames = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    place = next((Place(*frame) for frame in reversed(frames) if not is_library(frame[0])), None)
    finding = getattr(error, "finding", None)
    if isinstance(finding, Finding):
        finding.place = finding.place or place
        return finding
    if isinstance(error, SyntaxError):
        where = Place(error.filename, error.lineno) if error.filename and error.lineno else place
        return Finding("compile_error", f"Python cannot read this: {error.msg}.", where)
    if isinstance(error, MemoryError):
        return Finding("out_of_memory", "The program asks for more memory than there is.", place)
    summary = "".join(traceback.format_exception_only(error)).strip()
    return Finding("crash", f"The program stops with {summary[:2000]}", place)


def fractional_size(what: str, sizes: object) -> tuple[str, str]:
    advice = "`/` gives a float. To round up with whole numbers, write `(n + threads - 1) // threads`."
    return f"The {what} is `{sizes!r:.80}`, and its sizes must be integers.", advice
