"""The standard task that best explains a study's rewards.

Candidates are compared by the probability of the rewards given the arms that were pulled. That does not
depend on why an arm was pulled, so no model of the choices enters.
"""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from cogfit.core.arrays import Array
from cogfit.core.errors import ModelError
from cogfit.core.trials import Design, once_per_design
from cogfit.paradigms.bandit.rewards import reward_scale
from cogfit.paradigms.bandit.tasks import Bandit
from cogfit.paradigms.generated import rounded_up

MAX_ARMS, MAX_TRIALS = 8, 300
NOISES = (0.1, 0.3, 1.0, 3.0)
DRIFTS = (0.0, 0.005, 0.02, 0.08)
HAZARDS = (0.01, 0.02, 0.05, 0.1)
GOOD_CHANCES = (0.7, 0.8, 0.9)
MARGIN, MARGIN_PER_REWARD = 3.0, 0.005
"""Nats by which the rewards must favour a changing task over a stationary one."""
MAX_EPISODES = 400


def check_limits(arms: int, trials: int) -> None:
    if arms > MAX_ARMS or not 2 <= trials <= MAX_TRIALS:
        raise ModelError(
            f"A meta-learner's bandit can have up to {MAX_ARMS} arms and 2 to {MAX_TRIALS} trials an episode, "
            f"not {arms} and {trials}."
        )


def standard_units(design: Design, task: Bandit) -> tuple[float, float]:
    """The offset and unit that give the study's rewards the mean and variance of this standardised task's."""
    scale = reward_scale(design)
    if task.binary:
        return scale.low, scale.high - scale.low
    return scale.prior_mean, math.sqrt((scale.prior_variance + scale.noise_variance) / (1 + task.noise**2))


@once_per_design
def matched_bandit(design: Design) -> Bandit:
    arms, longest = len(design.options), int(design.lengths.max())
    check_limits(arms, longest)
    trials = longest if longest <= 10 else rounded_up(longest)
    if reward_scale(design).binary:
        changing = itertools.product(HAZARDS, GOOD_CHANCES)
        candidates = [Bandit("bernoulli", arms, trials)]
        candidates += [
            Bandit("reversal", arms, trials, change=hazard, good=good) for hazard, good in changing
        ]
    else:
        # On a coarse grid of noises, drift would win merely by making up the difference.
        candidates = [
            Bandit("restless" if drift else "gaussian", arms, trials, spread=1, noise=noise, change=drift)
            for drift, noise in itertools.product(DRIFTS, np.geomspace(0.02, 5, 28))
        ]
    rewards = design.feedback.sum() * min(MAX_EPISODES / len(design.lengths), 1)
    margin = max(MARGIN, MARGIN_PER_REWARD * rewards)
    best = max(candidates, key=lambda task: _evidence(design, task) - margin * (task.rate > 0))
    if best.binary:
        return best
    return replace(best, noise=min(NOISES, key=lambda noise: abs(math.log(noise / best.noise))))


def _seen_by_step(design: Design, offset: float, unit: float) -> Iterator[Array]:
    """(arms, episodes) payoffs in standard units for each trial number; NaN where none was seen."""
    chosen = slice(None, None, math.ceil(len(design.lengths) / MAX_EPISODES))
    starts, lengths = design.offsets[:-1][chosen], design.lengths[chosen]
    for step in range(lengths.max()):
        payoffs = design.outcomes["seen_payoffs"][:, starts + np.minimum(step, lengths - 1)]
        yield np.where(step < lengths, (payoffs - offset) / unit, np.nan)


def _evidence(design: Design, task: Bandit) -> float:
    offset, unit = standard_units(design, task)
    steps = _seen_by_step(design, offset, unit)
    if task.kind == "bernoulli":
        return _bernoulli_evidence(steps)
    return _reversal_evidence(steps, task) if task.binary else _normal_evidence(steps, task, unit)


def _normal_evidence(steps: Iterator[Array], task: Bandit, unit: float) -> float:
    mean, variance, total = np.zeros(1), np.ones(1), 0.0
    for payoffs in steps:
        error, spread = payoffs - mean, variance + task.noise**2
        total -= 0.5 * np.nansum(error**2 / spread + np.log(spread * unit**2))
        gain = np.isfinite(error) * variance / spread
        mean = math.sqrt(1 - task.rate) * (mean + gain * np.nan_to_num(error))
        variance = (1 - task.rate) * (1 - gain) * variance + task.rate
    return float(total)


def _bernoulli_evidence(steps: Iterator[Array]) -> float:
    wins, pulls, total = np.ones(1), np.full(1, 2.0), 0.0
    for payoffs in steps:
        total += np.nansum(np.log(np.abs(1 - payoffs - wins / pulls)))
        wins, pulls = wins + np.nan_to_num(payoffs), pulls + np.isfinite(payoffs)
    return float(total)


def _reversal_evidence(steps: Iterator[Array], task: Bandit) -> float:
    belief, total = np.full((task.arms, 1), 1 / task.arms), 0.0
    for payoffs in steps:
        if_good, if_bad = (np.nan_to_num(np.abs(1 - payoffs - p), nan=1) for p in (task.good, 1 - task.good))
        belief = belief * if_good / if_bad * if_bad.prod(axis=0)
        total += np.log(belief.sum(axis=0)).sum()
        belief /= belief.sum(axis=0)
        belief = (1 - task.rate) * belief + task.rate * (1 - belief) / (task.arms - 1)
    return float(total)
