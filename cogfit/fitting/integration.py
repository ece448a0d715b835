"""Integrals of a likelihood against a standard normal, and draws from the result, for many jobs in lockstep."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import gammaincinv, logsumexp, ndtri

from cogfit.core.arrays import Array
from cogfit.fitting.climbing import ROUGH, Maximum
from cogfit.fitting.derivatives import Objective, measured
from cogfit.fitting.lattice import lattices
from cogfit.fitting.optimiser import maximise

DRAWS = 1000
REACH = 6.0
"""Prior standard deviations on either side that are searched and integrated."""
ROUNDS = (256, 256, 512, 512, 512, 1024, 1024, 2048, 2048, 4096, 4096)
"""The draws that each round of importance sampling adds."""
PATIENCE = 10
"""The mode only centres the first proposal, so climbs that trail the best are given up early."""
TAIL = 5
"""Degrees of freedom of the proposals."""
PRIOR_SHARE = 16
"""One draw in this many comes from the prior, which bounds the weights and can find another peak."""


class Integral(NamedTuple):
    """The first axis is the job."""

    log_value: Array
    error: Array
    """Of ``log_value``."""
    effective_draws: Array
    """NaN for quadrature."""
    draws: Array
    """(jobs, DRAWS, dimensions), equally weighted and in random order."""


def posterior_mode(
    likelihood: Objective, n_jobs: int, dimensions: int, n_screened: int, patience: float | None = None
) -> Maximum:
    # Most screened points lie far out in the prior, where a likelihood can round to 0 and stall the climb.
    centre = [np.full((n_jobs, dimensions), 0.5)]
    found = maximise(
        _in_cube(likelihood), n_jobs, dimensions, n_screened, ROUGH._replace(patience=patience), centre
    )
    return found._replace(point=REACH * (2 * found.point - 1))


def _log_prior(points: Array) -> Array:
    return -0.5 * (points**2).sum(axis=-1) - 0.5 * points.shape[-1] * math.log(2 * math.pi)


def _in_cube(likelihood: Objective) -> Objective:
    def log_posterior(jobs: Array, cube: Array) -> Array:
        points = REACH * (2 * cube - 1)
        return likelihood(jobs, points) + _log_prior(points)

    return log_posterior


def by_quadrature(
    likelihood: Objective, n_jobs: int, dimensions: int, target: float, rng: np.random.Generator
) -> Integral:
    """On lattices that are filled in only where the integrand lives. For up to two dimensions."""
    no_draws = np.full(n_jobs, np.nan)
    if not dimensions:
        value = likelihood(np.arange(n_jobs), np.empty((n_jobs, 0)))
        return Integral(value, np.zeros(n_jobs), no_draws, np.empty((n_jobs, DRAWS, 0)))
    found = lattices(
        lambda jobs, points: likelihood(jobs, points) + _log_prior(points), n_jobs, dimensions, REACH, target
    )
    shuffled, jitter = rng.permutation(DRAWS), rng.uniform(-0.5, 0.5, (n_jobs, DRAWS, dimensions))
    draws = [
        own.points[_resampled(own.log_weight)[shuffled]] + moves * own.spacing
        for own, moves in zip(found, jitter, strict=True)
    ]
    log_value, error = np.transpose([own[:2] for own in found])
    return Integral(log_value, error, no_draws, np.array(draws))


def by_sampling(
    likelihood: Objective,
    n_jobs: int,
    dimensions: int,
    n_screened: int,
    target: float,
    rng: np.random.Generator,
) -> Integral:
    """Adaptive multiple importance sampling: Student proposals from the mode on, weighted as one mixture."""
    from scipy.stats import qmc

    jobs = np.arange(n_jobs)
    centre = posterior_mode(likelihood, n_jobs, dimensions, n_screened, PATIENCE).point
    hessian = measured(_in_cube(likelihood), jobs, (centre / REACH + 1) / 2, ROUGH.stencil)[2]
    precision, axes = np.linalg.eigh(-hessian / (2 * REACH) ** 2)
    covariance = (axes / np.maximum(precision, 1)[:, None]) @ axes.mT
    result = Integral(
        np.empty(n_jobs), np.empty(n_jobs), np.empty(n_jobs), np.empty((n_jobs, DRAWS, dimensions))
    )
    shuffled, proposals = rng.permutation(DRAWS), []
    points, target_density, mixture = (
        np.empty((n_jobs, 0, dimensions)),
        np.empty((n_jobs, 0)),
        np.empty((n_jobs, 0)),
    )
    for size in ROUNDS:
        uniform = qmc.Sobol(dimensions + 1, seed=rng).random(size).clip(1e-12, 1 - 1e-12)
        # Each job shifts the points its own way. Shared errors would not average out in a hierarchy.
        shifted = (uniform[:, 1:] + rng.random((len(jobs), 1, dimensions))) % 1
        normal, from_prior = ndtri(shifted.clip(1e-12, 1 - 1e-12)), size // PRIOR_SHARE
        student = normal / np.sqrt(2 * gammaincinv(TAIL / 2, uniform[:, :1]) / TAIL)
        proposals.append(_Proposal(centre, np.linalg.cholesky(covariance), size))
        new = centre[:, None] + student @ proposals[-1].root.mT
        new[:, :from_prior] = normal[:, :from_prior]
        value = likelihood(np.repeat(jobs, size), new.reshape(-1, dimensions).clip(-2 * REACH, 2 * REACH))
        target_density = np.hstack([target_density, value.reshape(-1, size) + _log_prior(new)])
        mixture = np.hstack([mixture + proposals[-1].mass(points), sum(each.mass(new) for each in proposals)])
        points = np.hstack([points, new])
        log_weight = target_density - np.log(mixture)
        total = logsumexp(log_weight, axis=1)
        with np.errstate(invalid="ignore"):
            weight = np.nan_to_num(np.exp(log_weight - total[:, None]), nan=1 / points.shape[1])
        effective = 1 / (weight**2).sum(axis=1)
        error = np.sqrt((1 / effective - 1 / points.shape[1]).clip(0))
        done = ((error < target) & (effective > min(0.5 / target**2, DRAWS))) | (
            points.shape[1] == sum(ROUNDS)
        )
        for array, found in zip(result, (total, error, effective), strict=False):
            array[jobs] = found
        for i in np.flatnonzero(done):
            result.draws[jobs[i]] = points[i, _resampled(log_weight[i])[shuffled]]
        if done.all():
            break
        # With few effective draws the last proposal is a better guide than their moments.
        trust = (effective / (effective + 4 * dimensions))[:, None]
        centre = centre + trust * ((weight[:, None] @ points)[:, 0] - centre)
        offsets = points - centre[:, None]
        covariance = covariance + trust[..., None] * ((offsets * weight[..., None]).mT @ offsets - covariance)
        jobs, centre, covariance, points, target_density, mixture = (
            array[~done] for array in (jobs, centre, covariance, points, target_density, mixture)
        )
        proposals = [_Proposal(each.centre[~done], each.root[~done], each.size) for each in proposals]
    return result


class _Proposal(NamedTuple):
    centre: Array
    root: Array
    size: int

    def mass(self, points: Array) -> Array:
        """(jobs, points): the density of one round's draws, times their number."""
        k = points.shape[-1]
        distance = (((points - self.centre[:, None]) @ np.linalg.inv(self.root).mT) ** 2).sum(axis=-1)
        constant = math.lgamma((TAIL + k) / 2) - math.lgamma(TAIL / 2) - k / 2 * math.log(TAIL * math.pi)
        scale = np.linalg.slogdet(self.root)[1][:, None]
        student = np.exp(constant - scale - (TAIL + k) / 2 * np.log1p(distance / TAIL))
        return self.size * (student + (np.exp(_log_prior(points)) - student) / PRIOR_SHARE)


def _resampled(log_weight: Array) -> Array:
    """DRAWS indices, systematically. If every weight is zero they count alike."""
    weight = np.exp(log_weight - log_weight.max()) if log_weight.max() > -np.inf else np.ones(len(log_weight))
    cumulative = np.cumsum(weight)
    return np.searchsorted(cumulative, (np.arange(DRAWS) + 0.5) / DRAWS * cumulative[-1])
