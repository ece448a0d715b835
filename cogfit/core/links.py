"""From values to choice probabilities, and from those to choices."""

import math
from typing import Protocol

import numpy as np
from scipy.special import erfcx, ndtr

from cogfit.core.arrays import Array


class Offer(Protocol):
    """What the functions here need to know of a trial."""

    lanes: int
    n_options: int
    withholds_options: bool
    available: Array


def softmax(values: Array, trial: Offer | None = None) -> Array:
    """Choice probabilities from (options, lanes) values.

    With ``trial``, unavailable options drop out first, so that a far better one cannot round the rest to zero.

    Examples
    --------
    >>> softmax(np.log([[3.0], [1.0]])).round(2).tolist()
    [[0.75], [0.25]]
    """
    if trial is not None and trial.withholds_options:
        values = np.where(trial.available, values, -np.inf)
    weights = np.exp(values - np.maximum.reduce(values))
    weights /= np.add.reduce(weights)
    return np.asarray(weights)


def tilted(probabilities: Array, log_odds: Array) -> Array:
    """(..., options, lanes) probabilities with these added to their logarithms."""
    weights = probabilities * np.exp(log_odds)
    weights /= np.add.reduce(weights, axis=-2, keepdims=True)
    return np.asarray(weights)


def inverse_mills(z: Array) -> Array:
    """The normal density over the normal distribution function, stable in both tails."""
    return math.sqrt(2 / math.pi) / erfcx(-z * math.sqrt(0.5))


def probit(z: Array) -> Array:
    """(2, ...): the probabilities of A and B when A is ahead by ``z`` standard deviations."""
    # The smaller probability is computed directly, since 1 - ndtr(z) would round to zero.
    smaller = ndtr(-np.abs(z), dtype=np.float64)
    result, ahead = np.empty((2, *smaller.shape)), z > 0
    # Arithmetic, since np.where is several times slower on a mask that the processor cannot foresee.
    np.subtract(ahead, smaller, out=result[0, ...])
    np.subtract(~ahead, smaller, out=result[1, ...])
    return np.abs(result, out=result)


def drawn(probabilities: Array, uniform_numbers: Array) -> Array:
    """The indices that (...) uniform numbers pick from (options, ...) probabilities."""
    return (np.cumsum(probabilities[:-1], axis=0) <= uniform_numbers).sum(axis=0)


def normal_log_density(value: Array, mean: Array, sd: Array) -> Array:
    return -0.5 * ((value - mean) / sd) ** 2 - np.log(sd * np.sqrt(2 * np.pi))


def uniform(trial: Offer) -> Array:
    """(options, lanes): equal probabilities for the options on offer."""
    if not trial.withholds_options:
        return np.full((trial.n_options, trial.lanes), 1 / trial.n_options)
    return np.asarray(trial.available / trial.available.sum(axis=0))


def on_offer(probabilities: Array, trial: Offer) -> Array:
    """The probabilities given that an available option is chosen, so that no model has to see to that."""
    if not trial.withholds_options:
        return probabilities
    kept = probabilities * trial.available
    total = kept.sum(axis=0)
    return np.where(total == 0, uniform(trial), kept / np.where(total == 0, 1, total))
