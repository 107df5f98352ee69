"""The tests that pass on an H100. Each class is named once, with its tests indented below it."""

import itertools
import textwrap
from collections.abc import Iterable
from pathlib import Path

_PATH = Path(__file__).with_name("passed_on_h100.txt")


def save(names: Iterable[str]) -> None:
    lines = []
    for owner, members in itertools.groupby(sorted(n.rsplit("::", 1) for n in names), lambda pair: pair[0]):
        tests = " ".join(test for _, test in members)
        lines += [
            owner,
            *(
                f"  {line}"
                for line in textwrap.wrap(tests, 108, break_long_words=False, break_on_hyphens=False)
            ),
        ]
    _PATH.write_text("\n".join(lines) + "\n")


def load() -> set[str]:
    names, owner = set(), ""
    for line in _PATH.read_text().splitlines():
        if line.startswith(" "):
            names |= {f"{owner}::{test}" for test in line.split()}
        else:
            owner = line
    return names
