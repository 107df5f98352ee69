"""Findings for the terminal. Whatever came from a program is shown as text, never as markup."""

from pathlib import Path
from typing import Any

from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.text import Text

from offloadlab.findings import Finding
from offloadlab.report.wording import QUOTED_CODE, excerpt, heading, printable

_COLOURS = {"fault": "red", "target": "yellow", "hint": "cyan"}
_WIDEST = 110
_LITERAL: dict[str, Any] = {"markup": False, "highlight": False, "emoji": False}


def _rendered(console: Console, parts: tuple[RenderableType, ...]) -> str:
    with console.capture() as rendered:
        console.print(Group(*parts))
    # Rich pads lines to the full width, which spoils copying them.
    return "".join(f"{line.rstrip()}\n" for line in rendered.get().splitlines())


def as_string(*parts: RenderableType) -> str:
    return _rendered(Console(width=_WIDEST, color_system=None, force_jupyter=False, **_LITERAL), parts)


def show(*parts: RenderableType, stderr: bool = False) -> None:
    console = Console(stderr=stderr, **_LITERAL)
    console.width = min(console.width, _WIDEST) if console.is_terminal else _WIDEST
    text, encoding = _rendered(console, parts), console.encoding
    print(text.encode(encoding, "replace").decode(encoding), end="", file=console.file, flush=True)


def plain(text: object, style: str = "") -> Text:
    return Text(printable(text), style)


def prose(text: str, style: str = "") -> Text:
    shown = plain(text, style)
    shown.highlight_regex(QUOTED_CODE, "bold")
    return shown


def indented(content: RenderableType, by: int = 2) -> Padding:
    return Padding(content, (0, 0, 0, by), expand=False)


def finding_text(finding: Finding, about: Path | None = None) -> RenderableType:
    kind, where = heading(finding, about)
    details = [
        prose(finding.message),
        *(
            Text.assemble((f"{'>' if line.is_blamed else ' '} {line.number:>4} | ", "dim"), plain(line.code))
            for line in excerpt(finding)
        ),
        *([prose(finding.advice)] if finding.advice else []),
    ]
    title = Text.assemble(plain(kind, f"bold {_COLOURS[finding.severity]}"), plain(where))
    return Group(Text(), title, indented(Group(*details)))
