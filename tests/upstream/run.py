"""Run numba-cuda's own tests, from the installed package.

    python tests/upstream/run.py virtual   on the virtual GPU, and compare with the H100
    python tests/upstream/run.py gpu       on a real GPU, with managed memory forbidden
    python tests/upstream/run.py report    compare the last results again
    python tests/upstream/run.py record    make the last results, from a real GPU, the baseline

The suite needs pytest 9, pytest-xdist, cffi, filecheck and ml_dtypes.
Other options go to pytest: -k runs a part.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import baseline
import outcomes
import report

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]


def run_suite(target: str, workers: int, results: Path, options: list[str]) -> int:
    """Even one worker is a process of its own, which xdist replaces if a test crashes it."""
    folders = [HERE, ROOT, *filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))]
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(str(Path(folder).resolve()) for folder in folders),
        "PYTHONHASHSEED": "0",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "UPSTREAM_TARGET": target,
    }
    command = [
        *(sys.executable, "-m", "pytest", "-c", os.devnull, "-q", "--tb=short", "--disable-warnings"),
        *("-p", "no:cacheprovider", "-p", "xdist.plugin", "-p", "recording", "-p", f"on_{target}"),
        *("-n", str(workers), "--dist=worksteal", "--max-worker-restart=100"),
        *("-o", "consider_namespace_packages=true", "--continue-on-collection-errors"),
        *(f"--results={results.resolve()}", "--pyargs", "numba.cuda.tests.cudapy", *options),
    ]
    results.parent.mkdir(parents=True, exist_ok=True)
    results.write_text("")
    with tempfile.TemporaryDirectory() as folder:
        return subprocess.run([*command, f"--rootdir={folder}"], cwd=folder, env=environment).returncode


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("action", choices=["virtual", "gpu", "report", "record"])
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--results", type=Path, default=ROOT / "build" / "upstream.jsonl")
    arguments, options = parser.parse_known_args()
    if arguments.action in ("virtual", "gpu"):
        status = run_suite(arguments.action, arguments.workers, arguments.results, options)
        # Status 1 only says that some tests failed, which the report judges.
        if status > 1 or arguments.action == "gpu":
            return status
    results = outcomes.load(arguments.results)
    if arguments.action == "record":
        baseline.save(name for name, outcome in results.items() if outcome.status == "passed")
        return 0
    expected = baseline.load() & results.keys() if "-k" in options else baseline.load()
    return 0 if report.compare(expected, results) else 1


if __name__ == "__main__":
    sys.exit(main())
