"""Maximum likelihood of one bound model for some participants."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from cogfit.core.arrays import Array, offsets_of
from cogfit.core.errors import ModelError
from cogfit.core.likelihood import log_likelihoods, predictions
from cogfit.core.protocol import State, Stimulus, Values
from cogfit.core.trials import Trials
from cogfit.fitting.optimiser import Maximum, maximise
from cogfit.fitting.space import Space
from cogfit.models import Model
from cogfit.models.responding import Responding

MAX_SEARCHED = 24
"""The most continuous parameters that the search takes on."""
CONTENDER_MARGIN = 12.0
"""A level that a model's coarse version puts this many nats behind the best is not computed in full."""


class Solution(NamedTuple):
    """Arrays of shape (participants,), but for ``by_level``."""

    values: dict[str, Array]
    charged: dict[str, Array]
    """Whether each parameter was fitted."""
    log_likelihood: Array
    converged: Array
    by_level: Array
    """(combinations of discrete levels, participants): the highest log-likelihood at each."""


def solve(model: Model, trials: Trials, participants: Array, space: Space, seed: int) -> Solution:
    if space == Space.of(model.params, {}, {}) and (estimates := model.estimate(trials)) is not None:
        values = {name: estimate.values[participants] for name, estimate in estimates.items()}
        charged = {name: estimate.identified[participants] for name, estimate in estimates.items()}
        best = log_likelihoods(model, trials, participants, values, seed)
        return Solution(values, charged, best, np.ones(len(participants), dtype=bool), best[None])
    if len(space.continuous) > MAX_SEARCHED:
        raise ModelError(
            f"{model} would need a search over {len(space.continuous)} parameters; the limit is {MAX_SEARCHED}."
        )
    combinations = space.combinations()
    n = len(participants)
    who = np.tile(participants, len(combinations))
    held = {name: np.repeat([values[name] for values in combinations], n) for name in combinations[0]}
    coarse = model.coarse() if space.discrete else model
    found = _search(coarse, trials, who, held, space, seed)
    by_level = found.value.reshape(-1, n)
    exact = np.full(len(who), coarse is model)
    # Repeated, because the full model may rank the contenders lower than the coarse one did.
    while len(jobs := np.flatnonzero((by_level >= by_level.max(axis=0) - CONTENDER_MARGIN).ravel() & ~exact)):
        refined = _search(model, trials, who[jobs], {name: v[jobs] for name, v in held.items()}, space, seed)
        for array, better in zip(found, refined, strict=True):
            array[jobs] = better
        exact[jobs] = True
    winner = by_level.argmax(axis=0) * n + np.arange(n)
    values = {name: array[winner] for name, array in held.items()} | space.from_cube(found.point[winner])
    charged = {name: np.full(n, name not in space.fixed) for name in model.params}
    return Solution(values, charged, found.value[winner], found.converged[winner], by_level)


def _search(
    model: Model, trials: Trials, who: Array, held: Mapping[str, Array], space: Space, seed: int
) -> Maximum:
    """Over the continuous parameters, for jobs with these participants and other values."""
    dimensions = len(space.continuous)
    n_screened = max(model.screen_points or 0, min(32 * dimensions**2, 512) if dimensions else 0)
    tolerance = 5e-3 if model.draws else 1e-7
    label = str(model)
    if isinstance(model, Responding) and not space.continuous.keys() & model.learner.params.keys():
        model, held = _replayed(model, trials, who, held, seed)

    def objective(jobs: Array, points: Array) -> Array:
        values = {name: array[jobs] for name, array in held.items()} | space.from_cube(points)
        result = log_likelihoods(model, trials, who[jobs], values, seed)
        if len(broken := np.flatnonzero(~(result < np.inf))):
            at = ", ".join(
                f"{name}={array[broken[0]]:.4g}" for name, array in values.items() if name != "offset"
            )
            raise ModelError(
                f"{label} has no valid likelihood for participant '{trials.participants[who[jobs[broken[0]]]]}' "
                f"at {at or 'its defaults'}. Narrow the range with --bounds, or correct the model."
            )
        return result

    return maximise(objective, len(who), dimensions, n_screened, tolerance)


class _Replay(Model):
    """Predictions that were computed once, for a search that moves only the response rules."""

    def __init__(self, table: Array) -> None:
        self.table = table

    def predict(self, p: Values, state: State, trial: Stimulus) -> Array:
        return self.table.take(p.offset + trial.rows, axis=1)


def _replayed(
    model: Responding, trials: Trials, who: Array, held: Mapping[str, Array], seed: int
) -> tuple[Model, Mapping[str, Array]]:
    table = predictions(
        model.learner, trials, who, {name: held[name] for name in model.learner.params}, seed
    )[1]
    first_row = trials.offsets[trials.episode_offsets]
    offset = offsets_of(np.diff(first_row)[who])[:-1] - first_row[who]
    return Responding(_Replay(table), model.rules), {**held, "offset": offset}
