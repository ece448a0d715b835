"""The optimum of the evidence lower bound (thesis equation 4.3) over diagonal normals, for one trial.

Let t be the winner's lead in units of the noise, and g and -h the expected slope and curvature of log Phi(t)
under the new posterior. At the optimum each mean moves by g times its old variance times its input, and each
precision grows by h times its input squared: a fixed point in two numbers, solved by Newton's method.
"""

from functools import cache

import numpy as np

from cogfit.core.arrays import Array
from cogfit.core.errors import ModelError
from cogfit.core.links import inverse_mills
from cogfit.paradigms.paired.models.probit_moments import bend_at, log_moments
from cogfit.paradigms.paired.models.splines import Table

TOLERANCE = 1e-6
MAX_ITERATIONS = 500
# The one-weight table reaches further than it is trusted, since a spline is poor near its edge.
TRUSTED_PLACE, TRUSTED_WIDTH = (-4.3, 2.4), 8.2


def updated(mean: Array, variance: Array, inputs: Array) -> tuple[Array, Array]:
    """The new (weights, ...) mean and variance. ``inputs`` is winner minus loser over sqrt(2) sigma."""
    lead = (mean * inputs).sum(axis=0)
    shares = (variance * inputs**2).reshape(len(mean), -1)
    solve = _solved_for_one_weight if len(mean) == 1 else _solved
    g, h = (np.exp(value).reshape(lead.shape) for value in solve(lead.ravel(), shares))
    return mean + g * variance * inputs, variance / (1 + h * variance * inputs**2)


def _solved(lead: Array, shares: Array) -> tuple[Array, Array]:
    """Logs of g and h, from the old (lanes,) mean of t and each weight's (weights, lanes) share of its variance."""
    shares = np.maximum(shares, 1e-30)
    total = shares.sum(axis=0)
    # Moment matching gives the start.
    z = np.minimum(lead / np.sqrt(1 + total), 12)
    slope = inverse_mills(z)
    bend = bend_at(z, slope)
    log_g = np.log(slope / np.sqrt(1 + total))
    variance = (shares / (1 + shares * (bend / (1 + total * (1 - bend))))).sum(axis=0)
    result, lanes = np.empty((2, len(lead))), np.arange(len(lead))
    trust, last_step = np.ones(len(lead)), np.zeros(len(lead))
    for _ in range(MAX_ITERATIONS):
        move = total * np.exp(log_g)
        new_log_g, log_h, h_derivatives = log_moments(lead + move, variance)
        h, (h_first, h_second) = np.exp(log_h), h_derivatives()
        kept = shares / (1 + h * shares)
        implied = kept.sum(axis=0)
        g_error, variance_error = new_log_g - log_g, np.log(implied / variance)
        # The heat equation turns derivatives in the variance into derivatives in the mean.
        ratio, shrinkage = np.exp(log_h - new_log_g), h * (kept**2).sum(axis=0) / implied
        a, b = 1 + ratio * move, 0.5 * ratio * h_first * variance
        c, d = shrinkage * h_first * move, 1 + 0.5 * shrinkage * h_second * variance
        determinant = np.maximum(a * d - b * c, 1e-3)
        g_step = (d * g_error - b * variance_error) / determinant
        variance_step = (a * variance_error - c * g_error) / determinant
        reach = np.sqrt(1 + variance)
        mean_step = np.abs(g_step) * move / (reach + 0.5 * np.abs(lead + move))
        size = np.maximum(np.maximum(np.abs(variance_step), mean_step), 0.5 * np.abs(g_step))
        result[:, lanes] = (
            log_g + g_step,
            log_h + h_first * move * g_step + 0.5 * h_second * variance * variance_step,
        )
        # Halving a step that undoes most of the last one breaks cycles at very large variances.
        overshot = variance_step * last_step < -0.25 * last_step**2
        trust, last_step = np.where(overshot, trust / 2, np.minimum(1.2 * trust, 1)), variance_step
        damping = trust / np.maximum(size, 1)
        log_g, variance = log_g + damping * g_step, variance * np.exp(damping * variance_step)
        # A step of this size leaves an error about a hundred times smaller.
        going = np.flatnonzero(~(size < 100 * TOLERANCE))
        if not len(going):
            return result[0], result[1]
        lanes, lead, total, shares = lanes[going], lead[going], total[going], shares[:, going]
        log_g, variance, trust, last_step = log_g[going], variance[going], trust[going], last_step[going]
    raise ModelError(
        "A variational update did not converge. Check the cues' units, or raise sigma's lower bound."
    )


def _solved_for_one_weight(lead: Array, shares: Array) -> tuple[Array, Array]:
    """With one weight the solution depends on two numbers, so it is tabulated once and looked up."""
    sd = np.sqrt(shares[0])
    place, width = np.arcsinh(lead / np.sqrt(1 + shares[0])), np.arcsinh(sd)
    log_g, log_h = _one_weight_table()(place, width)
    outside = np.flatnonzero(
        (place < TRUSTED_PLACE[0]) | (place > TRUSTED_PLACE[1]) | (width > TRUSTED_WIDTH)
    )
    if len(outside):
        log_g[outside], log_h[outside] = _solved(lead[outside], shares[:, outside])
    return log_g, log_h


@cache
def _one_weight_table() -> Table:
    place, width = np.linspace(-5, 3.1, 101), np.linspace(0, 9, 91)
    lead = np.sinh(place)[:, None] * np.cosh(width)
    variance = np.broadcast_to(np.sinh(width) ** 2, lead.shape)
    return Table(
        place, width, [part.reshape(lead.shape) for part in _solved(lead.ravel(), variance.reshape(1, -1))]
    )
