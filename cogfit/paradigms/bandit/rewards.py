"""The units of a study's rewards, from which defaults and bounds follow."""

import math
from dataclasses import dataclass

import numpy as np

from cogfit.core.errors import ModelError
from cogfit.core.trials import Design, once_per_design

LEAST_NOISE_SHARE, LEAST_PRIOR_SHARE = 1e-4, 0.05
"""Floors on the two variances, as shares of the total, which keep a Kalman filter learning."""
RARE = 0.005
"""The rewards' range leaves out any that lie further beyond these quantiles than those lie apart."""
CENTRED = 0.25
"""Arms whose average lies within this many standard deviations of zero are taken to be centred on it."""


@dataclass(frozen=True)
class RewardScale:
    """The defaults describe rewards of 0 and 1."""

    low: float = 0.0
    high: float = 1.0
    sd: float = 0.5
    prior_mean: float = 0.5
    prior_variance: float = 1 / 12
    noise_variance: float = 1 / 6
    binary: bool = True
    outliers: tuple[float, ...] = ()
    """Rewards far outside the rest, which ``low`` and ``high`` leave out."""

    @property
    def middle(self) -> float:
        return (self.low + self.high) / 2


@once_per_design
def reward_scale(design: Design) -> RewardScale:
    """Moments of the payoffs that were seen, with variance split between and within each episode's arms."""
    payoffs = design.outcomes["seen_payoffs"]
    seen = np.isfinite(payoffs) & design.feedback
    values = payoffs[seen]
    if not len(values) or values.min() == values.max():
        raise ModelError(
            "The rewards never vary, so there is nothing to learn from. Check --reward and --feedback."
        )
    arm, row = np.nonzero(seen)
    cell = np.repeat(np.arange(len(design.lengths)), design.lengths)[row] * len(payoffs) + arm
    counts = np.bincount(cell)
    means = np.bincount(cell, weights=values) / np.maximum(counts, 1)
    total, repeats = float(values.var()), len(values) - np.count_nonzero(counts)
    noise = float(((values - means[cell]) ** 2).sum() / repeats) if repeats else total / 2
    # Each arm counts once however often it was pulled, since good arms are pulled more.
    means, counts = means[counts > 0], counts[counts > 0]
    first, last = np.quantile(values, [RARE, 1 - RARE], method="nearest")
    outside = (first < last) & ((values < 2 * first - last) | (values > 2 * last - first))
    low, high = float(values[~outside].min()), float(values[~outside].max())
    centred = low < 0 < high and abs(means.mean()) < CENTRED * math.sqrt(total)
    return RewardScale(
        low=low,
        high=high,
        sd=math.sqrt(total),
        prior_mean=0.0 if centred else float(means.mean()),
        prior_variance=max(float(means.var() - noise * (1 / counts).mean()), LEAST_PRIOR_SHARE * total),
        noise_variance=max(noise, LEAST_NOISE_SHARE * total),
        binary=bool(((values == low) | (values == high)).all()),
        outliers=tuple(values[outside].tolist()),
    )
