"""Random-effects Bayesian model selection: each participant draws one model from unknown frequencies."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import digamma, expit, gammaln

from cogfit.comparison.display import Displayed
from cogfit.comparison.evidence import checked_evidence, relative
from cogfit.comparison.exceedance import exceedance
from cogfit.core.arrays import Array
from cogfit.core.errors import CogfitError

PRIOR_RANGE = (1e-6, 1e6)
TOLERANCE = 1e-13
"""The iteration has converged when no count moves by more than this share of all counts."""
MAX_ITERATIONS = 200_000


@dataclass(frozen=True, eq=False, repr=False)
class GroupBMS(Displayed):
    """The posterior over model frequencies. Series are indexed by model."""

    alpha: pd.Series
    """Posterior Dirichlet counts."""
    frequency: pd.Series
    """The expected share of the population that each model describes."""
    xp: pd.Series
    """Exceedance probability: that the model is the most common one."""
    bor: float
    """Bayesian omnibus risk: the probability that all models are equally common."""
    pxp: pd.Series
    """Protected exceedance probability: ``xp``, allowing for ``bor``."""
    attributions: pd.DataFrame
    """Each participant's posterior over models, with the group's frequencies as the prior."""
    prior: float
    converged: bool
    iterations: int

    def _blocks(self) -> list[str | pd.DataFrame]:
        table = pd.concat([self.alpha, self.frequency, self.xp, self.pxp], axis=1).reset_index()
        doubt = [] if self.converged else [f"Not converged after {self.iterations} iterations."]
        return [table, f"Bayesian omnibus risk: {self.bor:.3g}", *doubt]


def group_bms(
    log_evidence: ArrayLike | pd.DataFrame, prior: float = 1.0, method: str = "variational"
) -> GroupBMS:
    """Infer how common each model is in the population.

    Parameters
    ----------
    log_evidence
        (participants, models), in natural logs; higher is better. A DataFrame's labels are kept. A model at
        -inf for everybody is left out of the model space and gets 0 throughout.
    prior
        The Dirichlet prior's count for each model. SPM uses 1, and the VBA toolbox 1 / models.
    method
        Only ``"variational"``, which starts at the prior and runs to its fixed point.

    Examples
    --------
    >>> group_bms([[0, -50]] * 9 + [[-50, 0]]).alpha.round(6).tolist()
    [10.0, 2.0]
    """
    if method != "variational":
        raise CogfitError(f"Unknown method '{method}'. Group selection has one method, 'variational'.")
    if not PRIOR_RANGE[0] <= prior <= PRIOR_RANGE[1]:
        raise CogfitError(f"The prior must be from {PRIOR_RANGE[0]:g} to {PRIOR_RANGE[1]:g}, not {prior:g}.")
    evidence = checked_evidence(log_evidence)
    # Kept in the model space, an impossible model would be handed its share of the omnibus risk.
    possible = evidence.loc[:, np.isfinite(evidence.to_numpy()).any(axis=0)]
    likelihood = np.exp(relative(possible.to_numpy()))
    alpha, iterations, converged = _fixed_point(likelihood, prior)
    joint = likelihood * _weights(alpha)
    bor = _omnibus_risk(likelihood, alpha, prior)
    xp = exceedance(alpha)

    def by_model(name: str, values: Array) -> pd.Series:
        return pd.Series(values, possible.columns, name=name).reindex(evidence.columns, fill_value=0.0)

    attributions = pd.DataFrame(joint / joint.sum(axis=1, keepdims=True), possible.index, possible.columns)
    return GroupBMS(
        alpha=by_model("alpha", alpha),
        frequency=by_model("frequency", alpha / alpha.sum()),
        xp=by_model("xp", xp),
        bor=bor,
        pxp=by_model("pxp", (1 - bor) * xp + bor / len(alpha)),
        attributions=attributions.reindex(columns=evidence.columns, fill_value=0.0),
        prior=prior,
        converged=converged,
        iterations=iterations,
    )


def _weights(alpha: Array) -> Array:
    """exp E[log frequency] under Dirichlet(``alpha``)."""
    return np.asarray(np.exp(digamma(alpha) - digamma(alpha.sum())))


def _fixed_point(likelihood: Array, prior: float) -> tuple[Array, int, bool]:
    # Equal weights are what the prior gives; computed from a tiny prior they would all underflow.
    weights = np.ones(likelihood.shape[1])
    alpha = prior * weights
    for iteration in range(1, MAX_ITERATIONS + 1):
        previous, alpha = alpha, prior + weights * ((1 / (likelihood @ weights)) @ likelihood)
        if np.abs(alpha - previous).max() <= TOLERANCE * alpha.sum():
            return alpha, iteration, True
        weights = _weights(alpha)
    return alpha, MAX_ITERATIONS, False


def _omnibus_risk(likelihood: Array, alpha: Array, prior: float) -> float:
    """The posterior probability of equal frequencies, against the variational bound for free ones."""
    n_models = len(alpha)
    divergence = (
        gammaln(alpha.sum())
        - gammaln(alpha).sum()
        - math.lgamma(n_models * prior)
        + n_models * math.lgamma(prior)
        + (alpha - prior) @ (digamma(alpha) - digamma(alpha.sum()))
    )
    free = np.log(likelihood @ _weights(alpha)).sum() - divergence
    equal = np.log(likelihood.mean(axis=1)).sum()
    return float(expit(equal - free))
