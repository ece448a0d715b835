"""Runs the search for every part of a bound model, and labels the result with its doubts."""

import math
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from cogfit.core.likelihood import log_likelihoods
from cogfit.core.trials import Trials
from cogfit.fitting.result import Fit
from cogfit.fitting.search import Solution, solve
from cogfit.fitting.space import Space
from cogfit.models import Model
from cogfit.models.bound import BoundModel, Part

NOTABLE_MONTE_CARLO_ERROR = 0.5


def labelled_fit(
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
        n_trials=pd.Series(trials.n_scored, index, name="n_trials").astype(int),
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
    """From the gap to an independent, cheaper estimate, whose variance is taken to go as 1 / draws."""
    if not part.model.draws:
        return 0.0
    coarse = part.model.coarse()
    again = log_likelihoods(coarse, trials, part.members(trials), solution.values, seed + 1)
    with np.errstate(invalid="ignore"):
        gap = np.where(again == solution.log_likelihood, 0, np.abs(again - solution.log_likelihood))
    return gap / math.sqrt(1 + part.model.draws / coarse.draws)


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
