"""Processor time of `read_trials` beside `pandas.read_csv` on the same synthetic file.

python benchmarks/reading.py [--rows N] [--repeats N]
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cogfit.reading import read_trials

TRIALS, TASKS = 10, 30
Case = tuple[str, pd.DataFrame, dict[str, Any], dict[str, Any]]


def cases(n_rows: int) -> Iterator[Case]:
    """A name, a study, how it is saved, and the keywords that read it."""
    rng = np.random.default_rng(0)
    row = np.arange(n_rows)
    keys = {"participant": row // (TRIALS * TASKS), "task": row // TRIALS % TASKS, "trial": row % TRIALS}
    cues = {f"x{i}": rng.normal(0, 2**0.5, n_rows) for i in range(4)}
    answers = {name: rng.integers(2, size=n_rows) for name in ("choice", "target")}
    rt = rng.integers(200, 3000, n_rows)
    paired = pd.DataFrame({**keys, **cues, **answers, "rt": rt})
    yield "paired, 2 decimals", paired.round(2), {}, {}
    yield "paired, 17 digits", paired, {}, {}
    yield "paired, rows shuffled", paired.round(2).sample(frac=1, random_state=0), {}, {"episode": "task"}
    yield "paired, decimal commas", paired.round(2), {"sep": ";", "decimal": ","}, {}
    sides = rng.choice(["left", "right", ""], n_rows, p=[0.49, 0.49, 0.02])
    bandit = pd.DataFrame({**keys, "choice": sides, "reward": rng.integers(-9, 10, n_rows), "rt": rt})
    yield "bandit, missed trials", bandit, {}, {}
    yield "bandit, with expressions", bandit, {}, {"where": "rt > 250", "forced": "trial < 2"}


def seconds(function: Callable[[], object]) -> float:
    start = time.process_time()
    function()
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=5, help="timed runs of each reader (default 5)")
    options = parser.parse_args()
    print(f"{options.rows:,} rows, median of {options.repeats} runs")
    print(f"{'':26}{'MB':>6}{'read_csv':>10}{'cogfit':>8}{'ratio':>7}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "trials.csv")
        for name, frame, dialect, keywords in cases(options.rows):
            frame.to_csv(path, index=False, **dialect)
            readers = (partial(pd.read_csv, path, **dialect), partial(read_trials, path, **keywords))
            # The first round warms up and is dropped. Taking turns spreads other load over both readers.
            rounds = [[seconds(reader) for reader in readers] for _ in range(options.repeats + 1)][1:]
            plain, ours = np.median(rounds, axis=0)
            print(f"{name:26}{path.stat().st_size / 1e6:6.0f}{plain:10.2f}{ours:8.2f}{ours / plain:7.2f}")


if __name__ == "__main__":
    main()
