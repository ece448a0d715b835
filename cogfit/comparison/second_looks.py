"""The further evidence that a verdict is checked against, computed from the fits once it is needed."""

import zlib
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
from scipy.special import xlogy

from cogfit.comparison.evidence import CRITERIA
from cogfit.comparison.fitted import Fitted
from cogfit.comparison.scrutiny import Adaptation, Approximation, Scrutiny, contested
from cogfit.comparison.verdict import SETTING_FACTOR
from cogfit.core.arrays import Array
from cogfit.core.responses import CHOICE
from cogfit.core.trials import Trials
from cogfit.core.varying import without_level
from cogfit.fitting import Fit
from cogfit.fitting.adapted_priors import PosteriorDraws
from cogfit.fitting.baseline import baseline_fit, is_baseline
from cogfit.fitting.held_out import folds
from cogfit.fitting.marginal import rough_log_marginals
from cogfit.fitting.maximum_likelihood import maximum_likelihood
from cogfit.fitting.space import Space
from cogfit.models.hints import per_participant

CHECKED_BY_MARGINAL = (*CRITERIA, "cv")
UNFINISHED_SEARCH = 10.0
"""Nats that a search which did not converge is taken to have missed at most."""
CHECK_ERROR = 0.04
"""In nats, for an integral that only checks a verdict."""
AS_GOOD, NEARLY_ALL = 0.01, 0.97
"""A model contains a smaller one if it comes within so many nats of it for this share of the participants."""
FEWEST_PER_PARAMETER = 10
"""Cross-validation that estimates a parameter from fewer trials mostly tests the priors and the estimates' luck."""


class SecondLooks:
    """Arrays are (participants, columns): the compared models, then the baseline unless it is one of them."""

    def __init__(self, fitted: Fitted) -> None:
        fits = list(fitted.fits.values())
        self.column = _column_of(fits)
        if self.column == len(fits):
            fits.append(baseline_fit(fitted.trials, fits[0].seed))
        self.baseline_fit = fits[self.column]
        # By number, since a model of the user's may have the baseline's name.
        self.fitted = replace(fitted, fits={str(i): fit for i, fit in enumerate(fits)})
        self.evidence = self.fitted.log_evidence.to_numpy()
        self.integrated = np.zeros(self.evidence.shape, dtype=bool)
        criterion = fitted.criterion if fitted.criterion in CRITERIA else "bic"
        self._marginal = self.fitted.log_evidence_by(criterion).to_numpy(copy=True)
        self._draws = [PosteriorDraws() for _ in fits]
        self._changed: dict[str, Array] = {}

    def scrutiny(self) -> Scrutiny:
        fitted, approximation = self.fitted, None
        if fitted.criterion in CHECKED_BY_MARGINAL:
            # By the ids, so that a sample depends neither on the file's order nor on the data.
            place = np.array(
                [zlib.crc32(name.encode(errors="replace")) for name in fitted.trials.participants]
            )
            approximation = Approximation(fitted.criterion, *self._range, self._marginal_of, place)
        return Scrutiny(
            self.evidence,
            np.arange(len(self.evidence)),
            self.column,
            fitted.trials.kind.baseline_phrase,
            self._error,
            {
                setting: partial(self._changed_for, setting)
                for setting in sensitive_settings(fitted.fits.values())
            },
            approximation,
            self._preference if fitted.criterion in CRITERIA else None,
            fitted.log_evidence_by("bic").to_numpy() if has_thin_folds(fitted) else None,
            Adaptation(self._prior_gains, self._contains)
            if approximation or fitted.criterion == "integrated"
            else None,
        )

    def in_full(self) -> dict[str, Array]:
        """All that any verdict on these participants could need, for `pooled_scrutiny`."""
        everybody, (low, high) = np.arange(len(self.evidence)), self._range
        return {
            "evidence": self.evidence,
            "error": self._error,
            "low": low,
            "preference": self._preference[:, None],
            "high": high,
            "marginal": self._marginal_of(everybody),
            **{
                f"at {name}": self._changed_for(name, everybody)
                for name in sensitive_settings(self.fitted.fits.values())
            },
        }

    @property
    def _preference(self) -> Array:
        trials = self.fitted.trials
        # Only the likelihood of choices alone can be set beside that of a preference.
        if trials.kind != CHOICE or len(trials.options) < 2 or trials.withholds_options:
            return np.full(len(trials.participants), -np.inf)
        counts = per_participant(trials, np.ones(trials.n_rows), trials.response, len(trials.options))
        best = xlogy(counts, counts / trials.n_scored).sum(axis=0)
        return CRITERIA[self.fitted.criterion](best, np.array(len(counts) - 1), trials.n_scored)

    @property
    def _error(self) -> Array:
        return np.nan_to_num(self.fitted.evidence_error, posinf=0)

    @cached_property
    def _range(self) -> tuple[Array, Array]:
        """An average of the likelihood is below its maximum, and seldom by more than twice BIC's charge."""
        best, n_params, n_trials = map(self.fitted.by_model, ("log_likelihood", "n_params", "n_trials"))
        unfinished = ~self.fitted.by_model("converged") & ~self.fitted.by_model("separated")
        return best - n_params * np.log(n_trials).clip(2), best + UNFINISHED_SEARCH * unfinished

    def _marginal_of(self, rows: Array) -> Array:
        wanted = contested(*self._range) & ~self.integrated
        wanted &= np.isin(np.arange(len(wanted)), rows)[:, None]
        found = rough_log_marginals(list(self.fitted.fits.values()), wanted, self._draws)
        self._marginal = np.where(wanted & ~np.isnan(found), found, self._marginal)
        self.integrated |= wanted
        return self._marginal[rows]

    @property
    def _contains(self) -> Array:
        """Judged by the fits, so that a user's model need declare nothing."""
        best, size = self.fitted.by_model("log_likelihood"), self.fitted.by_model("n_params").mean(axis=0)
        as_good = np.array([(own[:, None] >= best - AS_GOOD).mean(axis=0) for own in best.T])
        return np.asarray((as_good >= NEARLY_ALL) & (size[:, None] > size))

    def _prior_gains(self, rows: Array) -> Array:
        if self.fitted.criterion == "integrated":
            for fit, draws in zip(self.fitted.fits.values(), self._draws, strict=True):
                for sample in fit.independent_posterior.samples:
                    draws.add(sample.problem, sample.scores)
        return np.column_stack([draws.gains(rows) for draws in self._draws])

    def _changed_for(self, setting: str, rows: Array) -> Array:
        if setting not in self._changed:
            fits = {name: _refitted(fit, setting) for name, fit in self.fitted.fits.items()}
            self._changed[setting] = replace(self.fitted, fits=fits).log_evidence.to_numpy()
        return self._changed[setting][rows]


