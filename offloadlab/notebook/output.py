"""Reports as a notebook shows them: HTML, with the terminal's text for front ends that have none."""

from pathlib import Path
from typing import Any

from IPython.display import display
from markupsafe import Markup
from rich.console import RenderableType

from offloadlab.grading.evaluator import Grade
from offloadlab.report import html
from offloadlab.report.grades import grade_text
from offloadlab.report.profile import trace_text
from offloadlab.report.text import as_string, prose
from offloadlab.trace import Trace

Bundle = dict[str, str]


def _bundle(report: Markup, text: RenderableType) -> Bundle:
    return {"text/html": html.fragment(report), "text/plain": as_string(text).strip("\n")}


def grade_bundle(grade: Grade) -> Bundle:
    return _bundle(html.grade_html(grade), grade_text(grade))


def trace_bundle(trace: Trace, about: Path | None = None, with_profile: bool = True) -> Bundle:
    return _bundle(html.trace_html(trace, about, with_profile), trace_text(trace, about, with_profile))


def show(bundle: Bundle) -> None:
    display(bundle, raw=True)


def say(text: str) -> None:
    show(_bundle(html.notice_html(text), prose(text)))


def register_formatters(shell: Any) -> None:
    """A `Grade` or a `Trace` at the end of a cell is shown as its report, though neither knows of reports."""
    formatters = shell.display_formatter
    formatters.mimebundle_formatter.for_type(Grade, grade_bundle)
    formatters.mimebundle_formatter.for_type(Trace, trace_bundle)
