"""How probable it is that one model is more common than the others."""

from itertools import combinations

import numpy as np
from scipy.special import betaincinv, gammainc, gammainccinv, gammaincinv, gammaln

from cogfit.core.arrays import Array
from cogfit.core.responses import softmax

TAIL = 1e-16
NODES = 1024
SHARES = 200


def exceedance(alpha: Array) -> Array:
    """(models,): the probability that each frequency is the largest, under Dirichlet(``alpha``).

    Dirichlet frequencies are normalised Gamma variables, so this integrates each one's density times the
    others' distribution functions. In log x the integrand is smooth and vanishes at both ends, where the
    trapezoid rule converges geometrically. ``alpha`` must sum to 1 or more.

    Examples
    --------
    >>> exceedance(np.array([2.0, 1.0])).round(6).tolist()
    [0.75, 0.25]
    """
    # The grid follows the largest count: a fixed one would miss the narrow peaks of large samples.
    low, high = max(gammaincinv(alpha.max(), TAIL), TAIL), gammainccinv(alpha.max(), TAIL)
    log_x = np.linspace(np.log(low), np.log(high), NODES)
    x, shape = np.exp(log_x), alpha[:, None]
    density = np.exp(shape * log_x - x - gammaln(shape))
    below = gammainc(shape, x)
    area = (density * below.prod(axis=0) / below).sum(axis=1)
    return np.asarray(area / area.sum())


def weakest_pair(likelihood: Array, frequency: Array, prior: float) -> tuple[list[int], float]:
    """The two models whose confusion most threatens the leader, and the probability that it still leads.

    The variational posterior is as narrow as if each participant's model were known, so it can be sure of a
    winner among models that the data barely separate. For each pair, this integrates the true likelihood
    over how the two split their joint frequency, with the other frequencies held at their estimates.
    ``likelihood`` is (participants, models), each row in any units.
    """
    leader = frequency.argmax()
    # Quantiles of the split's prior, so that all have equal weight.
    share = betaincinv(prior, prior, (np.arange(SHARES) + 0.5) / SHARES)
    kept = []
    for pair in map(list, combinations(np.flatnonzero(frequency).tolist(), 2)):
        if frequency[pair].sum() < frequency[leader]:
            continue
        candidates = np.tile(frequency[:, None], SHARES)
        candidates[pair] = frequency[pair].sum() * np.stack([share, 1 - share])
        weight = softmax(np.log(likelihood @ candidates).sum(axis=0))
        kept.append((pair, float(weight @ (candidates.argmax(axis=0) == leader))))
    return min(kept, key=lambda entry: entry[1])
