"""Local maximisation in the unit cube by a trust-region method, for many climbs in lockstep.

One call of the objective serves an iteration of them all.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from cogfit.core.arrays import Array
from cogfit.fitting.derivatives import Objective, Quadratic, measured

NEARBY = 0.1
MAX_ITERATIONS = 200
SMALLEST_RADIUS = 1e-5


class Precision(NamedTuple):
    tolerance: float
    """A climb ends when its next step promises less than this."""
    stencil: float
    patience: float | None = None
    """If given, a climb ends when so many such steps would not catch up with its job's best, or when it nears that."""


EXACT = Precision(1e-7, 2e-4)
STEEP = Precision(1e-7, 4e-6, 10)
"""For a likelihood with steps, whose ridges are narrow and so long that not every start can follow its own."""
ROUGH = Precision(5e-3, 2e-3)
"""For single-precision networks, whose rounding would swamp a finer stencil."""


class Maximum(NamedTuple):
    point: Array
    value: Array
    converged: Array


class Tops(NamedTuple):
    """The first axis is the climb."""

    point: Array
    value: Array
    converged: Array
    hessian: Array


class Climbs:
    """The first axis of every array is the climb."""

    def __init__(
        self, measure: Callable[[Array, Array], Quadratic], job: Array, start: Array, radius: Array | float
    ) -> None:
        self.measure, self.job, self.point = measure, job, start.copy()
        self.radius, self.last_gain = np.zeros(len(job)) + radius, np.zeros(len(job))
        self.value, self.gradient, self.hessian = measure(job, start)
        self._place = np.unique(job, return_inverse=True)[1]

    def leaders(self, some: Array) -> Array:
        """The highest climb of each one's job."""
        return highest_of_each(self.value, self.job)[self._place[some]]

    def plan(self, some: Array) -> tuple[Array, Array]:
        """Their steps, and what these promise."""
        return trusted_step(self.point[some], self.gradient[some], self.hessian[some], self.radius[some])

    def take(self, some: Array, step: Array, promised: Array) -> None:
        tried = (self.point[some] + step).clip(0, 1)
        found = self.measure(self.job[some], tried)
        with np.errstate(invalid="ignore"):
            gain = found[0] - self.value[some]
        length, kept = np.linalg.norm(step, axis=1), gain > 0
        self.radius[some] = np.select(
            [gain > 0.5 * promised, kept],
            [np.maximum(self.radius[some], 2.5 * length), 0.7 * length],
            0.25 * length,
        )
        self.last_gain[some] = np.where(kept, gain, 0)
        for current, new in zip(
            (self.point, self.value, self.gradient, self.hessian), (tried, *found), strict=True
        ):
            current[some[kept]] = new[kept]


def climb(
    objective: Objective, jobs: Array, start: Array, radius: Array | float, precision: Precision
) -> Tops:
    """By Newton's method, from (n, dimensions) starts."""
    climbs = Climbs(partial(measured, objective, widest=precision.stencil), jobs, start, radius)
    active = np.arange(len(jobs))
    for _ in range(MAX_ITERATIONS):
        step, promised = climbs.plan(active)
        going = promised > precision.tolerance
        going &= climbs.radius[active] > min(SMALLEST_RADIUS, precision.stencil / 20)
        if precision.patience:
            leader = climbs.leaders(active)
            apart = np.abs(climbs.point[active] - climbs.point[leader]).max(axis=1) > NEARBY
            hope = climbs.value[active] + precision.patience * promised
            going &= (leader == active) | (apart & (hope >= climbs.value[leader]))
        if not len(active := active[going]):
            break
        climbs.take(active, step[going], promised[going])
    return Tops(climbs.point, climbs.value, ~np.isin(np.arange(len(jobs)), active), climbs.hessian)


def highest_of_each(value: Array, job: Array) -> Array:
    ranked = np.lexsort([-value, job])
    return ranked[np.unique(job[ranked], return_index=True)[1]]


def trusted_step(point: Array, gradient: Array, hessian: Array, radius: Array) -> tuple[Array, Array]:
    """The quadratic's best step within the radius, along the axes that no bound blocks, and its gain."""
    free = ~(((point <= 0) & (gradient < 0)) | ((point >= 1) & (gradient > 0)))
    step, gain = _step_within(gradient, hessian, radius, free)
    # The joint step can leave the cube along an axis whose own slope points inwards.
    blocked = ((point <= 0) & (step < 0)) | ((point >= 1) & (step > 0))
    if len(again := np.flatnonzero(blocked.any(axis=1))):
        step[again], gain[again] = _step_within(
            gradient[again], hessian[again], radius[again], (free & ~blocked)[again]
        )
    return step, gain


def _step_within(gradient: Array, hessian: Array, radius: Array, free: Array) -> tuple[Array, Array]:
    curvature, axes = np.linalg.eigh(-hessian * (free[:, :, None] & free[:, None]))
    slope = np.einsum("nij,ni->nj", axes, gradient * free)
    # The least damping that keeps the step within the radius, by Newton's method on its inverse length.
    damping = np.maximum((np.abs(slope) / radius[:, None] - curvature).max(axis=1), 0) + 1e-9
    # Beside a very large curvature, so small a margin would be rounded away.
    damping = np.maximum(damping, -curvature[:, 0] * (1 + 1e-15))
    for _ in range(4):
        stiffness = curvature + damping[:, None]
        step = slope / stiffness
        length = np.linalg.norm(step, axis=1)
        damping += (
            np.maximum(length / radius - 1, 0) * length**2 / ((step**2 / stiffness).sum(axis=1) + 1e-300)
        )
    gain = (slope * step - 0.5 * curvature * step**2).sum(axis=1)
    return np.einsum("nij,nj->ni", axes, step) * free, gain
