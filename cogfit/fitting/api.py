"""Fitting models by name, with the user's fixed values and bounds."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from cogfit.core.errors import ModelError, suggestion
from cogfit.core.likelihood import log_likelihoods
from cogfit.core.progress import Progress, current_progress, reporting_to
from cogfit.core.trials import Trials
from cogfit.fitting.lookalikes import lookalike_warnings
from cogfit.fitting.result import Fit
from cogfit.fitting.search import Solution, solve
from cogfit.fitting.space import Bounds, Fixes, Space
from cogfit.models import Model, applicable_models, as_trials, get_model
from cogfit.models.bound import BoundModel, Part, bind_to, check_applies, checked_seed
from cogfit.models.contract import blamed_on

NOTABLE_MONTE_CARLO_ERROR = 0.5


def fit(
    trials: Trials | pd.DataFrame,
    model: str | Model,
    *,
    fix: Fixes | None = None,
    bounds: Bounds | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> Fit:
    """Maximum likelihood for each participant, by a search of the whole range.

    Parameters
    ----------
    fix, bounds
        Values and (low, high) ranges, by ``parameter`` or ``model.parameter``.
    seed
        Keys the draws of stochastic models. Ladders do not depend on it.
    """
    (result,) = fit_all(trials, [model], fix=fix, bounds=bounds, seed=seed, progress=progress).values()
    return result


def fit_all(
    trials: Trials | pd.DataFrame,
    models: Iterable[str | Model],
    *,
    fix: Fixes | None = None,
    bounds: Bounds | None = None,
    seed: int = 0,
    progress: Progress | None = None,
) -> dict[str, Fit]:
    """`fit` for several models, by the name typed. Every mistake is reported before the long work starts."""
    trials, seed = as_trials(trials), checked_seed(seed)
    named = _named(models)
    fix, bounds = _numbers(fix or {}, "fix", ()), _numbers(bounds or {}, "bounds", (2,))
    for model in named.values():
        try:
            check_applies(model, trials)
        except ModelError as error:
            usable = ", ".join(applicable_models(trials)) or "none of the built-in ones"
            raise ModelError(f"{error} Models that apply to these data: {usable}.") from error
    with reporting_to(progress):
        bound = {name: bind_to(model, trials) for name, model in named.items() if not model.trains}
        settled = {name: [part.model for part in bound[name].parts] for name in bound}
        _check_names([*fix, *bounds], {name: settled.get(name, [model]) for name, model in named.items()})
        early = lookalike_warnings(bound, trials)
        for warning in dict.fromkeys(warning for warnings in early.values() for warning in warnings):
            current_progress().warn(warning)
        bound = {name: bound.get(name) or bind_to(model, trials) for name, model in named.items()}
    spaces = {
        name: [_space(name, part.model, fix, bounds) for part in model.parts] for name, model in bound.items()
    }
    fits = {}
    for name, model in bound.items():
        with blamed_on(name):
            fits[name] = _fit(name, model, spaces[name], trials, seed, early.get(name, ()))
    return fits


def _named(models: Iterable[str | Model]) -> dict[str, Model]:
    named: dict[str, Model] = {}
    for model in models.split(",") if isinstance(models, str) else models:
        if not isinstance(model, str | Model):
            raise ModelError(f"A model is a name or an instance of Model, not {model!r}.")
        name = str(model).strip()
        if name.casefold() in map(str.casefold, named):
            raise ModelError(
                f"The model '{name}' is listed twice. To tell two apart, use model.with_(name=...)."
            )
        named[name] = get_model(model) if isinstance(model, str) else model
    if not named:
        raise ModelError("Name at least one model. 'cogfit models' lists them.")
    return named


def _numbers(given: Mapping[str, Any], keyword: str, shape: tuple[int, ...]) -> dict[str, Any]:
    try:
        return {key: np.array(value, dtype=float).reshape(shape).tolist() for key, value in given.items()}
    except (TypeError, ValueError) as error:
        wanted = "a (low, high) pair" if shape else "a number"
        raise ModelError(f"{keyword} must give {wanted} for each parameter.") from error


def _keys(name: str, model: Model, parameter: str) -> list[str]:
    """The keys that address a parameter, most specific first."""
    return [f"{name}.{parameter}", f"{model}.{parameter}", parameter]


def _check_names(keys: Iterable[str], models: Mapping[str, list[Model]]) -> None:
    known = [
        key
        for name, own in models.items()
        for model in own
        for p in model.params
        for key in _keys(name, model, p)
    ]
    for key in keys:
        if key not in known:
            raise ModelError(f"No requested model has the parameter '{key}'.{suggestion(key, known)}")


def _space(name: str, model: Model, fix: Fixes, bounds: Bounds) -> Space:
    own_fix, own_bounds = {}, {}
    for parameter in model.params:
        key = next((key for key in _keys(name, model, parameter) if key in fix or key in bounds), None)
        if key in fix and key in bounds:
            raise ModelError(f"'{key}' is both fixed and bounded. Give one or the other.")
        if key in fix:
            own_fix[parameter] = fix[key]
        elif key in bounds:
            own_bounds[parameter] = bounds[key]
    return Space.of(model.params, own_fix, own_bounds)


def _fit(
    name: str, bound: BoundModel, spaces: list[Space], trials: Trials, seed: int, early: tuple[str, ...]
) -> Fit:
    index = trials.participant_index
    tables: dict[str, list[pd.DataFrame]] = {
        key: [] for key in ("values", "charged", "at_bound", "facts", "rungs")
    }
    for part, space in zip(bound.parts, spaces, strict=True):
        members = part.members(trials)
        solution = solve(part.model, trials, members, space, seed)
        values = {parameter: solution.values[parameter] for parameter in part.model.params}
        columns = {
            "values": values,
            "charged": solution.charged,
            "at_bound": {key: space.at_bound(key, values[key]) & solution.charged[key] for key in values},
            "facts": {
                "log_likelihood": solution.log_likelihood,
                "converged": solution.converged,
                "monte_carlo_error": _monte_carlo_error(part, trials, solution, seed),
            },
        }
        for key, data in columns.items():
            tables[key].append(pd.DataFrame(data, index[members]))
        if (rungs := _rungs(part.model, space, solution, index[members])) is not None:
            tables["rungs"].append(rungs)
    parameters, charged, at_bound, facts = (
        pd.concat(tables[key]).loc[index] for key in ("values", "charged", "at_bound", "facts")
    )
    charged = charged.eq(True)
    return Fit(
        name=name,
        resolved=str(bound.parts[0].model),
        parameters=parameters,
        fixed=~charged,
        at_bound=at_bound.eq(True),
        log_likelihood=facts["log_likelihood"],
        n_trials=pd.Series(trials.n_scored, index, name="n_trials"),
        n_params=charged.sum(axis=1).astype(int).rename("n_params"),
        converged=facts["converged"],
        monte_carlo_error=facts["monte_carlo_error"],
        rungs=pd.concat(tables["rungs"]).loc[index].reset_index() if tables["rungs"] else None,
        notes=tuple(note for part in bound.parts for note in part.labelled(part.model.notes)),
        warnings=(
            *early,
            *(w for part in bound.parts for w in part.labelled(part.model.warnings)),
            *_doubts(name, facts),
        ),
        seed=seed,
        model=bound,
    )


def _monte_carlo_error(part: Part, trials: Trials, solution: Solution, seed: int) -> Any:
    if not part.model.stochastic:
        return 0.0
    again = log_likelihoods(part.model, trials, part.members(trials), solution.values, seed + 1)
    with np.errstate(invalid="ignore"):
        return np.where(
            again == solution.log_likelihood, 0, np.abs(again - solution.log_likelihood) / math.sqrt(2)
        )


def _rungs(model: Model, space: Space, solution: Solution, participants: pd.Index) -> pd.DataFrame | None:
    """Every participant's posterior over a ladder's rungs, under a uniform prior."""
    facts = model.level_facts()
    if facts is None:
        return None
    levels = pd.DataFrame(space.combinations())[facts.columns[:1]].merge(facts, how="left")
    table = levels.iloc[np.tile(np.arange(len(levels)), len(participants))].set_axis(
        participants.repeat(len(levels))
    )
    with np.errstate(invalid="ignore"):
        posterior = softmax(solution.by_level, axis=0)
    return table.assign(log_likelihood=solution.by_level.T.ravel(), posterior=posterior.T.ravel())


def _doubts(name: str, facts: pd.DataFrame) -> list[str]:
    problems = {
        "the search did not converge": ~facts["converged"],
        "some response has probability 0 (adding +lapse would allow it)": facts["log_likelihood"] == -np.inf,
        f"the Monte Carlo error is above {NOTABLE_MONTE_CARLO_ERROR} nats": (
            facts["monte_carlo_error"] > NOTABLE_MONTE_CARLO_ERROR
        ),
    }
    return [
        f"{name}: {problem} for {flagged.sum()} of {len(facts)} participants, first '{flagged.idxmax()}'."
        for problem, flagged in problems.items()
        if flagged.any()
    ]
