"""Compare the virtual GPU's modelled times with those that timed_jobs.py recorded on an H100.

Exits with 1 if any is more than 30% off.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

FOLDER = Path(__file__).parent
TOLERANCE = 0.3


def main():
    measured = json.loads((FOLDER / "h100_times.json").read_text())
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "times.json"
        command = [sys.executable, "-m", "offloadlab", "run", "--quiet", FOLDER / "timed_jobs.py", out, "1"]
        subprocess.run(command, check=True, stderr=subprocess.DEVNULL)
        modelled = json.loads(out.read_text())
    shown = ("1", "8", "56", "256")
    print(f"| Job | {' | '.join(f'{size} MiB' for size in shown)} | Worst of 9 sizes |\n|---|{'--:|' * 5}")
    worst = 0
    for name, times in measured.items():
        error = max((modelled[name][size] / time - 1 for size, time in times.items()), key=abs)
        cells = " | ".join(f"{modelled[name][size]:,.0f} / {times[size]:,.0f}" for size in shown)
        print(f"| {name} | {cells} | {error:+.0%} |")
        worst = max(worst, abs(error))
    return worst > TOLERANCE


if __name__ == "__main__":
    sys.exit(main())
