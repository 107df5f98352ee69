"""A trace as a profile for the terminal, with Nsight Compute's name for each figure."""

from collections import Counter
from collections.abc import Iterator

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from offloadlab.report.text import finding_text, indented, plain, source_line
from offloadlab.trace import LaunchRecord, Trace

_LINES_SHOWN = 8
_NSIGHT_OPERATIONS = {"load": "ld", "store": "st", "atomic": "{atom,red}"}
_FLOAT_PREFIXES = {"float16": "h", "float32": "f", "float64": "d"}
_DIRECTIONS = {"h2d": "to the device", "d2h": "to the host", "d2d": "within the device"}
_LINE_COLUMNS = {
    "instructions": ("warp_instructions",),
    "sectors": ("global_load_sectors", "global_store_sectors"),
    "ideal": ("global_load_ideal_sectors", "global_store_ideal_sectors"),
    "conflicts": ("shared_load_conflicts", "shared_store_conflicts"),
    "atomics": ("global_atomics", "shared_atomics"),
    "divergent": ("divergent_branches",),
}


def trace_text(trace: Trace, with_profile: bool = True) -> RenderableType:
    parts = list(_profile(trace)) if with_profile else []
    parts += [finding_text(finding) for finding in trace.findings]
    if with_profile and not trace.faults:
        parts += [Text(), Text("No faults found.", "bold green")]
    return Group(*parts)


def _profile(trace: Trace) -> Iterator[RenderableType]:
    kernels: dict[str, Trace] = {}
    for launch in trace.launches:
        kernels.setdefault(launch.kernel, Trace()).launches.append(launch)
    for name, launches in kernels.items():
        last, count = launches.launches[-1], len(launches.launches)
        times = "1 launch" if count == 1 else f"{count:,} launches summed, the last"
        yield Text.assemble(
            "\n", plain(name, "bold"), f": {times} with grid {last.grid} and block {last.block}"
        )
        yield indented(Group(_counter_table(launches), _line_table(launches)))
    for direction, words in _DIRECTIONS.items():
        if sizes := [transfer.bytes for transfer in trace.transfers if transfer.direction == direction]:
            yield Text(
                f"Copied {words}: {sum(sizes):,} bytes in {len(sizes):,}"
                f" {'copy' if len(sizes) == 1 else 'copies'}"
            )


def _rows(totals: Counter[str], launches: list[LaunchRecord]) -> Iterator[tuple[str, float, str]]:
    for access, operation in _NSIGHT_OPERATIONS.items():
        for name, label in (("requests", "requests"), ("sectors", "sectors")):
            metric = f"l1tex__t_{name}_pipe_lsu_mem_global_op_{operation}"
            yield f"global {access} {label}", totals[f"global_{access}_{name}"], metric
        yield (
            "  ideal sectors",
            totals[f"global_{access}_ideal_sectors"],
            "memory_l2_theoretical_sectors_global_ideal",
        )
    for access in ("load", "store"):
        operation = _NSIGHT_OPERATIONS[access]
        yield (
            f"shared {access} wavefronts",
            totals[f"shared_{access}_wavefronts"],
            f"l1tex__data_pipe_lsu_wavefronts_mem_shared_op_{operation}",
        )
        yield (
            "  bank conflicts",
            totals[f"shared_{access}_conflicts"],
            f"l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_{operation}",
        )
    yield "shared atomic requests", totals["shared_atomic_requests"], "smsp__inst_executed_op_shared_atom"
    yield "warp instructions (PTX)", totals["warp_instructions"], "smsp__inst_executed"
    lanes = totals["thread_instructions"] / max(totals["warp_instructions"], 1)
    yield "active lanes of 32", round(lanes, 1), "smsp__thread_inst_executed_per_inst_executed"
    yield "divergent branches", totals["divergent_branches"], "smsp__sass_branch_targets_threads_divergent"
    for name, p in _FLOAT_PREFIXES.items():
        yield (
            f"{name} operations",
            totals[f"{name}_operations"],
            f"smsp__sass_thread_inst_executed_op_{{{p}add,{p}mul,{p}fma}}_pred_on",
        )
    yield (
        "integer operations",
        totals["integer_operations"],
        "smsp__sass_thread_inst_executed_op_integer_pred_on",
    )
    yield (
        "longest thread's instructions",
        max(each.counters["longest_thread_instructions"] for each in launches),
        "",
    )
    yield "registers per thread", launches[-1].registers, "launch__registers_per_thread"
    yield "spilled bytes per thread", launches[-1].spill_bytes, "sass__inst_executed_register_spilling"
    yield "shared bytes per block", launches[-1].shared_bytes, "launch__shared_mem_per_block_{static,dynamic}"
    yield (
        "theoretical occupancy, %",
        round(100 * launches[-1].occupancy, 1),
        "sm__maximum_warps_per_active_cycle_pct",
    )


def _counter_table(trace: Trace) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    table.add_column("Counter", no_wrap=True)
    table.add_column("Value", justify="right", no_wrap=True)
    table.add_column("In Nsight Compute", style="dim", overflow="fold")
    above = 0.0
    for label, value, metric in _rows(trace.totals(), trace.launches):
        # A zero is worth showing only beneath the figure that it qualifies.
        if value or label.startswith(" ") and above:
            table.add_row(label, f"{value:,}", metric)
        above = value
    return table


def _line_table(trace: Trace) -> RenderableType:
    lines = trace.by_line()
    values = {
        place: [sum(counters[name] for name in names) for names in _LINE_COLUMNS.values()]
        for place, counters in lines.items()
    }
    costliest = sorted(values, key=lambda place: -(values[place][0] + sum(values[place][1:])))[:_LINES_SHOWN]
    used = [
        column for column in range(len(_LINE_COLUMNS)) if any(values[place][column] for place in costliest)
    ]
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for heading in ("line", *(list(_LINE_COLUMNS)[column] for column in used), "lanes"):
        table.add_column(heading, justify="right", no_wrap=True)
    table.add_column("", overflow="ellipsis")
    for place in sorted(costliest):
        lanes = lines[place]["thread_instructions"] / max(lines[place]["warp_instructions"], 1)
        figures = [f"{values[place][column]:,}" if values[place][column] else "" for column in used]
        code = plain(source_line(place))
        code.no_wrap = True
        table.add_row(str(place.line), *figures, f"{lanes:.0f}", code)
    return Group(Text(), table, Text())
