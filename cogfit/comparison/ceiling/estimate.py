"""Scoring the models and the network on the same folds, and refusing studies for which that means nothing."""

from collections.abc import Mapping, Sequence
from importlib.util import find_spec

import numpy as np

from cogfit.comparison.ceiling.network import network_predictions, study_of
from cogfit.comparison.ceiling.result import CEILING, GUESS, Ceiling
from cogfit.comparison.ceiling.scores import HeldOut, Hindsight
from cogfit.core.arrays import Array
from cogfit.core.errors import ModelError
from cogfit.core.responses import CHOICE
from cogfit.core.trials import Trials
from cogfit.core.user_code import blamed_on
from cogfit.fitting import Fit
from cogfit.fitting.held_out import folds, held_out_predictions
from cogfit.models.base import Model
from cogfit.models.catalogue import get_model
from cogfit.models.columns import shown_columns
from cogfit.models.guess import Guess

MOST_ROWS = 500_000
WITHOUT = "Leave out --ceiling"


def check_ceiling_applies(trials: Trials, models: Sequence[str | Model]) -> None:
    """Quick, so that it can precede the fitting."""
    if trials.paradigm.response != CHOICE:
        raise ModelError(
            f"The ceiling is for choices, and these responses are {trials.paradigm.response.plural}. {WITHOUT}."
        )
    for given in models:
        name, model = str(given).strip(), get_model(given) if isinstance(given, str) else given
        if getattr(model, "timed", False):
            raise ModelError(
                f"The ceiling is for choices alone, and {name} is scored on their times too. {WITHOUT}, or compare "
                "models of the choices: +ddm does not change the choices that a model predicts."
            )
        if name == CEILING or (name == GUESS and not isinstance(model, Guess)):
            raise ModelError(
                f"The ceiling's table has a row '{name}' of its own. Give your model another name."
            )
    if trials.n_rows > MOST_ROWS:
        raise ModelError(
            f"The ceiling takes up to {MOST_ROWS:,} {trials.row_noun}s, not {trials.n_rows:,}. Choose some of the "
            "participants with --where."
        )
    for few in np.flatnonzero(trials.n_scored < 2)[:1]:
        raise ModelError(
            f"Participant '{trials.participants[few]}' has too few trials for the ceiling, which holds some out. "
            "Leave them out with --where."
        )
    if find_spec("torch") is None:
        raise ModelError(
            "The ceiling is a network that has to be trained, and that needs torch, which is not installed: it has "
            f"no recent version for Intel Macs or Windows on Arm. {WITHOUT}, or run this on another computer."
        )


def estimated_ceiling(fits: Mapping[str, Fit]) -> Ceiling:
    first = next(iter(fits.values()))
    trials, models, warnings = first.trials, {}, []
    guess, hindsight = _stored(trials, get_model(GUESS).predict_choice_probs(trials)), {}
    for name, fit in fits.items():
        with blamed_on(name):
            models[name], converged = held_out_predictions(trials, fit.validated)
        optimism = fit.n_params.to_numpy() / 2 / trials.n_scored
        hindsight[name] = Hindsight(_stored(trials, fit.own_predictions()), optimism)
        if not converged.all():
            warnings.append(
                f"{name}: the cross-validation behind its share of the ceiling did not converge for "
                f"{(~converged).sum()} of {len(converged)} participants, first "
                f"'{trials.participants[converged.argmin()]}'."
            )
    shown = {name for fit in fits.values() for each in fit.problems for name in shown_columns(each.model)}
    network = network_predictions(study_of(trials, shown, guess), first.seed)
    rows = np.flatnonzero(np.any([test for _, test in folds(trials)], axis=0))
    return Ceiling(HeldOut(trials, rows, guess, network, models, hindsight), tuple(warnings))


def _stored(trials: Trials, predicted: Array) -> Array:
    return predicted[np.argsort(trials.input_order)]
