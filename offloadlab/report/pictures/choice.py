"""Choose the few accesses that are worth a picture."""

from collections.abc import Iterable

from offloadlab.findings import Finding
from offloadlab.report.pictures.access import Access
from offloadlab.report.pictures.banks import banks_picture, extra_turns
from offloadlab.report.pictures.canvas import Picture
from offloadlab.report.pictures.elements import elements_picture
from offloadlab.report.pictures.race import race_picture
from offloadlab.report.pictures.sectors import sectors_picture, wasted_sectors
from offloadlab.trace import AccessSample, LaunchRecord, Trace


def _waste(access: Access) -> int:
    if access.sample.access == "atomic":
        return len(access.request.offsets) - len(set(access.request.offsets))
    return wasted_sectors(access) if access.sample.space == "global" else extra_turns(access)


def _counted_waste(launch: LaunchRecord, sample: AccessSample) -> int:
    """The whole launch's waste on the sample's line, since a sample holds only the first requests."""
    counters = launch.lines.get(sample.place, {}) if sample.place else {}
    prefix = f"{sample.space}_{sample.access}"
    if sample.access == "atomic":
        return counters.get(f"{prefix}s", 0) - counters.get(f"{prefix}_requests", 0)
    if sample.space == "shared":
        return counters.get(f"{prefix}_conflicts", 0)
    return counters.get(f"{prefix}_sectors", 0) - counters.get(f"{prefix}_ideal_sectors", 0)


def _most_telling(samples: Iterable[tuple[LaunchRecord, AccessSample]]) -> Access | None:
    """The most wasteful request of the most wasteful line, and otherwise the first by a full warp."""
    weighed = [(_counted_waste(launch, sample), sample) for launch, sample in samples]
    worst = max((waste for waste, _ in weighed), default=0)
    accesses = (
        Access(sample, request) for waste, sample in weighed if waste == worst for request in sample.requests
    )
    return max(accesses, key=lambda each: (worst and _waste(each), len(each.request.threads)), default=None)


def _samples(trace: Trace) -> list[tuple[LaunchRecord, AccessSample]]:
    return [(launch, sample) for launch in trace.launches for sample in launch.samples]


class Illustrator:
    """Draws each access once: beside the finding about its line if there is one, or else with its kernel."""

    def __init__(self, trace: Trace) -> None:
        self._samples = _samples(trace)
        self._drawn: list[AccessSample] = []

    def for_finding(self, finding: Finding) -> list[Picture]:
        if finding.sides:
            return [race_picture(finding.sides)]
        if finding.severity != "target":
            return []
        access = _most_telling(pair for pair in self._samples if pair[1].place == finding.place)
        return self._draw(access) if access and _waste(access) else []

    def for_kernel(self, launches: Trace) -> list[Picture]:
        chosen = (
            _most_telling(pair for pair in _samples(launches) if pair[1].space == space)
            for space in ("global", "shared")
        )
        return [picture for access in chosen if access for picture in self._draw(access)]

    def _draw(self, access: Access) -> list[Picture]:
        if any(sample is access.sample for sample in self._drawn):
            return []
        self._drawn.append(access.sample)
        # What slows atomics is sharing an element, which sectors and banks do not show.
        if access.sample.access == "atomic":
            return [elements_picture(access)]
        if access.sample.space == "global":
            return [elements_picture(access), sectors_picture(access)]
        return [*([elements_picture(access)] if _waste(access) else []), banks_picture(access)]
