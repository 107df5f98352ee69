"""What a program did on the virtual GPU."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Literal

from offloadlab.calls import Dim3
from offloadlab.findings import Finding, Place


@dataclass
class LaunchRecord:
    """`seconds` is the time that the engine took, which says nothing about a GPU's."""

    kernel: str
    grid: Dim3
    block: Dim3
    place: Place | None
    seconds: float
    counters: dict[str, int]
    lines: dict[Place, dict[str, int]]
    registers: int
    barriers: int
    spill_bytes: int
    shared_bytes: int
    occupancy: float

    def as_json(self) -> dict[str, Any]:
        return {
            "kernel": self.kernel,
            "grid": list(self.grid),
            "block": list(self.block),
            "seconds": self.seconds,
            "counters": self.counters,
            "registers": self.registers,
            "spill_bytes": self.spill_bytes,
            "shared_bytes": self.shared_bytes,
            "occupancy_percent": 100 * self.occupancy,
            "lines": [
                {"file": place.file, "line": place.line, "counters": counters}
                for place, counters in sorted(self.lines.items())
            ],
        }


@dataclass(frozen=True)
class Transfer:
    direction: Literal["h2d", "d2h", "d2d"]
    bytes: int


@dataclass
class Trace:
    launches: list[LaunchRecord] = field(default_factory=list)
    transfers: list[Transfer] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)

    @property
    def faults(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "fault"]

    def add(self, finding: Finding) -> None:
        """A kernel launched in a loop makes the same mistake each time, and is told once."""
        for seen in self.findings:
            # The device does not know which line called it. The program says so later, if it stops.
            if (seen.kind, seen.message) == (finding.kind, finding.message):
                seen.place = seen.place or finding.place
            if (seen.kind, seen.place) == (finding.kind, finding.place):
                return
        self.findings.append(finding)

    def total(self, counter: str) -> int:
        return sum(launch.counters[counter] for launch in self.launches)

    def totals(self) -> Counter[str]:
        return sum((Counter(launch.counters) for launch in self.launches), Counter())

    def by_line(self) -> dict[Place, Counter[str]]:
        lines: dict[Place, Counter[str]] = {}
        for launch in self.launches:
            for place, counters in launch.lines.items():
                lines.setdefault(place, Counter()).update(counters)
        return lines

    def as_json(self) -> dict[str, Any]:
        return {
            "launches": [launch.as_json() for launch in self.launches],
            "transfers": [{"direction": each.direction, "bytes": each.bytes} for each in self.transfers],
            "faults": [finding.as_json() for finding in self.faults],
            "hints": [finding.as_json() for finding in self.findings if finding.severity == "hint"],
        }
