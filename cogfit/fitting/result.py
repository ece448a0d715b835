"""The fit of one model to every participant."""

from dataclasses import dataclass, field

import pandas as pd

from cogfit.core.arrays import Array
from cogfit.core.trials import Trials
from cogfit.fitting.space import Space
from cogfit.models.bound import BoundModel, as_trials, with_task
from cogfit.paradigms.bandit.tasks import Bandit


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """Maximum-likelihood estimates and their doubts. Frames and series are indexed by participant."""

    name: str
    """As typed."""
    resolved: str
    parameters: pd.DataFrame
    fixed: pd.DataFrame
    """True where a value was not fitted, and so is not counted in ``n_params``."""
    at_bound: pd.DataFrame
    log_likelihood: "pd.Series[float]"
    n_trials: "pd.Series[int]"
    n_params: "pd.Series[int]"
    converged: "pd.Series[bool]"
    monte_carlo_error: "pd.Series[float]"
    """The log-likelihood's standard error, estimated from a second seed. Zero for an exact model."""
    rungs: pd.DataFrame | None
    """For a ladder: each participant's log-likelihood and posterior at every rung."""
    standard_errors: pd.DataFrame | None
    """For the weights of a probit regression; NaN where the data are separated or do not determine them."""
    separated: "pd.Series[bool]"
    """Where some weights predict the choices without error, so that their estimates are arbitrary."""
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    seed: int
    model: BoundModel = field(repr=False)
    spaces: tuple[Space, ...] = field(repr=False)
    """What was searched, for each part of ``model``."""

    def predict_choice_probs(self, trials: Trials | pd.DataFrame) -> Array:
        """(rows, options) under each participant's fitted parameters, in the input's order."""
        return self.model.predict_choice_probs(as_trials(trials), self.parameters, self.seed)

    def predict_response(self, trials: Trials | pd.DataFrame) -> pd.DataFrame:
        """The ``mean`` and ``sd`` of a continuous response under the fitted parameters."""
        return self.model.predict_response(as_trials(trials), self.parameters, self.seed)

    def latents(self, trials: Trials | pd.DataFrame) -> pd.DataFrame:
        """The model's inner values on every row under the fitted parameters."""
        return self.model.latents(as_trials(trials), self.parameters, self.seed)

    def simulate(
        self, trials: Trials | pd.DataFrame, seed: int = 0, task: Bandit | None = None
    ) -> pd.DataFrame:
        """The same study with responses drawn from each participant's fitted model."""
        return self.model.simulate(with_task(as_trials(trials), task, seed), self.parameters, seed)

    def _summary(self) -> pd.DataFrame:
        return pd.concat([self.parameters, self.log_likelihood, self.n_trials], axis=1)

    def __repr__(self) -> str:
        heading = f"Fit of {self.name}: summed log-likelihood {self.log_likelihood.sum():.2f}"
        return "\n".join([heading, *self.notes, *self.warnings, repr(self._summary())])
