"""The marginal likelihood under priors that are fitted to the other participants (empirical Bayes).

With few trials, the model whose declared priors happen to suit the population wins, whether or not it is right.
"""

from collections import defaultdict

import numpy as np
from scipy.special import logsumexp, softmax

from cogfit.core.arrays import Array
from cogfit.fitting.problem import Problem

KEPT_DRAWS, ROUNDS = 128, 30
IMAGINED_PEOPLE = 3
"""Drawn from the declared prior, which keeps a small study close to it."""
LEAST_VARIANCE = 0.1
"""Of the scores. Too few of a posterior's draws would lie under a narrower prior."""


class PosteriorDraws:
    """Some participants' draws of one model's scores, under the declared priors."""

    def __init__(self) -> None:
        self._by_parameters: defaultdict[tuple[str, ...], dict[int, Array]] = defaultdict(dict)

    def add(self, problem: Problem, scores: Array) -> None:
        own = zip(problem.members.tolist(), scores[:, :KEPT_DRAWS], strict=True)
        self._by_parameters[tuple(problem.space.continuous)].update(own)

    def gains(self, participants: Array) -> Array:
        """What priors that are fitted to these participants add to their evidence. 0 for those without draws."""
        gains = np.zeros(len(participants))
        for draws in self._by_parameters.values():
            if (known := np.isin(participants, list(draws))).any():
                gains[known] = adapted_gains(np.array([draws[i] for i in participants[known].tolist()]))
        return gains


def adapted_gains(scores: Array) -> Array:
    """By expectation maximisation, from (people, draws, dimensions) posteriors under a standard normal."""
    powers = np.concatenate([scores, scores**2], axis=2)
    declared = np.repeat([0.0, 1.0], scores.shape[2])
    log_ratio = np.zeros(scores.shape[:2])
    for _ in range(ROUNDS):
        own = (softmax(log_ratio, axis=1)[:, None] @ powers)[:, 0]
        others = (own.sum(axis=0) - own + IMAGINED_PEOPLE * declared) / (len(own) - 1 + IMAGINED_PEOPLE)
        mean, square = np.split(others, 2, axis=1)
        variance = np.maximum(square - mean**2, LEAST_VARIANCE)
        slopes = np.hstack([mean / variance, (1 - 1 / variance) / 2])
        constant = (mean**2 / variance + np.log(variance)).sum(axis=1, keepdims=True) / 2
        log_ratio = (powers @ slopes[..., None])[..., 0] - constant
    return np.asarray(logsumexp(log_ratio, axis=1) - np.log(scores.shape[1]))
