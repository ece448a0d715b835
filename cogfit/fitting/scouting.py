"""Global maximisation of a smooth log-likelihood with three or more parameters, by a race of many cheap climbs.

Newton's method needs a value for each pair of dimensions, which is wasted on the many climbs that end on the same top
or far below it. A scout measures only slopes, and Newton's method finishes the few that end near the lead.
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from cogfit.core.arrays import Array
from cogfit.fitting.climbing import EXACT, NEARBY, Climbs, Maximum
from cogfit.fitting.derivatives import LogLikelihood, from_slopes
from cogfit.fitting.optimiser import SINGLE_PEAK_SCREEN, best_tops, even_points, nearest_points, screened

FEWEST_DIMENSIONS = 3
OVERHANG, INSET = 0.2, 0.004
"""A screen reaches beyond the cube and is moved to its faces, where the narrowest peaks tend to lie. It stops short
of the very bounds, where a user's model may have no likelihood."""
NEIGHBOURS = 2
"""A screened point is preferred as a start if it beats so many."""
FIRST_RADIUS, SAME_PLACE = 0.15, 0.02
PATIENCE, MARGIN = 4, 5.0
"""A scout drops out if so many more steps like its last would leave it this many nats behind."""
SETTLED = 3e-3
"""A scout rests when its step promises less than this."""
FINALISTS, FINAL_MARGIN = 4, 0.5
FINAL = EXACT._replace(patience=30)
FINE = EXACT._replace(stencil=EXACT.stencil / 100)
"""For a last climb, since the usual stencil stops short of a top that lies on a kink."""
BLOCK_POINTS = 2**16
"""Jobs are raced in blocks whose stencils hold about this many points."""


class Race(NamedTuple):
    first_steps: int
    """Before which nobody drops out for being behind."""
    most_steps: int


FROM_SCREEN, AFTER_REHEARSAL = Race(3, 16), Race(0, 6)


def maximise_by_scouts(
    likelihood: LogLikelihood,
    n_jobs: int,
    dimensions: int,
    n_screened: int,
    n_scouts: int,
    guesses: Sequence[Array] = (),
    rehearsal: LogLikelihood | None = None,
) -> Maximum:
    """As `maximise`. The screen and a first race use the ``rehearsal``, which is a cheaper likeness."""
    jobs, first = np.arange(n_jobs), rehearsal or likelihood
    starts = np.stack([*_starts(first, n_jobs, dimensions, n_screened, n_scouts), *guesses], axis=1)
    finalists = []
    for block in np.array_split(jobs, min(starts.size // BLOCK_POINTS + 1, n_jobs)):
        job, point, value = _raced(
            first, block.repeat(starts.shape[1]), starts[block].reshape(-1, dimensions), FROM_SCREEN
        )
        if rehearsal:
            job, point, value = _raced(likelihood, job, point, AFTER_REHEARSAL)
        leader = np.searchsorted(job, job)
        close = (np.arange(len(job)) - leader < FINALISTS) & (value >= value[leader] - FINAL_MARGIN)
        finalists.append((job[close], point[close]))
    job, point = map(np.concatenate, zip(*finalists, strict=True))
    best = best_tops(likelihood, job, point, NEARBY, FINAL)[1]
    finished = best_tops(likelihood, jobs, best.point, NEARBY, FINE)[1]
    return Maximum(finished.point, finished.value, best.converged | finished.converged)


def _starts(likelihood: LogLikelihood, n_jobs: int, dimensions: int, n_screened: int, count: int) -> Array:
    """(count, jobs, dimensions): the screen's peaks from the highest down, and then its other points."""
    screen = even_points(n_screened, dimensions)
    if n_screened > SINGLE_PEAK_SCREEN:
        screen = (screen * (1 + 2 * OVERHANG) - OVERHANG).clip(INSET, 1 - INSET)
    values = screened(likelihood, n_jobs, screen)
    is_peak = (values[:, None] >= values[nearest_points(screen, NEIGHBOURS)]).all(axis=1)
    return screen[np.lexsort([-values, ~is_peak], axis=0)[:count]]


def _raced(likelihood: LogLikelihood, job: Array, start: Array, race: Race) -> tuple[Array, Array, Array]:
    """The jobs, places and values of the scouts that have met no higher one: job by job, from the highest down."""
    scouts = Climbs(partial(from_slopes, likelihood), job, start, FIRST_RADIUS)
    active, merged = np.arange(len(job)), np.zeros(len(job), dtype=bool)
    for iteration in range(race.most_steps):
        step, promised = scouts.plan(active)
        heading = scouts.point.copy()
        heading[active] = (heading[active] + step).clip(0, 1)
        rivals = np.flatnonzero(~merged & np.isin(job, job[active], kind="table"))
        merged[rivals] = _meets_higher(job[rivals], heading[rivals], scouts.value[rivals])
        going = ~merged[active] & (promised > SETTLED)
        if iteration >= race.first_steps:
            hope = scouts.value[active] + PATIENCE * np.maximum(promised, scouts.last_gain[active])
            going &= hope + MARGIN >= scouts.value[scouts.leaders(active)]
        if not len(active := active[going]):
            break
        scouts.take(active, step[going], promised[going])
    order = np.lexsort([-scouts.value, job])
    left = order[~merged[order]]
    return job[left], scouts.point[left], scouts.value[left]


def _meets_higher(jobs: Array, point: Array, value: Array) -> Array:
    order, met = np.lexsort([-value, jobs]), np.zeros(len(jobs), dtype=bool)
    jobs, point = jobs[order], point[order].T.copy()
    for lag in range(1, np.bincount(jobs).max(initial=0)):
        near = np.abs(point[:, lag:] - point[:, :-lag]).max(axis=0) < SAME_PLACE
        met[order[lag:]] |= near & (jobs[lag:] == jobs[:-lag])
    return met
