"""A grade for the terminal."""

from collections.abc import Iterator

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from offloadlab.grading.evaluator import Grade
from offloadlab.grading.timed import Timing
from offloadlab.report.text import finding_text, indented, plain, prose, short_path

_OUTPUT_LINES = 10


def grade_text(grade: Grade, name: str = "") -> RenderableType:
    title = plain(name or short_path(grade.file), "bold")
    subject = f" ({grade.exercise.id})" if grade.exercise and not name else ""
    return Group(
        Text.assemble(title, subject, ": ", _verdict(grade)), indented(Group(*_details(grade))), Text()
    )


def _verdict(grade: Grade) -> Text:
    if not grade.graded or not grade.exercise:
        return Text("not graded", "bold magenta")
    score = f"{grade.score:g} / {grade.exercise.max_score:g}"
    if grade.faults:
        return Text(f"{score}, not correct yet", "bold red")
    return (
        Text(f"{score}, correct but slow", "bold yellow")
        if grade.exit_status
        else Text(f"{score}, full marks", "bold green")
    )


def _details(grade: Grade) -> Iterator[RenderableType]:
    if grade.failed_case and grade.graded:
        yield prose(f"It first goes wrong when {grade.failed_case}.")
    if grade.marks:
        yield _marks(grade)
    if grade.timing:
        yield prose(_timing(grade.timing))
    for finding in grade.findings:
        yield finding_text(finding, grade.file)
    if lines := grade.output.splitlines():
        shown = [line[:200] for line in lines[:_OUTPUT_LINES]] + ["..."] * (len(lines) > _OUTPUT_LINES)
        yield Group(Text(), Text("The program printed:"), indented(plain("\n".join(shown), "dim")))


def _marks(grade: Grade) -> Table:
    assert grade.exercise
    table = Table.grid(padding=(0, 2))
    table.add_column(justify="right", no_wrap=True)
    points = grade.exercise.correctness_points
    table.add_row(Text(f"{points:g} / {points:g}", "green"), "Right results at every size, with no fault")
    for mark in grade.marks:
        held_back = ", but an earlier target comes first" * (mark.value <= mark.limit and not mark.points)
        earned = Text(
            f"{mark.points:g} / {mark.max_points:g}", "green" if mark.points == mark.max_points else "yellow"
        )
        table.add_row(earned, plain(f"{mark.goal}: yours is {mark.value:.3g}{held_back}"))
    return table


def _timing(timing: Timing) -> str:
    return (
        f"Verified on {timing.card}, where {timing.case}: {timing.milliseconds:.3g} ms, beside"
        f" {timing.baseline_milliseconds:.3g} ms for CuPy's library (medians of {len(timing.repeats)}, launch"
        " included). The time carries no marks."
    )
