"""A rough marginal likelihood of the very model that maximum likelihood searched, for checking a verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logsumexp, ndtr, ndtri

from cogfit.core.arrays import Array
from cogfit.core.likelihood import log_likelihoods
from cogfit.core.params import Param
from cogfit.core.priors import Prior
from cogfit.fitting.adapted_priors import KEPT_DRAWS, PosteriorDraws
from cogfit.fitting.blockwise import Arrays, attempted
from cogfit.fitting.fitted_model import Fit
from cogfit.fitting.posterior import integral_of
from cogfit.fitting.problem import Problem
from cogfit.fitting.search import walked, with_gridded_rules
from cogfit.models.base import coarse

GRID_ERROR, SAMPLING_ERROR = 0.03, 0.15
"""In nats. A coarse grid can miss its own error, whereas quasi-random points do better than theirs."""
EFFORT = 4
"""As a multiple of a maximum's work."""
SCORES = np.linspace(-6, 6, 1201)
LEAST_MASS = 1e-6
WALKED_MARGIN = 4.0
"""On a large grid, places are summed until all that border them lie this many nats below the best."""


@dataclass(frozen=True)
class _Truncated(Prior):
    """Only the part of the prior between two of its quantiles."""

    start: float
    stop: float

    def value(self, z: Array) -> Array:
        return super().value(ndtri(self.start + (self.stop - self.start) * ndtr(z)))


def _within(prior: Prior, param: Param, bounds: tuple[float, float]) -> Prior:
    start, stop = ndtr(np.interp(bounds, prior.value(SCORES), SCORES)).tolist()
    only_a_range = param.prior is None and prior == Prior("uniform", param.low, param.high)
    if only_a_range or stop - start < LEAST_MASS:
        return Prior("uniform", *bounds)
    return _Truncated(prior.family, prior.first, prior.second, start, stop)


def with_priors_in_bounds(fit: Fit) -> Fit:
    """The fit with each prior cut to the range that was searched. A prior that only states a range follows it."""
    spaces = []
    for part, space in zip(fit.model.cohorts, fit.spaces, strict=True):
        params, bounds = part.model.params, space.continuous
        priors = {name: _within(prior, params[name], bounds[name]) for name, prior in space.priors.items()}
        spaces.append(replace(space, priors=priors, limits=bounds))
    return fit.within(spaces)


def rough_log_marginals(fits: Sequence[Fit], wanted: Array, draws: Sequence[PosteriorDraws] = ()) -> Array:
    """(participants, fits), where the flags of that shape ask for it. NaN elsewhere, and where it fails.

    The posteriors that come with it are added to each fit's ``draws``.
    """
    result, columns, problems = np.full(wanted.shape, np.nan), [], []
    for column, fit in enumerate(fits):
        for whole in with_priors_in_bounds(fit).problems:
            problem = whole.of(np.flatnonzero(wanted[whole.members, column]))
            if len(problem.members) and (problem.space.continuous or problem.space.discrete):
                columns.append(column)
                problems.append(problem.with_given(position=problem.members, **_maximum(fit, problem)))
            else:
                result[problem.members, column] = fit.log_likelihood.to_numpy()[problem.members]
    description = "Checking the verdict against the marginal likelihood"
    for column, done in zip(
        columns, attempted(_log_marginal, problems, description, None, EFFORT), strict=True
    ):
        result[done.problem.members, column] = done.arrays.get("log_marginal", ())
        if draws and "scores" in done.arrays:
            draws[column].add(done.problem, done.arrays["scores"])
    return result


def _maximum(fit: Fit, problem: Problem) -> dict[str, Array]:
    values = np.column_stack([*fit.values_of(problem.model, problem.members).values()])
    return {"estimates": values, "maximum": fit.log_likelihood.to_numpy()[problem.members]}


def _log_marginal(problem: Problem, position: Array, estimates: Array, maximum: Array) -> Arrays:
    if model := with_gridded_rules(problem.model, problem.space):
        arguments = problem.trials, problem.members, problem.space, problem.seed
        return {"log_marginal": walked(model, *arguments, WALKED_MARGIN)[1]}
    shift = np.zeros(len(position))
    if not problem.space.discrete and (rough := coarse(problem.model)) is not problem.model:
        # Few draws give the likelihood's shape, and the fit's many its height.
        problem = replace(problem, cohort=replace(problem.cohort, model=rough))
        values = dict(zip(rough.params, estimates.T, strict=True))
        shift = maximum - log_likelihoods(rough, problem.trials, problem.members, values, problem.seed)
    target = SAMPLING_ERROR if len(problem.space.continuous) > 1 else GRID_ERROR
    by_level, *_, scores = integral_of(problem, position, target, rough=True)
    return {
        "log_marginal": logsumexp(by_level, axis=0) - np.log(len(by_level)) + shift,
        "scores": scores[by_level.argmax(axis=0), np.arange(len(position)), :KEPT_DRAWS],
    }
