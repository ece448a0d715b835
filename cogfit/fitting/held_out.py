"""Cross-validation: the log-likelihood of choices that played no part in estimating the parameters."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from cogfit.core.arrays import Array
from cogfit.core.errors import ModelError
from cogfit.core.likelihood import pointwise_log_likelihoods, predictions
from cogfit.core.trials import Trials
from cogfit.fitting.blockwise import Arrays, computed
from cogfit.fitting.integration import posterior_mode
from cogfit.fitting.optimiser import joined
from cogfit.fitting.problem import Problem
from cogfit.fitting.scoring import scorers
from cogfit.fitting.screens import screen_size

FOLDS = 5


def scored_episodes(trials: Trials) -> tuple[Array, Array]:
    """(episodes,) flags of those with a scored trial, and (participants,) counts of them."""
    counted = np.add.reduceat(trials.scored, trials.offsets[:-1], dtype=np.intp) > 0
    return counted, np.bincount(trials.owner[counted], minlength=len(trials.participants))


def folds(trials: Trials) -> list[tuple[Array, Array]]:
    """(rows,) flags of the training and the test trials of each fold. The model still lives through them all.

    Episodes with scored trials take turns in the folds. A participant with only one has it cut into consecutive
    blocks, each of which but the first is predicted from those before it.
    """
    owner, scored = trials.row_owner, trials.scored
    counted, n_episodes = scored_episodes(trials)
    turn = np.repeat(np.cumsum(counted) - 1, trials.lengths) - (np.cumsum(n_episodes) - n_episodes)[owner]
    rank = np.cumsum(scored) - 1 - (np.cumsum(trials.n_scored) - trials.n_scored)[owner]
    forward = (n_episodes == 1)[owner]
    fold = np.where(forward, rank * FOLDS // np.maximum(trials.n_scored, 1)[owner], turn % FOLDS)
    return [
        (scored & np.where(forward, fold < i, fold != i), scored & (fold == i) & ~(forward & (i == 0)))
        for i in range(FOLDS)
    ]


def cross_validated(problems: Sequence[Problem]) -> list[Problem]:
    """The problems, given each fold's ``estimates`` and whether all of them ``converged``.

    Estimates are posterior modes, since a maximum-likelihood error rate of 0 makes one later error impossible.
    """
    found = computed(_estimates, problems, f"Cross-validating {problems[0].name}", effort=FOLDS)
    return [problem.with_given(**arrays) for problem, arrays in zip(problems, found, strict=True)]


def held_out(validated: Sequence[Problem]) -> pd.DataFrame:
    """By participant: ``log_likelihood``, ``n_trials`` and ``converged``."""
    found = computed(_held_out, validated, f"Scoring {validated[0].name} on held-out trials")
    table = pd.concat(pd.DataFrame(arrays, each.index) for arrays, each in zip(found, validated, strict=True))
    if not table["n_trials"].all():
        raise ModelError(
            f"Participant '{table['n_trials'].idxmin()}' has too few trials for cross-validation."
        )
    return table


def held_out_predictions(trials: Trials, validated: Sequence[Problem]) -> tuple[Array, Array]:
    """(rows, width) by stored row, NaN where no fold holds a row out, and (participants,) flags of convergence."""
    result = np.full((trials.n_rows, trials.width), np.nan)
    converged = np.empty(len(trials.participants), dtype=bool)
    for problem in validated:
        converged[problem.members] = problem.given["converged"]
        for test, values in _by_fold(problem, problem.given["estimates"]):
            rows, table = predictions(problem.model, problem.trials, problem.members, values, problem.seed)
            result[rows[test[rows]]] = problem.cohort.scale.widened(table, len(trials.options)).T[test[rows]]
    return result, converged


def _estimates(problem: Problem) -> Arrays:
    model, trials, space, n = problem.model, problem.trials, problem.space, len(problem.members)
    settings = (len(space.continuous), screen_size(model, space))
    estimates, converged = np.zeros((n, FOLDS, len(model.params))), np.ones(n, dtype=bool)
    for fold, (training, test) in enumerate(folds(trials)):
        if not test.any():
            continue
        blocks = scorers(model, replace(trials, scored=training), problem.jobs, space, problem.seed)
        scores, value, settled = joined(
            posterior_mode(problem.likelihood(scorer), len(block), *settings) for block, scorer in blocks
        )
        winner = value.reshape(-1, n).argmax(axis=0) * n + np.arange(n)
        values = {**problem.jobs[winner].held, **space.from_scores(scores[winner])}
        estimates[:, fold] = np.reshape([values[name] for name in model.params], (-1, n)).T
        converged &= settled[winner]
    return {"estimates": estimates, "converged": converged}


def _by_fold(problem: Problem, estimates: Array) -> Iterator[tuple[Array, dict[str, Array]]]:
    """Each fold's (rows,) test flags and estimates."""
    for (_, test), own in zip(folds(problem.trials), estimates.transpose(1, 2, 0), strict=True):
        if test.any():
            yield test, dict(zip(problem.model.params, own, strict=True))


def _held_out(problem: Problem, estimates: Array, converged: Array) -> Arrays:
    trials, members, n = problem.trials, problem.members, len(problem.members)
    total, n_trials = np.zeros(n), np.zeros(n, dtype=int)
    for test, values in _by_fold(problem, estimates):
        # Scored as they were made, since a model may learn about the person from the training choices too.
        rows, pointwise = pointwise_log_likelihoods(problem.model, trials, members, values, problem.seed)
        total += np.bincount(trials.row_owner[rows], np.where(test[rows], pointwise, 0))[members]
        n_trials += replace(trials, scored=test).n_scored[members]
    return {"log_likelihood": total, "n_trials": n_trials, "converged": converged}
