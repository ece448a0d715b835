"""The peaks of a likelihood that jumps with one parameter, by a screen that is dense only near its best."""

from collections.abc import Callable

import numpy as np

from cogfit.core.arrays import Array
from cogfit.fitting.climbing import Maximum
from cogfit.fitting.optimiser import tallest

POINTS = 513
MARGINS = {16: 8.0, 8: 4.0, 4: 3.0, 2: 2.0}
"""For each stride along the screen: the nats below the best within which a point gets neighbours at half of it."""
MOST_STARTS, START_MARGIN = 3, 0.3


def peaks_across_jumps(
    profile: Callable[[Array, Array], Maximum], n_jobs: int, bounds: tuple[float, float]
) -> tuple[Array, Array, Array]:
    """Jobs, values of that parameter, and points of the others. ``profile`` finds the last from the first two."""
    levels, values = np.geomspace(*bounds, POINTS), np.full((POINTS, n_jobs), -np.inf)
    first = np.indices(values.shape)[0] % max(MARGINS) == 0
    found: list[Array] = []
    place = np.zeros(values.shape, dtype=np.intp)

    def score(wanted: Array) -> None:
        point, job = np.nonzero(wanted)
        place[wanted] = sum(map(len, found)) + np.arange(len(job))
        others, values[wanted], _ = profile(job, levels[point])
        found.append(others)

    score(first)
    for stride, margin in MARGINS.items():
        near, wanted = values[::stride] >= values.max(axis=0) - margin, np.zeros(values.shape, dtype=bool)
        wanted[stride // 2 :: stride] = near[:-1] | near[1:]
        if wanted.any():
            score(wanted)
    padded = np.pad(values, ((1, 1), (0, 0)), constant_values=-np.inf)
    point, job = tallest(values, (values > padded[:-2]) & (values >= padded[2:]), MOST_STARTS, START_MARGIN)
    return job, levels[point], np.concatenate(found)[place[point, job]]
