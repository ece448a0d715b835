"""Whole-process time of `cogfit train`, and optionally its quality beside a ladder trained ten times longer.

    python benchmarks/training.py TASK... [--longer]

A TASK is as in `cogfit train --task`, such as paired:cues=6,trials=20 or gaussian:arms=4.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cogfit


def trained(task: str, effort: int) -> tuple[float, cogfit.Ladder]:
    with tempfile.TemporaryDirectory() as folder:
        path, start = Path(folder, "ladder.npz"), time.perf_counter()
        command = ["-m", "cogfit", "train", "--task", task, "--effort", str(effort), "--out", str(path)]
        subprocess.run([sys.executable, *command], check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - start, cogfit.Ladder.load(path)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("tasks", nargs="+")
    parser.add_argument("--longer", action="store_true", help="also train with effort 10")
    options = parser.parse_args()
    for task in options.tasks:
        for effort in (1, 10) if options.longer else (1,):
            seconds, ladder = trained(task, effort)
            table = ladder.table()
            top = f"{table.columns[1]} {table.iloc[-1, 1]:.4f}"
            print(
                f"{task}, effort {effort}: {seconds:.0f} s, {len(table)} rungs, least bounded {top}",
                flush=True,
            )


if __name__ == "__main__":
    main()
