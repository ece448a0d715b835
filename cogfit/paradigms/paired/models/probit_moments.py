"""The expected slope and curvature of log Phi(t) when t is normal.

With a small sigma, t has a standard deviation in the hundreds while log Phi bends within one unit of zero,
so Gauss-Hermite nodes miss the bend. Both expectations are integrated once on panels that follow the bend
and the normal, then interpolated.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from cogfit.core.arrays import Array
from cogfit.core.links import inverse_mills
from cogfit.paradigms.paired.models.splines import Table


def log_moments(mean: Array, variance: Array) -> tuple[Array, Array, Callable[[], list[Array]]]:
    """Logs of the expected slope g and of minus the expected curvature h.

    The third value gives, roughly, the first two derivatives of h in the mean, each divided by h.
    """
    values, derivatives = _tables()
    reach = np.sqrt(1 + variance)
    place, angle = np.arcsinh(mean / reach), np.arctan(np.sqrt(variance))
    log_g, log_h = values(place, angle)

    def h_derivatives() -> list[Array]:
        first, second = derivatives(place, angle)
        return [first / reach, second / reach**2]

    return log_g + np.log(reach) - place, log_h, h_derivatives


@cache
def _tables() -> tuple[Table, Table]:
    # In these coordinates both functions are even at the ends of the angle, as the mirrored spline assumes.
    place, angle = np.linspace(-7.5, 3.3, 181), np.linspace(0, np.pi / 2, 25)
    sd = np.tan(angle).clip(1e-6, 1e5)
    reach, standardised = np.sqrt(1 + sd**2), np.sinh(place)
    g, h = _integrated(standardised[:, None] * reach, np.broadcast_to(sd, (len(place), len(angle))))
    log_h = np.log(h)
    first = np.gradient(log_h, standardised, axis=0)
    second = np.gradient(first, standardised, axis=0) + first**2
    return (
        Table(place, angle, [np.log(g / reach) + place[:, None], log_h]),
        Table(place, angle, [first, second], order=1),
    )


def _integrated(mean: Array, sd: Array) -> tuple[Array, Array]:
    mean, sd = mean[..., None], sd[..., None]
    # Far to the right, most of the integral comes from the normal's left tail, where the slope is not yet 0.
    centre = -np.maximum(mean, 0) * sd / (1 + sd**2)
    bend = (np.array([-300, -40, -10, -3, 0, 3, 7]) - mean) / sd
    edges = np.concatenate(
        [centre + np.array([-7, -3, -1, 1, 3, 7]), bend.clip(centre - 7, centre + 7)], axis=-1
    )
    edges.sort(axis=-1)
    nodes, weights = np.polynomial.legendre.leggauss(8)
    half = np.diff(edges, axis=-1)[..., None] / 2
    z = edges[..., :-1, None] + half * (1 + nodes)
    mass = half * weights * np.exp(-0.5 * z**2) / np.sqrt(2 * np.pi)
    t = mean[..., None] + sd[..., None] * z
    slope = inverse_mills(t)
    return (mass * slope).sum(axis=(-1, -2)), (mass * bend_at(t, slope)).sum(axis=(-1, -2))


def bend_at(t: Array, slope: Array) -> Array:
    """Minus the second derivative of log Phi, given the first."""
    # slope + t cancels far to the left, where the asymptote is exact to rounding.
    return np.where(t < -1e3, 1 - 1 / np.minimum(t, -1) ** 2, slope * (slope + t))
