"""The race of Brown and Heathcote, *The simplest complete model of choice response time*.

An accumulator starts anywhere from 0 to ``start_range``, and rises in a line to ``start_range + threshold``. Its rate
is drawn from a normal distribution, again until it is positive.
"""

import math

import numpy as np
from scipy import special

from cogfit.core.arrays import Array
from cogfit.core.links import inverse_mills, probit

NARROWEST = 1e-5
"""A range of standardised rates is widened to this, which stands for its limit to ten digits."""
QUADRATURE_NODES = 256


def arrival(
    time: Array, rate: Array, rate_sd: Array, start_range: Array, threshold: Array
) -> tuple[Array, Array]:
    """An accumulator's log density at this positive time, and its probability of arriving later."""
    unit = time * rate_sd
    width, mean = np.maximum(start_range / unit, NARROWEST), rate / rate_sd
    middle = (threshold + start_range / 2) / unit - mean
    # In whichever tail of the normal distribution is small, so that differences keep their digits.
    side = np.where(middle > 0, -1.0, 1.0)
    far, near = side * middle - width / 2, side * middle + width / 2
    # Everything is relative to this exponent, which would underflow just after the non-decision time.
    scale = -(np.minimum(near, 0) ** 2) / 2
    at_far, at_near = (np.exp(-each * each / 2 - scale) / math.sqrt(2 * math.pi) for each in (far, near))
    below_far, outside = at_far / inverse_mills(far), at_near / inverse_mills(-np.abs(near))
    below_near = np.where(near > 0, 1 - outside, outside)
    density = (mean * (below_near - below_far) + side * (at_far - at_near)) / (width * time)
    tail = (near * below_near + at_near - far * below_far - at_far) / width * np.exp(scale)
    positive, negative = probit(mean)
    beyond = np.where(middle > 0, positive, negative)
    with np.errstate(divide="ignore"):
        return np.log(density.clip(0) / positive) + scale, (side * (tail - beyond)).clip(0) / positive


def log_density(
    time: Array, winner: Array, rates: Array, rate_sd: Array, start_range: Array, threshold: Array
) -> Array:
    """Of this accumulator arriving first, after ``time`` seconds. ``rates`` is (accumulators, n)."""
    density, later = arrival(np.where(time > 0, time, 1), rates, rate_sd, start_range, threshold)
    factors = np.where(winner == np.arange(len(rates))[:, None], density, np.log(later))
    return np.where(time > 0, factors.sum(axis=0), -np.inf)


def probabilities(rates: Array, rate_sd: Array, start_range: Array, threshold: Array) -> Array:
    """(accumulators, n): each one's probability of winning."""
    nodes, weights = special.roots_legendre(QUADRATURE_NODES)
    usual, total = (
        (threshold + start_range / 2) / (rates.max(axis=0).clip(0) + rate_sd),
        np.zeros(rates.shape),
    )
    for node, weight in zip((nodes + 1) / 2, weights, strict=True):
        density, later = arrival(usual * node / (1 - node), rates, rate_sd, start_range, threshold)
        others = np.stack([np.delete(later, i, axis=0).prod(axis=0) for i in range(len(rates))])
        total += weight / (1 - node) ** 2 * np.exp(density) * others
    return total / total.sum(axis=0)


def finishing_times(
    uniform: Array, rates: Array, rate_sd: Array, start_range: Array, threshold: Array
) -> Array:
    """(accumulators, n), from (2, accumulators, n) uniform numbers."""
    drawn = rates - rate_sd * special.ndtri(uniform[0] * special.ndtr(rates / rate_sd))
    return (threshold + start_range * uniform[1]) / drawn
