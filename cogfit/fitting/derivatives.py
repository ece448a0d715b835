"""Slopes and curvatures of an objective, by finite differences that stay inside the unit cube."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from cogfit.core.arrays import Array

Objective = Callable[[Array, Array], Array]
"""(n,) jobs and (n, dimensions) points in, (n,) values out."""
Quadratic = tuple[Array, Array, Array]
"""Values, gradients and Hessians."""

SLOPE_STEP = 1e-6


class LogLikelihood(Protocol):
    """An objective that can also give (parts, n) values, each of some of the trials."""

    def __call__(self, jobs: Array, points: Array, /, in_parts: bool = False) -> Array: ...


def from_slopes(likelihood: LogLikelihood, jobs: Array, point: Array) -> Quadratic:
    """With the parts' summed outer products of slopes for the curvature, which takes no further values.

    After Berndt, Hall, Hall and Hausman, *Estimation and inference in nonlinear structural models*. It needs double
    precision.
    """
    (n, k), step = point.shape, np.where(point > 0.5, -SLOPE_STEP, SLOPE_STEP)
    stencil = point[:, None] + np.eye(k + 1, k, -1) * step[:, None]
    values = likelihood(jobs.repeat(k + 1), stencil.reshape(-1, k), in_parts=True).reshape(-1, n, k + 1)
    with np.errstate(invalid="ignore"):
        changes = np.ascontiguousarray(values.transpose(1, 2, 0))
        value, changes = changes[:, 0].sum(axis=1), changes[:, 1:] - changes[:, :1]
        gradient = changes.sum(axis=2) / step
    changes[~np.isfinite(gradient)], gradient[~np.isfinite(gradient)] = 0, 0
    return value, gradient, -(changes @ changes.mT) / (step[:, :, None] * step[:, None])


def measured(objective: Objective, jobs: Array, point: Array, widest: float) -> Quadratic:
    """From a stencil that is at most so wide, with a value for each pair of dimensions."""
    n, k = point.shape
    room = np.minimum(point, 1 - point)
    # A likelihood may fall to zero on a bound, so the stencil shrinks near one and never touches it.
    width = np.where(room > 0, (room / 4).clip(widest / 100, widest), widest / 4)
    centre = point.clip(1.5 * width, 1 - 1.5 * width)
    axes, (i, j) = np.eye(k), np.triu_indices(k, 1)
    offsets = np.vstack([np.zeros(k), axes, -axes, axes[i] + axes[j], -axes[i] - axes[j]])
    moved = np.flatnonzero((centre != point).any(axis=1))
    values = objective(
        np.concatenate([np.tile(jobs, len(offsets)), jobs[moved]]),
        np.concatenate([*(centre + offsets[:, None] * width), point[moved]]),
    )
    stencil = values[: n * len(offsets)].reshape(len(offsets), n).T
    middle, up, down, both_up, both_down = np.split(stencil, np.cumsum([1, k, k, len(i)]), axis=1)
    hessian = np.empty((n, k, k))
    with np.errstate(invalid="ignore"):
        hessian[:, range(k), range(k)] = bend = up + down - 2 * middle
        # Both diagonal neighbours, since with one the error would hide the slight curvature along a ridge.
        hessian[:, i, j] = hessian[:, j, i] = (both_up + both_down - 2 * middle - bend[:, i] - bend[:, j]) / 2
        hessian /= width[:, :, None] * width[:, None]
        gradient = (up - down) / (2 * width) + np.einsum("nij,nj->ni", hessian, point - centre)
    unusable = ~np.isfinite(stencil).all(axis=1)
    gradient[unusable], hessian[unusable] = 0, 0
    value = middle[:, 0].copy()
    value[moved] = values[stencil.size :]
    return value, gradient, hessian
