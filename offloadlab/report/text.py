"""Findings for the terminal. Whatever came from a program is shown as text, never as markup."""

import linecache
import re
from collections.abc import Iterator
from pathlib import Path

from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.text import Text

from offloadlab.findings import Finding, Place

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_COLOURS = {"fault": "red", "target": "yellow", "hint": "cyan"}
_MOST_LINES = 6
_WIDEST = 110


def show(*parts: RenderableType, stderr: bool = False) -> None:
    console = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    console.width = min(console.width, _WIDEST) if console.is_terminal else _WIDEST
    with console.capture() as rendered:
        console.print(Group(*parts))
    # Rich pads lines to the full width, which spoils copying them.
    text = "".join(f"{line.rstrip()}\n" for line in rendered.get().splitlines())
    encoding = console.encoding
    print(text.encode(encoding, "replace").decode(encoding), end="", file=console.file, flush=True)


def plain(text: object, style: str = "") -> Text:
    return Text(_CONTROL.sub("", str(text)), style)


def prose(text: str, style: str = "") -> Text:
    shown = plain(text, style)
    shown.highlight_regex(r"`[^`\n]+`", "bold")
    return shown


def indented(content: RenderableType, by: int = 2) -> Padding:
    return Padding(content, (0, 0, 0, by), expand=False)


def short_path(file: str | Path) -> str:
    path = Path(file).absolute()
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def source_line(place: Place) -> str:
    return linecache.getline(place.file, place.line).strip().expandtabs(4)[:200]


def _excerpt(finding: Finding) -> Iterator[Text]:
    places = sorted([*filter(None, [finding.place]), *finding.related][:_MOST_LINES])
    for place in places:
        if code := source_line(place):
            marker = ">" if place == finding.place else " "
            yield Text.assemble((f"{marker} {place.line:>4} | ", "dim"), plain(code))


def finding_text(finding: Finding, about: Path | None = None) -> RenderableType:
    """`about` is the file under discussion, whose name need not be repeated."""
    where = ""
    if place := finding.place:
        is_known = about is not None and Path(place.file) == about.absolute()
        where = f" on line {place.line}" + ("" if is_known else f" of {short_path(place.file)}")
    heading = Text.assemble(
        plain(finding.kind.replace("_", " "), f"bold {_COLOURS[finding.severity]}"), plain(where)
    )
    details = [
        prose(finding.message),
        *_excerpt(finding),
        *([prose(finding.advice)] if finding.advice else []),
    ]
    return Group(Text(), heading, indented(Group(*details)))
