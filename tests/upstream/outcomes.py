"""What became of each test, as lines of JSON, so that a run that is cut short keeps what it has."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path


@dataclass
class Outcome:
    """`status` is passed, skipped, unsupported, mismatch (a failed assertion), error or crashed."""

    name: str
    status: str = "passed"
    reason: str = ""
    seconds: float = 0
    faults: list[str] = field(default_factory=list)


def append(path: Path, outcome: Outcome) -> None:
    with path.open("a") as file:
        print(json.dumps(asdict(outcome)), file=file)


def load(path: Path) -> dict[str, Outcome]:
    outcomes = (Outcome(**json.loads(line)) for line in path.read_text().splitlines())
    return {outcome.name: outcome for outcome in outcomes}
