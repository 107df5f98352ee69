"""Verify and time an answer on a real GPU, beside the exercise's baseline."""

import statistics
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import numpy as np

from offloadlab.findings import FindingError, stop
from offloadlab.grading.cases import Case
from offloadlab.grading.catalogue import DECLARATION
from offloadlab.grading.channel import Command, Inspect, Load, Time
from offloadlab.grading.exercise import Exercise, Output
from offloadlab.grading.limits import MIB, Limits
from offloadlab.grading.process import Worker
from offloadlab.measure.card import Card, Staged

REPEATS = 5
GPU_LIMITS = Limits(cpu_seconds=120, wall_seconds=300, host_bytes=8192 * MIB)


@dataclass(frozen=True)
class Timing:
    """Medians in milliseconds. They include the time that Python takes to launch."""

    card: str
    case: str
    milliseconds: float
    baseline_milliseconds: float
    floor_milliseconds: float
    repeats: list[float]


def _ask(worker: Worker, command: Command) -> object:
    reply = worker.ask(command)
    if reply.finding:
        raise FindingError(reply.finding)
    return reply.value


def _inspect(worker: Worker) -> Card:
    try:
        return msgspec.convert(_ask(worker, Inspect()), Card)
    except FindingError as error:
        cause = error.finding.message.removeprefix("The program stops with ")
        advice = "Leave out `--device cuda`, or run `offloadlab doctor` to see what is missing."
        raise stop("unavailable", f"No real GPU can be used: {cause}", advice) from None


def find_card() -> Card:
    with Worker("cuda", GPU_LIMITS) as worker:
        return _inspect(worker)


def _stage(case: Case, folder: Path) -> list[Staged]:
    staged = []
    for name, value in case.arguments.items():
        entry = Staged(name, np.dtype(value.dtype).str, value.shape, str(folder / name), is_output=False)
        if isinstance(value, Output):
            entry = replace(entry, is_output=True, zeroed=value.zeroed)
        else:
            value.tofile(entry.file)
        staged.append(entry)
    return staged


def _verify(case: Case, staged: list[Staged]) -> None:
    for entry in (entry for entry in staged if entry.is_output):
        file, count = Path(entry.file), int(np.prod(entry.shape))
        if not file.is_file() or file.stat().st_size != count * np.dtype(entry.dtype).itemsize:
            raise stop("crash", "The program's output does not reach the grader.")
        if finding := case.check_output(entry.name, np.fromfile(file, entry.dtype).reshape(entry.shape)):
            finding.message = f"On the real GPU, when {case.description}: {finding.message}"
            raise FindingError(finding)


def time_answer(path: Path, exercise: Exercise, rng: np.random.Generator) -> Timing:
    """Every repeat has new values and is verified. The baseline has a process of its own."""
    times: list[float] = []
    baseline_times: list[float] = []
    with (
        tempfile.TemporaryDirectory() as folder,
        Worker("cuda", GPU_LIMITS) as baseline,
        Worker("cuda", GPU_LIMITS) as answer,
    ):
        card = _inspect(baseline)
        _ask(baseline, Load(str(exercise.folder / DECLARATION), "baseline"))
        _ask(answer, Load(str(path)))
        for _ in range(REPEATS):
            case = Case.draw(exercise, rng, exercise.timed_size)
            staged = _stage(case, Path(folder))
            elapsed = _ask(answer, Time(staged))
            _verify(case, staged)
            times.append(elapsed if isinstance(elapsed, float) else 0.0)
            try:
                baseline_times.append(msgspec.convert(_ask(baseline, Time(staged)), float))
            except FindingError as error:
                raise stop(
                    "unavailable", f"The baseline does not run here. {error.finding.message}"
                ) from None
    least_bytes = sum(int(np.prod(entry.shape)) * np.dtype(entry.dtype).itemsize for entry in staged)
    floor = card.floor_milliseconds(least_bytes, exercise.timed_operations)
    if not all(floor <= each < float("inf") for each in times):
        message = (
            f"A time of {min(times):.3g} ms is refused: this card needs at least {floor:.3g} ms for the job."
        )
        raise stop(
            "wrong_result", message, "The work must all happen inside `solve`, with the timer left alone."
        )
    medians = statistics.median(times), statistics.median(baseline_times)
    return Timing(card.name, case.description, *medians, floor, times)
