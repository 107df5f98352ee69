"""Where a command may write a report."""

from collections.abc import Iterable
from pathlib import Path

from offloadlab.findings import stop

_WORK_SUFFIXES = (".py", ".ipynb", ".cu", ".cl", ".c")


def destination(path: Path | None, taken: Iterable[Path | None]) -> Path | None:
    """Settled before the run, which may be long and may change folder."""
    if path is None:
        return None
    # A forgotten file name, as in `--html one.py two.py`, must not cost a student their answer.
    is_work = path.suffix in _WORK_SUFFIXES or path.resolve() in (each.resolve() for each in taken if each)
    if is_work or path.is_dir() or not path.absolute().parent.is_dir():
        raise stop("bad_input", f"The report cannot be written to {path}.")
    return path.absolute()
