"""Whole-process time and peak memory of `cogfit recover`, beside one `cogfit compare` of the same models.

    python benchmarks/recovery.py DATA [--models bmi,ttb,ew] [--people 100] [--repeats N] [flags of both commands]

Runs on Linux and macOS.
"""

import argparse
import os
import statistics

from headline import measure

TARGET = 15


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False
    )
    parser.add_argument("data")
    parser.add_argument("--models", default="bmi,ttb,ew")
    parser.add_argument("--people", default="100", help="simulated from each model (default 100)")
    parser.add_argument("--repeats", type=int, default=3, help="timed runs of each command (default 3)")
    options, flags = parser.parse_known_args()
    shared = [options.data, "--models", options.models, *flags]
    commands = {
        "compare": ["-m", "cogfit", "compare", *shared],
        "recover": ["-m", "cogfit", "recover", *shared, "--people", options.people],
    }

    # One untimed run fills the caches. Taking turns spreads any other load over both commands.
    measure(commands["compare"])
    rounds = [
        {name: measure(arguments) for name, arguments in commands.items()} for _ in range(options.repeats)
    ]
    seconds = {name: statistics.median(run[name][0] for run in rounds) for name in commands}
    print(f"Median of {options.repeats} runs on {os.cpu_count()} cores")
    print(f"{'':10}{'seconds':>9}{'peak MB':>9}")
    for name in commands:
        print(f"{name:10}{seconds[name]:9.2f}{max(run[name][1] for run in rounds):9.0f}")
    print(
        f"recover takes {seconds['recover'] / seconds['compare']:.1f} times compare; the target is at most {TARGET}"
    )


if __name__ == "__main__":
    main()
