"""Record what a real GPU does with a folder of conformance cases.

    python record.py FOLDER OUT.json

Every case without a planted fault runs twice for its results, and twice more under Nsight Compute (`ncu`)
for its counters. Figures that differ between the two are printed, and the lower one is kept, since
contention only adds. A case that fails, or whose results differ, is left out, and the exit status is 1.
"""

import csv
import json
import os
import runpy
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

REPEATS = 2
SECONDS_PER_FILE = 60
METRICS = {
    "counters": {
        "global_load_requests": "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum",
        "global_load_sectors": "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum",
        "global_store_requests": "l1tex__t_requests_pipe_lsu_mem_global_op_st.sum",
        "global_store_sectors": "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum",
        "shared_load_conflicts": "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum",
        "shared_store_conflicts": "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_st.sum",
    },
    "context": {
        "shared_load_wavefronts": "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum",
        "shared_store_wavefronts": "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_st.sum",
        "registers": "launch__registers_per_thread",
        "occupancy_percent": "sm__maximum_warps_per_active_cycle_pct",
    },
}


def launch_cases(folder, journal, *names):
    """The child process. It logs each case as it ends, so that a crash loses only that case."""
    run_case = runpy.run_path(str(Path(__file__).with_name("run.py")))["main"]
    latest = Path(journal).with_suffix(".latest")
    for name in names:
        runs = []
        for _ in range(REPEATS):
            run_case(folder, latest, name)
            runs.append(json.loads(latest.read_text())[name])
        with Path(journal).open("a") as lines:
            print(json.dumps([name, runs]), file=lines)


def run_child(folder, names, wrapper=(), timeout=None):
    """Return the results of each repeat of the cases that finished."""
    with tempfile.TemporaryDirectory() as scratch:
        journal = Path(scratch, "journal")
        journal.touch()
        command = [*wrapper, sys.executable, __file__, "--child", folder, journal, *names]
        quiet = os.environ | {"NUMBA_CUDA_LOW_OCCUPANCY_WARNINGS": "0"}
        try:
            subprocess.run(command, env=quiet, timeout=timeout, check=False)
        except subprocess.TimeoutExpired:
            print(f"no end after {timeout} s", flush=True)
        return dict(json.loads(line) for line in journal.read_text().splitlines())


def record_results(folder, names):
    """A failed launch can spoil the CUDA context, so the cases after it get a new process."""
    results = {}
    while names:
        finished = run_child(folder, names, timeout=SECONDS_PER_FILE)
        results |= finished
        if len(finished) < len(names):
            print(f"failed: {names[len(finished)]}", flush=True)
        names = names[len(finished) + 1 :]
    return results


def profile(folder, names, log):
    """Return ncu's rows, one for each launch, in launch order."""
    metrics = ",".join(metric for group in METRICS.values() for metric in group.values())
    options = ["--clock-control", "none", "--csv", "--page", "raw", "--print-units", "base"]
    run_child(folder, names, wrapper=["ncu", *options, "--metrics", metrics, "--log-file", log])
    table = csv.DictReader(line for line in log.read_text().splitlines() if line.startswith('"'))
    return [row for row in table if row["ID"].isdigit()]


def lowest_figure(label, rows, metric):
    values = [float(row[metric].replace(",", "")) for row in rows]
    values = [int(value) if value.is_integer() else value for value in values]
    if len(set(values)) > 1:
        print(f"unstable: {label} {values}")
    return min(values)


def figures_of(name, rows):
    return {
        group: {key: lowest_figure(f"{name} {key}", rows, metric) for key, metric in metrics.items()}
        for group, metrics in METRICS.items()
    }


def write_records(out, records):
    lines = (f"{json.dumps(name)}: {json.dumps(record)}" for name, record in records.items())
    out.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def main(folder, out):
    out = Path(out)
    cases = runpy.run_path(str(Path(folder, "cases.py")))["CASES"]
    cases = {name: case for name, case in cases.items() if "fault" not in case}
    names_by_file = {}
    for name, case in cases.items():
        names_by_file.setdefault(case["file"], []).append(name)

    records = {}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for results in pool.map(lambda names: record_results(folder, names), names_by_file.values()):
            for name, (first, *others) in results.items():
                if all(other == first for other in others):
                    records[name] = {"results": first}
                else:
                    print(f"results differ between runs: {name}")
    write_records(out, records)

    log = out.with_suffix(".ncu.csv")
    rows = profile(folder, list(records), log)
    for place, (name, record) in enumerate(records.items()):
        own_rows = rows[place * REPEATS : (place + 1) * REPEATS]
        kernel = cases[name].get("kernel", name)
        if len(own_rows) == REPEATS and all(kernel in row["Kernel Name"] for row in own_rows):
            record |= figures_of(name, own_rows)
    write_records(out, records)

    incomplete = [name for name in cases if "counters" not in records.get(name, {})]
    if incomplete:
        sys.exit(f"not fully recorded: {' '.join(incomplete)}\nncu's output is in {log}")
    log.unlink()
    print(f"recorded {len(records)} cases")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        launch_cases(*sys.argv[2:])
    elif len(sys.argv) == 3:
        main(*sys.argv[1:])
    else:
        sys.exit(__doc__)
