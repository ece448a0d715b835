"""A fit beside what a lab that minds its speed would write: a numba loop under SciPy's optimiser."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits

from benchmarks.measuring import timed
from benchmarks.run import heading, row

STARTS, MISSED = 10, 0.1


def beside_compiled_loop(
    title: str,
    model: str,
    built_in: Callable[[], Any],
    surprise: Callable[..., float],
    bounds: Sequence[tuple[float, float]],
    people: Sequence[tuple[Any, ...]],
) -> None:
    """``surprise`` takes the parameters, and then the arrays of one of the ``people``."""

    def loop() -> list[float]:
        starts = np.random.default_rng(0).uniform(*np.transpose(bounds), (len(people), STARTS, len(bounds)))
        return [
            -min(minimize(surprise, x, own, "L-BFGS-B", bounds=bounds).fun for x in own_starts)
            for own, own_starts in zip(people, starts, strict=True)
        ]

    heading(
        f"{title} beside a compiled loop",
        f"Processor seconds to fit `{model}` to {len(people)} people and {sum(len(own[0]) for own in people):,} "
        f"trials, without compilation. An optimum is missed if the other fit beats it by {MISSED} nats.",
        *("Fit", "Seconds", "Times cogfit", "Optima missed"),
    )
    surprise(np.ones(len(bounds)), *people[0])
    ways = {"cogfit": built_in, f"numba, with {STARTS} L-BFGS-B starts a person": loop}
    # L-BFGS-B wakes BLAS's other threads, whose idle spinning would double the loop's processor time.
    with threadpool_limits(1):
        seconds, found = zip(*(timed(way, clock=time.process_time) for way in ways.values()), strict=True)
    missed = (np.array(found) < np.max(found, axis=0) - MISSED).sum(axis=1)
    for name, taken, count in zip(ways, seconds, missed.tolist(), strict=True):
        row(name, taken, taken / seconds[0], count)
