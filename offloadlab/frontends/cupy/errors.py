"""CuPy's exceptions, which programs catch by class, and the way that a gap of ours names itself."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, ClassVar, cast

from offloadlab.findings import FindingError
from offloadlab.frontends import context


class CUDARuntimeError(RuntimeError):
    pass


class CUDADriverError(RuntimeError):
    pass


class OutOfMemoryError(MemoryError):
    pass


class CompileException(Exception):
    pass


@cache
def _finding_error(real: type) -> type[FindingError]:
    return type(real.__name__, (FindingError, real), {})


def also(real: type[Exception], error: FindingError) -> FindingError:
    """The same finding, which can be caught as what CuPy raises for that mistake."""
    return _finding_error(cast(type, real))(error.finding)


@contextmanager
def raising(real: type[Exception], kind: str) -> Iterator[None]:
    try:
        yield
    except FindingError as error:
        raise (also(real, error) if error.finding.kind == kind else error) from None


def not_on_device(value: object) -> TypeError:
    return TypeError(f"Unsupported type {type(value)}")


class Partial:
    """A class that lacks the attributes in `_lacks`, which CuPy's has."""

    _lacks: ClassVar[str] = ""

    def __getattr__(self, name: str) -> Any:
        owner = type(self).__name__
        if name in self._lacks.split():
            raise context.missing(f"{owner}.{name}", AttributeError)
        raise AttributeError(f"'{owner}' object has no attribute '{name}'")