def has_thin_folds(fitted: Fitted) -> bool:
    """Whether the evidence is cross-validated, and the usual participant's smallest fold too small to train on."""
    if fitted.criterion != "cv":
        return False
    owner, n = fitted.trials.row_owner, len(fitted.trials.participants)
    sizes = [
        np.where(np.bincount(owner, test, n), np.bincount(owner, training, n), np.inf)
        for training, test in folds(fitted.trials)
    ]
    needed = FEWEST_PER_PARAMETER * fitted.by_model("n_params").max(axis=1)
    return bool((np.min(sizes, axis=0) < needed).mean() >= 0.5)


def pooled_scrutiny(
    arrays: Mapping[str, Array], trials: Trials, fits: Sequence[Fit], criterion: str
) -> Scrutiny:
    """From several batches' `SecondLooks.in_full`, joined. A study that is drawn from them is in random order."""
    n = len(arrays["evidence"])
    tables = {key: partial(np.take, array, axis=0) for key, array in arrays.items()}
    return Scrutiny(
        arrays["evidence"],
        np.arange(n),
        _column_of(fits),
        trials.kind.baseline_phrase,
        arrays["error"],
        {setting: tables[f"at {setting}"] for setting in sensitive_settings(fits)},
        Approximation(criterion, arrays["low"], arrays["high"], tables["marginal"], np.zeros(n)),
        arrays["preference"][:, 0],
    )


def _column_of(fits: Sequence[Fit]) -> int:
    return next((i for i, fit in enumerate(fits) if is_baseline(fit)), len(fits))


def sensitive_settings(fits: Iterable[Fit]) -> list[str]:
    """Those that a model is sensitive to, and that were not fitted."""
    return sorted(
        {
            setting
            for fit in fits
            for part, space in zip(fit.model.cohorts, fit.spaces, strict=True)
            for setting in part.model.hints.sensitive_to
            if setting in map(without_level, space.fixed)
        }
    )


def _refitted(fit: Fit, setting: str) -> Fit:
    spaces = [
        _scaled(space, setting)
        if setting in part.model.hints.sensitive_to and setting in map(without_level, space.fixed)
        else space
        for part, space in zip(fit.model.cohorts, fit.spaces, strict=True)
    ]
    if all(new is old for new, old in zip(spaces, fit.spaces, strict=True)):
        return fit
    remedy = f"That is with {setting} at {SETTING_FACTOR} times its value. Leave them out with --where"
    refit = maximum_likelihood(fit.within(spaces).problems, fit.trials, remedy)[fit.name]
    return replace(refit, covariates=fit.covariates, integration_error=CHECK_ERROR)


def _scaled(space: Space, setting: str) -> Space:
    """Also where an arm or a participant has a value of their own."""

    def times(values: Mapping[str, float], names: Container[str]) -> dict[str, float]:
        return {key: value * SETTING_FACTOR ** (key in names) for key, value in values.items()}

    names = [key for key in space.fixed if key.startswith(setting)]
    personal = {
        key: replace(param, own_defaults=times(param.own_defaults, param.own_defaults))
        if key in names
        else param
        for key, param in space.personal.items()
    }
    return replace(space, fixed=times(space.fixed, names), personal=personal)
