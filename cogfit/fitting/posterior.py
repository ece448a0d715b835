"""Each participant's posterior over a model's parameters, and their marginal likelihood."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from cogfit.core.arrays import Array
from cogfit.fitting.blockwise import Arrays, computed
from cogfit.fitting.integration import DRAWS, Integral, by_quadrature, by_sampling
from cogfit.fitting.problem import Problem
from cogfit.fitting.scoring import scorers
from cogfit.fitting.screens import screen_size

TARGET_ERROR = 0.012
"""In nats of log evidence. Work stops there, or at a limit."""
TOLERATED_ERROR = 0.1
MOST_QUADRATURE_DIMENSIONS = 2
ROUGH_SCREEN = 128
BLOCK_JOBS = 128
EFFORT = 16
"""An integral's work, as a multiple of a maximum's."""
INTERVAL = (0.05, 0.95)


def integral_of(problem: Problem, position: Array, target: float, rough: bool) -> Integral:
    """Under the declared priors. Axes: levels, members, ... ``position`` keys the random numbers.

    A ``rough`` integral samples in two dimensions too, which is cheaper.
    """
    # Each block has numbers of its own, since shared errors would not average out over participants.
    rng = np.random.default_rng([problem.seed, 5, rough, int(position[0])])
    model, space, jobs = problem.model, problem.space, problem.jobs
    dimensions, found = len(space.continuous), []
    for block, scorer in scorers(model, problem.trials, jobs, space, problem.seed, BLOCK_JOBS):
        likelihood = problem.likelihood(scorer)
        if dimensions > (1 if rough else MOST_QUADRATURE_DIMENSIONS):
            screen = min(screen_size(model, space), ROUGH_SCREEN if rough else sys.maxsize)
            found.append(by_sampling(likelihood, len(block), dimensions, screen, target, rng))
        else:
            found.append(by_quadrature(likelihood, len(block), dimensions, target, rng))
    shape = (len(jobs) // len(problem.members), len(problem.members))
    joined = map(np.concatenate, zip(*found, strict=True))
    return Integral(*(array.reshape(*shape, *array.shape[1:]) for array in joined))


class Sample(NamedTuple):
    """One problem's posterior."""

    problem: Problem
    level: Array
    """(members, draws): each draw's combination of discrete levels."""
    scores: Array
    """(members, draws, dimensions)"""
    diagnostics: pd.DataFrame

    def values(self) -> dict[str, Array]:
        """(members, draws) for each parameter that is not fixed."""
        space = self.problem.space
        discrete = {
            name: np.array([each[name] for each in space.combinations()])[self.level]
            for name in space.discrete
        }
        return discrete | space.from_scores(self.scores)


def _independent(problem: Problem, position: Array, target: Array) -> Arrays:
    """The discrete levels' posteriors are mixed by their evidence."""
    integral = integral_of(problem, position, float(target[0]), rough=False)
    joint = integral.log_value - np.log(len(integral.log_value))
    total = logsumexp(joint, axis=0)
    with np.errstate(invalid="ignore"):
        share = np.nan_to_num(np.exp(joint - total), nan=1 / len(joint))
    quantiles = (np.random.default_rng([problem.seed, 3]).permutation(DRAWS) + 0.5) / DRAWS
    level = (np.cumsum(share, axis=0)[:-1, :, None] < quantiles).sum(axis=0)
    error = (share * integral.error).sum(axis=0)
    diagnostics = {
        "log_evidence": total,
        "error": error,
        "effective_draws": (share * integral.effective_draws).sum(axis=0),
        "converged": (error < TOLERATED_ERROR) & (total > -np.inf),
    }
    scores = integral.draws[level, np.arange(len(total))[:, None], np.arange(DRAWS)]
    return {"level": level.astype(np.int32), "scores": scores, "diagnostics": diagnostics}


def independent_samples(problems: Sequence[Problem], target: float = TARGET_ERROR) -> list[Sample]:
    """Under the declared priors, with equal weight on every discrete level."""
    found = computed(
        _independent,
        [
            each.with_given(position=np.arange(len(each.members)), target=np.full(len(each.members), target))
            for each in problems
        ],
        f"Computing the posteriors of {problems[0].name}",
        effort=EFFORT,
    )
    return [
        Sample(problem, arrays["level"], arrays["scores"], pd.DataFrame(arrays["diagnostics"], problem.index))
        for problem, arrays in zip(problems, found, strict=True)
    ]


@dataclass(frozen=True, eq=False, repr=False)
class Posterior:
    """Draws, summaries and diagnostics for every participant."""

    name: str
    samples: Sequence[Sample]

    def _joined(self, tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
        return pd.concat(tables).loc[self.samples[0].problem.trials.participant_index]

    @cached_property
    def diagnostics(self) -> pd.DataFrame:
        """By participant: ``log_evidence``, its numerical ``error``, ``effective_draws`` and ``converged``."""
        return self._joined([sample.diagnostics for sample in self.samples])

    @cached_property
    def draws(self) -> pd.DataFrame:
        """Indexed by participant and draw, with one column for each parameter that is not fixed."""
        tables = []
        for sample in self.samples:
            index = pd.MultiIndex.from_product(
                [sample.problem.index, range(sample.level.shape[1])], names=["participant", "draw"]
            )
            tables.append(
                pd.DataFrame({name: array.ravel() for name, array in sample.values().items()}, index)
            )
        return self._joined(tables)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """``participant, parameter, mean, sd, median, lower, upper``; the interval holds the central 90%."""
        tables = [
            pd.DataFrame({"parameter": name, **summarised(array)}, sample.problem.index)
            for sample in self.samples
            for name, array in sample.values().items()
        ]
        columns = ["participant", "parameter", "mean", "sd", "median", "lower", "upper"]
        return self._joined(tables).reset_index() if tables else pd.DataFrame(columns=columns)

    @property
    def means(self) -> pd.DataFrame:
        """Like ``Fit.parameters``."""
        wide = self.summary.pivot(index="participant", columns="parameter", values="mean")
        return wide.reindex(index=self.diagnostics.index, columns=self.summary["parameter"].unique())

    @property
    def warnings(self) -> tuple[str, ...]:
        failed = ~self.diagnostics["converged"]
        text = f"{self.name}: the posterior did not converge for {failed.sum()} of {len(failed)} participants"
        return (f"{text}, first '{failed.idxmax()}'.",) if failed.any() else ()

    def __repr__(self) -> str:
        return "\n".join([f"Posterior of {self.name}", *self.warnings, repr(self.summary)])


def summarised(draws: Array) -> dict[str, Array]:
    """Along the last axis."""
    median, lower, upper = np.quantile(draws, (0.5, *INTERVAL), axis=-1, method="inverted_cdf")
    return {
        "mean": draws.mean(axis=-1),
        "sd": draws.std(axis=-1),
        "median": median,
        "lower": lower,
        "upper": upper,
    }
