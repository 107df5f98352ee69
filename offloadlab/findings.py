"""What offloadlab has to say about a program, as plain data."""

from dataclasses import dataclass, field
from typing import Any, Literal

Severity = Literal["fault", "target", "hint"]


@dataclass(frozen=True, order=True)
class Place:
    file: str
    line: int


@dataclass(frozen=True)
class Side:
    """One of the two accesses in a race: "thread 3 of block 0", "reads", "`tile[3][0]`"."""

    who: str
    verb: str
    what: str
    place: Place | None


@dataclass
class Finding:
    """`message` says what happened; `advice` says why it matters and what to try.

    Only a "fault" makes an answer incorrect. `related` holds the other lines that take part.
    """

    kind: str
    message: str
    place: Place | None = None
    advice: str = ""
    severity: Severity = "fault"
    related: list[Place] = field(default_factory=list)
    sides: list[Side] = field(default_factory=list)  # of a race, the earlier first

    def as_json(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "file": self.place.file if self.place else None,
            "line": self.place.line if self.place else None,
            "message": self.message,
            "advice": self.advice,
            "severity": self.severity,
            "related": [{"file": place.file, "line": place.line} for place in self.related],
        }


class FindingError(Exception):
    """Stops a program with a finding, which is shown in place of a traceback."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(f"{finding.message} {finding.advice}".strip())
        self.finding = finding


def stop(kind: str, message: str, advice: str = "", place: Place | None = None) -> FindingError:
    return FindingError(Finding(kind, message, place, advice))


def unsupported(feature: str, place: Place | None = None) -> FindingError:
    return stop(
        "unsupported",
        f"The virtual GPU does not support {feature}.",
        "This is a gap in offloadlab, not a mistake in your code.",
        place,
    )
