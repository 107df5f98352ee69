"""Time the virtual GPU, with every check on, beside Oclgrind and Numba's simulator.

Needs Debian's `oclgrind` package and PyOpenCL. Exits with 1 if a target is missed.
"""

import hashlib
import json
import os
import statistics
import subprocess
import sys

from workloads import THREADS, on_oclgrind, on_offloadlab, on_simulator, workload

# The simulator starts a Python thread for each GPU thread, so it gets a small launch.
SIMULATED_THREADS = 1024
PEERS = {
    "oclgrind": (["oclgrind", "--data-races", "--uninitialized"], {"PYOPENCL_NO_CACHE": "1"}),
    "simulator": ([], {"NUMBA_ENABLE_CUDASIM": "1"}),
}


def measure(run, name, threads, repeats):
    """Median seconds per unit of work, and a hash of the output."""
    job = workload(name, threads)
    times, outputs = zip(*(run(job) for _ in range(repeats)), strict=True)
    return statistics.median(times) / job.work, hashlib.sha256(outputs[-1].tobytes()).hexdigest()


def ask_peer(peer, name):
    wrapper, environment = PEERS[peer]
    command = [*wrapper, sys.executable, __file__, peer, name]
    return json.loads(
        subprocess.run(command, env=os.environ | environment, stdout=subprocess.PIPE, check=True).stdout
    )


def main():
    print(
        "| Kernel | Threads | offloadlab, ms | Oclgrind, ms | Times Oclgrind | Times the simulator"
        " |\n|---|--:|--:|--:|--:|--:|"
    )
    ratios = {peer: [] for peer in PEERS}
    for name, threads in THREADS.items():
        ours, output = measure(on_offloadlab, name, threads, 9)
        expected = {"oclgrind": output, "simulator": measure(on_offloadlab, name, SIMULATED_THREADS, 1)[1]}
        for peer in PEERS:
            theirs, their_output = ask_peer(peer, name)
            assert their_output == expected[peer], f"{peer} gives another result for {name}"
            ratios[peer].append(theirs / ours)
        milliseconds, against_oclgrind = 1000 * ours * workload(name, threads).work, ratios["oclgrind"][-1]
        figures = f"{milliseconds:.1f} | {milliseconds * against_oclgrind:,.0f} | {against_oclgrind:,.0f}"
        print(f"| {name} | {threads:,} | {figures} | {ratios['simulator'][-1]:,.0f} |", flush=True)
    means = {peer: statistics.geometric_mean(values) for peer, values in ratios.items()}
    print(f"| **geometric mean** | | | | **{means['oclgrind']:,.0f}** | **{means['simulator']:,.0f}** |")
    return means["oclgrind"] < 200 or min(ratios["oclgrind"]) < 100 or min(ratios["simulator"]) < 1000


if __name__ == "__main__":
    if len(sys.argv) == 1:
        sys.exit(main())
    peer, name = sys.argv[1:]
    run, threads = (on_oclgrind, THREADS[name]) if peer == "oclgrind" else (on_simulator, SIMULATED_THREADS)
    print(json.dumps(measure(run, name, threads, 3)))
