"""Global maximisation over the unit cube, for many jobs in lockstep.

All jobs are screened on one set of points, which lets a model share work between them. The best few peaks of each are
then climbed together.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from cogfit.core.arrays import Array
from cogfit.fitting.climbing import NEARBY, Maximum, Precision, Tops, climb, highest_of_each
from cogfit.fitting.derivatives import Objective

FEW_STARTS, MANY_STARTS = 3, 16
NARROW_MARGIN, WIDE_MARGIN = 4.0, 12.0
"""A lesser peak of the screen is climbed too if it is within this many nats of the best."""
SINGLE_PEAK_SCREEN = 32
"""A model that asks for no more points than this has few peaks."""
RIDGED_DIMENSIONS, ALONG_RIDGE = 4, 0.12
MAX_RESTARTS, IMPROVED = 6, 1e-5
"""A top gives further starts if it beats the one before by this much."""
FAR_BEHIND = 30.0
"""Nats below the best at which a point is of no use even as a start."""
STENCIL_CELLS = 2**22
"""Jobs are climbed in blocks whose stencils hold about this many numbers."""


def maximise(
    objective: Objective,
    n_jobs: int,
    dimensions: int,
    n_screened: int,
    precision: Precision,
    guesses: Sequence[Array] = (),
) -> Maximum:
    """Each job's highest value. Every (jobs, dimensions) guess is climbed too; with no screen, the first alone."""
    jobs = np.arange(n_jobs)
    if not dimensions:
        points = np.empty((n_jobs, 0))
        return Maximum(points, objective(jobs, points), np.ones(n_jobs, dtype=bool))
    if not n_screened:
        return Maximum(*climb(objective, jobs, guesses[0], NEARBY, precision)[:3])
    screen = even_points(n_screened, dimensions)
    peak, job = _peaks(screen, screened(objective, n_jobs, screen))
    job, start = np.concatenate([job, *[jobs] * len(guesses)]), np.concatenate([screen[peak], *guesses])
    moved, best = best_tops(objective, job, start, min(n_screened ** (-1 / dimensions), 0.25), precision)
    for _ in range(
        MAX_RESTARTS if dimensions >= RIDGED_DIMENSIONS and n_screened > SINGLE_PEAK_SCREEN else 0
    ):
        job, start = np.tile(moved, 2), _along_ridges(best.point[moved], best.hessian[moved])
        if not len(job) or not (near := objective(job, start) >= best.value[job] - FAR_BEHIND).any():
            break
        job, tops = best_tops(objective, job[near], start[near], ALONG_RIDGE / 4, precision)
        moved, higher = job[tops.value > best.value[job] + IMPROVED], tops.value > best.value[job]
        for array, found in zip(best, tops, strict=True):
            array[job[higher]] = found[higher]
    return Maximum(*best[:3])


def screened(objective: Objective, n_jobs: int, screen: Array) -> Array:
    """(points, jobs)"""
    return objective(np.tile(np.arange(n_jobs), len(screen)), screen.repeat(n_jobs, axis=0)).reshape(
        -1, n_jobs
    )


def best_tops(
    objective: Objective, job: Array, start: Array, radius: float, precision: Precision
) -> tuple[Array, Tops]:
    """The distinct jobs, and the highest top that each reaches from its starts."""
    order = np.argsort(job, kind="stable")
    job, start = job[order], start[order]
    # A job's climbs stay in one block, since they end each other.
    edges = np.flatnonzero(np.diff(np.searchsorted(job, job) * start.shape[1] ** 3 // STENCIL_CELLS)) + 1
    blocks = [
        climb(objective, own, points, radius, precision)
        for own, points in zip(np.split(job, edges), np.split(start, edges), strict=True)
    ]
    tops = Tops(*map(np.concatenate, zip(*blocks, strict=True)))
    best = highest_of_each(tops.value, job)
    return job[best], Tops(*(array[best] for array in tops))


def _along_ridges(top: Array, hessian: Array) -> Array:
    """(2 n, dimensions) starts. A ridge can have two tops that lie closer together than the screen's points."""
    ridge = ALONG_RIDGE * np.linalg.eigh(hessian)[1][..., -1]
    return np.concatenate([top + ridge, top - ridge]).clip(0, 1)


def joined(parts: Iterable[Maximum]) -> Maximum:
    return Maximum(*map(np.concatenate, zip(*parts, strict=True)))


def highest(best: Maximum, jobs: Array, others: Maximum) -> Maximum:
    """Each job's ``best``, unless one of the ``others``, which belong to these jobs, is higher."""
    return best_of_each(joined([best, others]), np.concatenate([np.arange(len(best.value)), jobs]))


def best_of_each(found: Maximum, job: Array) -> Maximum:
    best = highest_of_each(found.value, job)
    return Maximum(*(array[best] for array in found))


def even_points(n: int, dimensions: int) -> Array:
    """A low-discrepancy set: even in the first coordinate, a generalised golden-ratio sequence in the rest."""
    ratio = 2.0
    for _ in range(50):
        ratio = (1 + ratio) ** (1 / max(dimensions, 2))
    steps = np.concatenate([[1 / n], ratio ** -np.arange(1.0, dimensions)])
    return np.asarray((np.arange(n)[:, None] + 0.5) * steps % 1)


def _is_sparse(screen: Array) -> bool:
    """Whether its points lie so far apart that the highest peak may show only as a low shoulder of another."""
    return screen.shape[1] > 2 and len(screen) > SINGLE_PEAK_SCREEN


def nearest_points(screen: Array, count: int) -> Array:
    """(points, count): each one's neighbours."""
    squares = (screen**2).sum(axis=1)
    distances = squares[:, None] + squares - 2 * screen @ screen.T
    np.fill_diagonal(distances, np.inf)
    count = min(count, len(screen) - 1)
    return np.argpartition(distances, count, axis=1)[:, :count]


def _peaks(screen: Array, values: Array) -> tuple[Array, Array]:
    """The screened points that beat their neighbours and are worth climbing, with their jobs."""
    n_points, dimensions = screen.shape
    n_neighbours, margin, most = 2 * dimensions + 2, NARROW_MARGIN, FEW_STARTS
    if _is_sparse(screen):
        n_neighbours, margin, most = dimensions + 2, WIDE_MARGIN, MANY_STARTS
    peak = values > -np.inf
    for neighbour in nearest_points(screen, n_neighbours).T:
        earlier = (np.arange(n_points) < neighbour)[:, None]
        peak &= (values > values[neighbour]) | ((values == values[neighbour]) & earlier)
    return tallest(values, peak, max(most, dimensions + 1), margin)


def tallest(values: Array, is_peak: Array, most: int, margin: float) -> tuple[Array, Array]:
    """From (points, jobs) arrays, each job's highest point and its further peaks within ``margin``, with their jobs."""
    is_peak = is_peak | (np.arange(len(values))[:, None] == values.argmax(axis=0))
    ranked = np.lexsort([-values, ~is_peak], axis=0)[:most]
    worth = np.take_along_axis(is_peak & (values > values.max(axis=0) - margin), ranked, axis=0)
    worth[0] = True
    rank, job = np.nonzero(worth)
    return ranked[rank, job], job
