"""Grade a cell, by handing it to the evaluator as a file."""

import os
import tempfile
from pathlib import Path
from typing import Literal

from offloadlab.grading.evaluator import Grade, grade
from offloadlab.grading.exercise import Exercise
from offloadlab.notebook.cells import remember

_ALONE = "The cell is graded alone, as a file is. Put its imports and definitions in it."


def grade_cell(text: str, exercise: Exercise, device: Literal["virtual", "cuda"], seed: int | None) -> Grade:
    # An answer runs in its file's folder, and a cell expects to find its `.cu` files in the notebook's.
    folder = Path.cwd() if os.access(Path.cwd(), os.W_OK) else None
    with tempfile.NamedTemporaryFile(
        "w", encoding="utf-8", prefix=".cell-", suffix=".py", dir=folder
    ) as file:
        file.write(text)
        file.flush()
        result = grade(Path(file.name), exercise, device, seed)
    remember(result.file, text)
    for finding in result.faults:
        if finding.kind == "crash" and "NameError" in finding.message:
            finding.advice = _ALONE
    return result
