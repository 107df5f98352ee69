from offloadlab.grading import catalogue
from offloadlab.grading.evaluator import grade
from offloadlab.report.grades import grade_text
from offloadlab.report.text import prose, show

_ANSWERS = {
    "broken": "The first answer often gives the right result on a real GPU. It is still wrong.",
    "slow": "The second is right, but gives each thread a whole row.",
    "good": "The third is the first with the missing line, and is written in Numba.",
}


def main() -> int:
    exercise = catalogue.load(catalogue.root() / "_demo")
    show(prose(f"Three answers to one task, run on the virtual GPU. {exercise.statement}\n"))
    grades = []
    for name, introduction in _ANSWERS.items():
        grades.append(grade(exercise.folder / f"{name}.py", exercise))
        show(prose(introduction, "italic"), grade_text(grades[-1], f"{name}.py"))
    show(prose("Your turn: `offloadlab start exercises` writes the starters."))
    return 0 if all(each.graded for each in grades) and grades[-1].exit_status == 0 else 2
