"""The fit of one model to every participant."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import pandas as pd

from cogfit.core.arrays import Array
from cogfit.core.trials import Trials
from cogfit.core.user_code import blamed_on
from cogfit.fitting.arviz_export import to_arviz
from cogfit.fitting.held_out import cross_validated, held_out
from cogfit.fitting.hierarchy import Hierarchy, hierarchy_of
from cogfit.fitting.ladder_places import by_rung, places_of, strategy_sentence
from cogfit.fitting.posterior import TARGET_ERROR, Posterior, independent_samples
from cogfit.fitting.predicting import predicted
from cogfit.fitting.problem import Problem
from cogfit.fitting.reportable import Reportable
from cogfit.fitting.space import Space
from cogfit.models.base import Model
from cogfit.models.bound import BoundModel, as_trials, with_task
from cogfit.reading import read_trials
from cogfit.reading.frame import ATTRS_KEY, RELABELLED_KEY
from cogfit.running.progress import current_progress
from cogfit.running.scheduler import Running, running


def _as_drawn(name: str, space: Space) -> str:
    power = space.per_power.get(name)
    return "{} x {:.4g}^({} - 1)".format(name, *power) if power else name


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Reportable):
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
    effective_draws: "pd.Series[float]"
    """The lowest effective sample size on any trial. NaN unless the model weights its draws."""
    standard_errors: pd.DataFrame | None
    """For the weights of a probit regression; NaN where the data are separated or do not determine them."""
    separated: "pd.Series[bool]"
    """Where some weights predict the choices without error, so that their estimates are arbitrary."""
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    problems: tuple[Problem, ...] = field(repr=False)
    """What was searched, for each cohort."""
    trials: Trials = field(repr=False)
    running: Running = field(repr=False)
    """Where whatever is computed on first use runs."""
    hierarchical: bool = False
    covariates: pd.DataFrame | None = field(default=None, repr=False)
    """What the hierarchy's means depend on, beside the groups."""
    integration_error: float = field(default=TARGET_ERROR, repr=False)
    """At which the independent posteriors stop, in nats of log evidence."""

    @property
    def seed(self) -> int:
        return self.problems[0].seed

    @property
    def model(self) -> BoundModel[Model]:
        cohorts, trials = tuple(problem.cohort for problem in self.problems), self.trials
        return BoundModel(cohorts, trials.cues, trials.options, trials.labels)

    @property
    def spaces(self) -> tuple[Space, ...]:
        return tuple(problem.space for problem in self.problems)

    def within(self, spaces: Iterable[Space]) -> "Fit":
        """With other ranges or priors for each cohort, for whatever is computed from here on."""
        pairs = zip(self.problems, spaces, strict=True)
        return replace(self, problems=tuple(replace(problem, space=space) for problem, space in pairs))

    @cached_property
    def rungs(self) -> pd.DataFrame | None:
        """For a ladder: each participant's log-likelihood and posterior at every rung, from fewer draws."""
        with running(self.running):
            return by_rung(self.problems)

    @cached_property
    def places(self) -> pd.DataFrame | None:
        """For a ladder: ``resources``, ``beta``, ``description_length``, loss and ``strategy`` at each estimate."""
        return places_of(self.solved, self.log_likelihood.to_numpy(), self.n_params.to_numpy())

    @property
    def strategy(self) -> str | None:
        """For a ladder: a sentence on what its networks do at the participants' estimates."""
        return None if self.places is None else strategy_sentence(self.places)

    @cached_property
    def independent_posterior(self) -> Posterior:
        """Each participant alone, under the declared priors. Like what follows, it is computed on first use."""
        with blamed_on(self.name), running(self.running):
            return Posterior(self.name, independent_samples(self.problems, self.integration_error))

    @cached_property
    def hierarchy(self) -> Hierarchy:
        """The joint posterior of the population and everybody in it."""
        with blamed_on(self.name), running(self.running):
            return hierarchy_of(self.problems, self.covariates)

    @property
    def posterior(self) -> Posterior:
        return self.hierarchy.posterior if self.hierarchical else self.independent_posterior

    @cached_property
    def hierarchical_evidence(self) -> pd.DataFrame:
        """The ``log_evidence`` under the population of the others, with its ``error`` and ``converged``."""
        with blamed_on(self.name), running(self.running):
            return self.hierarchy.evidence

    @cached_property
    def validated(self) -> list[Problem]:
        """The problems, given the estimates of each fold of a cross-validation."""
        with blamed_on(self.name), running(self.running):
            return cross_validated(self.problems)

    @cached_property
    def held_out(self) -> pd.DataFrame:
        """The cross-validated ``log_likelihood``, with its ``n_trials`` and ``converged``."""
        with blamed_on(self.name), running(self.running):
            return held_out(self.validated).loc[self.trials.participant_index]

    @property
    def priors(self) -> tuple[str, ...]:
        """The declared priors, as sentences."""
        listed = (
            ", ".join(f"{_as_drawn(name, space)} ~ {prior}" for name, prior in space.priors.items())
            + " in rising order" * bool(space.ordered)
            for space in self.spaces
        )
        return tuple(dict.fromkeys(f"{self.name} has the priors {text}." for text in listed if text))

    def values_of(self, model: Model, participants: Array) -> dict[str, Array]:
        """These participants' values of every parameter of one cohort's model; NaN for an unset setting."""
        table = self.parameters.reindex(columns=list(model.params))
        return {name: table[name].to_numpy(float)[participants] for name in model.params}

    @property
    def solved(self) -> list[Problem]:
        """The problems, given their members' estimates."""
        return [each.with_given(**self.values_of(each.model, each.members)) for each in self.problems]

    def own_predictions(self) -> Array:
        """(rows, options) probabilities, or (rows, 2) means and sds, of the fitted trials in the input's order."""
        with running(self.running):
            return predicted(self.trials, self.solved)

    def to_arviz(self) -> Any:
        """The posterior, with any population, and every scored trial's log-likelihood, for ArviZ 0.23 or 1.x."""
        populations = [joint.quantities for joint in self.hierarchy.joints] if self.hierarchical else []
        return to_arviz(self.posterior, populations, self.trials)

    def regress(self, covariates: pd.DataFrame) -> pd.DataFrame:
        """The slopes of a hierarchy with these covariates, which are matched by an id column or index."""
        hierarchy = replace(self, covariates=covariates).hierarchy
        # The caller gets only the table, which cannot show a failure to converge.
        for warning in hierarchy.warnings:
            current_progress().warn(warning)
        return hierarchy.slopes

    def predict_choice_probs(self, trials: Trials | pd.DataFrame) -> Array:
        """(rows, options) under each participant's fitted parameters, in the input's order."""
        return self.model.predict_choice_probs(self._read(trials), self.parameters, self.seed)

    def predict_response(self, trials: Trials | pd.DataFrame) -> pd.DataFrame:
        """The ``mean`` and ``sd`` of a continuous response under the fitted parameters."""
        return self.model.predict_response(self._read(trials), self.parameters, self.seed)

    def latents(self, trials: Trials | pd.DataFrame) -> pd.DataFrame:
        """The model's inner values on every row under the fitted parameters."""
        return self.model.latents(self._read(trials), self.parameters, self.seed)

    def simulate(self, trials: Trials | pd.DataFrame, seed: int = 0, task: Any = None) -> pd.DataFrame:
        """The same study with responses drawn from each participant's fitted model."""
        return self.model.simulate(with_task(self._read(trials), task, seed), self.parameters, seed)

    def _read(self, data: Trials | pd.DataFrame) -> Trials:
        """A frame is read as the fitted study was, unless cogfit wrote it or it lacks those columns."""
        if isinstance(data, pd.DataFrame) and ATTRS_KEY not in data.attrs:
            named = self.trials.reading.spec.get("choice") or self.trials.reading.spec.get("response")
            if named in data.columns or "derive" in self.trials.reading.spec:
                return read_trials(data, spec=self.trials.reading.spec)
        trials, options = as_trials(data), self.trials.options
        relabelled = isinstance(data, pd.DataFrame) and data.attrs.get(RELABELLED_KEY) == list(options)
        return replace(trials, options=options) if relabelled else trials

    def _summary(self) -> pd.DataFrame:
        return pd.concat([self.parameters, self.log_likelihood, self.n_trials], axis=1)

    def __repr__(self) -> str:
        heading = f"Fit of {self.name}: summed log-likelihood {self.log_likelihood.sum():.2f}"
        return "\n".join(
            [heading, *self.notes, *filter(None, [self.strategy]), *self.warnings, repr(self._summary())]
        )
