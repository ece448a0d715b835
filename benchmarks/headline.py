"""Whole-process time and peak memory of `cogfit compare`, beside the cost of importing its libraries.

    python benchmarks/headline.py DATA [--repeats N] [flags of cogfit compare]

Add `--out DIR` to include writing the result files. Runs on Linux and macOS.
"""

import argparse
import os
import statistics
import subprocess
import sys
import time

BASELINE = "import numpy, pandas, scipy.special"
MODEL_SETS = ("bmi,ttb,ew", "guess,io,sc,ttb,ew,ss,ffn,mi,bmi")
MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024


def measure(arguments: list[str]) -> tuple[float, float]:
    """The seconds and peak megabytes of one Python process."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"Failed: python {' '.join(arguments)}")
    return seconds, usage.ru_maxrss * MAXRSS_BYTES / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False
    )
    parser.add_argument("data")
    parser.add_argument("--repeats", type=int, default=5, help="timed runs of each command (default 5)")
    options, flags = parser.parse_known_args()
    commands = {BASELINE: ["-c", BASELINE]}
    for models in MODEL_SETS:
        commands[models] = ["-m", "cogfit", "compare", options.data, "--models", models, *flags]

    # The first round fills the caches and is dropped. Taking turns spreads any other load over all commands.
    rounds = [
        {name: measure(arguments) for name, arguments in commands.items()} for _ in range(options.repeats + 1)
    ][1:]
    baseline = statistics.median(run[BASELINE][0] for run in rounds)
    print(f"Median of {options.repeats} runs on {os.cpu_count()} cores")
    print(f"{'':36}{'seconds':>9}{'ratio':>7}{'peak MB':>9}")
    for name in commands:
        times, peaks = zip(*(run[name] for run in rounds), strict=True)
        seconds = statistics.median(times)
        print(f"{name:36}{seconds:9.2f}{seconds / baseline:7.2f}{max(peaks):9.0f}")


if __name__ == "__main__":
    main()
