"""The Bayes-optimal policy of a two-armed Gaussian bandit, by dynamic programming.

Adding a constant to both arms changes no choice, so a belief is two pull counts and the difference of the two
posterior means. Everything here is in units of the prior's standard deviation.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from cogfit.core.arrays import Array
from cogfit.core.errors import ModelError

MAX_HORIZON = 100
DIFFERENCES = np.linspace(-6, 6, 1201)
SPACING = DIFFERENCES[1] - DIFFERENCES[0]


class Plan(NamedTuple):
    bonus: Array
    """(pulls of arm 1, pulls of arm 2, differences): arm 1's lead in action value, less the difference."""
    regret: float
    """The optimal policy's expected regret over an episode."""


def check_horizon(horizon: int) -> None:
    if horizon > MAX_HORIZON:
        raise ModelError(f"The optimal policy is computed for up to {MAX_HORIZON} trials, not {horizon}.")


@lru_cache(maxsize=8)
def optimal_plan(noise_variance: float, horizon: int) -> Plan:
    check_horizon(horizon)
    variance = np.concatenate([[1], noise_variance / (noise_variance + np.arange(1, horizon + 1))])
    move = np.sqrt(-np.diff(variance))
    bonus = np.zeros((horizon, horizon, len(DIFFERENCES)), dtype=np.float32)
    # Row i is the value, above the mean of the two arms, after i pulls of arm 1.
    value = np.zeros((horizon + 1, len(DIFFERENCES)))
    for pulls in reversed(range(horizon)):
        first = np.array([_expected(value[i + 1], move[i]) for i in range(pulls + 1)])
        second = np.array([_expected(value[i], move[pulls - i]) for i in range(pulls + 1)])
        bonus[np.arange(pulls + 1), pulls - np.arange(pulls + 1)] = first - second
        value = np.maximum(first + DIFFERENCES / 2, second - DIFFERENCES / 2)
    best_arm = 1 / math.sqrt(math.pi)
    return Plan(bonus, horizon * best_arm - float(value[0, len(DIFFERENCES) // 2]))


def _expected(value: Array, sd: float) -> Array:
    """The value after the difference takes a normal step. Beyond the grid it continues in a straight line."""
    reach = math.ceil(6 * sd / SPACING)
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) * SPACING / max(sd, 1e-12)) ** 2)
    return np.convolve(np.pad(value, reach, "reflect", reflect_type="odd"), kernel / kernel.sum(), "valid")
