"""Maximum likelihood of one bound model for some participants."""

import itertools
from functools import partial
from typing import NamedTuple

import numpy as np

from cogfit.core.arrays import Array
from cogfit.core.likelihood import log_likelihoods
from cogfit.core.trials import Trials
from cogfit.core.varying import without_level
from cogfit.fitting.climbing import Maximum
from cogfit.fitting.contenders import best_levels
from cogfit.fitting.continuous import TRIED_LAPSES, search
from cogfit.fitting.grid_walk import BEAM, walk
from cogfit.fitting.scoring import Jobs
from cogfit.fitting.space import Space
from cogfit.models.base import Model, coarse
from cogfit.models.responding import Responding


class Solution(NamedTuple):
    """Arrays of shape (participants,)."""

    values: dict[str, Array]
    charged: dict[str, Array]
    """Whether each parameter was fitted."""
    log_likelihood: Array
    converged: Array


def solve(model: Model, trials: Trials, participants: Array, space: Space, seed: int) -> Solution:
    n = len(participants)
    if space == Space.of(model.params, {}, {}) and model.hints.closed_form:
        estimates = model.hints.closed_form(trials)
        values = {name: estimate.values[participants] for name, estimate in estimates.items()}
        charged = {name: estimate.identified[participants] for name, estimate in estimates.items()}
        best = log_likelihoods(model, trials, participants, values, seed)
        return Solution(values, charged, best, np.ones(n, dtype=bool))
    if responding := with_gridded_rules(model, space):
        return walked(responding, trials, participants, space, seed)[0]
    space = space.for_episodes_of(trials.lengths[trials.episodes_of(participants)[0]].max())
    jobs = Jobs.of(trials, participants, space)
    if space.discrete and (rough := coarse(model)) is not model:
        winner, found = best_levels(
            lambda some: search(rough, trials, jobs[some], space, seed),
            lambda some, start: search(model, trials, jobs[some], space, seed, start),
            tuple(map(len, space.discrete.values())),
            n,
        )
    else:
        each = search(model, trials, jobs, space, seed)
        winner = each.value.reshape(-1, n).argmax(axis=0) * n + np.arange(n)
        found = Maximum(*(array[winner] for array in each))
    values = {**jobs[winner].held, **space.from_cube(found.point)}
    for before, name in itertools.pairwise(space.ordered):
        values[name] = np.maximum(values[before], values[name])
    charged = {name: np.full(n, name not in space.fixed) for name in model.params}
    return Solution(values, charged, found.value, found.converged)


def profile(model: Model, trials: Trials, participants: Array, space: Space, seed: int) -> Array:
    """(combinations of discrete levels, participants): the highest log-likelihood at each."""
    found = search(model, trials, Jobs.of(trials, participants, space), space, seed)
    return found.value.reshape(-1, len(participants))


def with_gridded_rules(model: Model, space: Space) -> Responding | None:
    """The model, if its rules' parameters make its grid too large to enumerate."""
    if (
        isinstance(model, Responding)
        and not space.continuous
        and set(map(without_level, space.discrete)) - set(model.learner.params)
    ):
        return model
    return None


def walked(
    model: Responding, trials: Trials, participants: Array, space: Space, seed: int, margin: float = 0
) -> tuple[Solution, Array]:
    """From the best places on the learner's own grid. With a wide ``margin``, also the log marginal likelihood."""
    n, levels = len(participants), {name: np.array(each) for name, each in space.discrete.items()}

    def values_at(places: Array) -> dict[str, Array]:
        held = {name: np.full(len(places), value) for name, value in space.fixed.items()}
        return held | {name: levels[name][place] for name, place in zip(levels, places.T, strict=True)}

    def objective(version: Model, jobs: Array, places: Array) -> Array:
        return log_likelihoods(version, trials, participants[jobs], values_at(places), seed)

    starts = []
    for lapse in (0, TRIED_LAPSES[-1]) if "lapse" in levels else (0,):
        axes = [
            range(len(each))
            if without_level(name) in model.learner.params
            else [np.abs(each - lapse * (name == "lapse")).argmin()]
            for name, each in levels.items()
        ]
        screen = np.array(list(itertools.product(*axes)))
        values = objective(coarse(model), np.tile(np.arange(n), len(screen)), screen.repeat(n, axis=0))
        starts.append(screen[np.argsort(-values.reshape(-1, n), axis=0, kind="stable")[:BEAM].ravel()])
    start, shape = np.concatenate(starts), tuple(map(len, levels.values()))
    places, best, total = walk(partial(objective, model), shape, np.arange(len(start)) % n, start, margin)
    charged = {name: np.full(n, name in levels) for name in model.params}
    solution = Solution(values_at(places), charged, best, np.ones(n, dtype=bool))
    return solution, total - np.log(shape).sum()
