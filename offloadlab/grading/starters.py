"""Make starters from solutions, so that the two cannot drift apart, and hand them out.

python -m offloadlab.grading.starters SOLUTIONS    rewrites the starters in the package
"""

import re
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path

from offloadlab.grading import catalogue
from offloadlab.grading.exercise import LANGUAGES, Exercise

_SOLUTION = re.compile(r"^( *)(#|//) BEGIN SOLUTION: (.*)\n(?s:.*?)\2 END SOLUTION\n", re.MULTILINE)
_WIDTH = 100


def statement(exercise: Exercise) -> str:
    """The task and its marks."""
    lines = [f"- {exercise.correctness_points:g} for right results at every size, with no fault."]
    for target in exercise.targets:
        needs = f" It needs marks for {target.needs.name}." if target.needs else ""
        lines.append(
            f"- {target.points:g} for {target.name}. {target.goal} (half marks up to"
            f" {target.half_limit:g}).{needs}"
        )
    marks = "\n".join(textwrap.fill(line, _WIDTH, subsequent_indent="  ") for line in lines)
    task = textwrap.dedent(exercise.statement).strip()
    return f"{exercise.title}\n\n{task}\n\nMarks, out of {exercise.max_score:g}:\n{marks}"


def starter_from(exercise: Exercise, solution: str) -> str:
    def blank(match: re.Match[str]) -> str:
        indent, comment, task = match.groups()
        return f"{indent}{comment} TODO: {task}\n" + f"{indent}pass\n" * (comment == "#" and bool(indent))

    header = f"# exercise: {exercise.id}\n"
    code = _SOLUTION.sub(blank, solution.removeprefix(header))
    how = "Grade it with `offloadlab check` and this file's name."
    return f'{header}"""{statement(exercise)}\n\n{how}\n"""\n\n{code}'


def generated(solutions: Path) -> Iterator[tuple[Path, str]]:
    for exercise in catalogue.course().values():
        for language in LANGUAGES:
            solution = solutions / exercise.id / exercise.file_name(language)
            if solution.exists():
                yield exercise.starter(language), starter_from(exercise, solution.read_text("utf-8"))


def hand_out(folder: Path) -> Iterator[tuple[Path, bool]]:
    """Each starter's place under the folder, and whether it was written. Nothing is ever overwritten."""
    for exercise in catalogue.course().values():
        for language in exercise.languages:
            path = (
                folder
                / f"{exercise.position[0]:02}_{exercise.id.replace('-', '_')}"
                / exercise.file_name(language)
            )
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                with path.open("xb") as file:
                    file.write(exercise.starter(language).read_bytes())
            except FileExistsError:
                yield path, False
            else:
                yield path, True


if __name__ == "__main__":
    for starter, text in generated(Path(sys.argv[1])):
        starter.write_text(text, "utf-8")
