"""Maximum likelihood of one bound model for some participants."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from cogfit.core.arrays import Array, offsets_of
from cogfit.core.errors import ModelError
from cogfit.core.likelihood import log_likelihoods, predictions
from cogfit.core.loop import Lanes
from cogfit.core.protocol import State, Stimulus, Values
from cogfit.core.trials import Trials
from cogfit.fitting.optimiser import EXACT, ROUGH, Maximum, maximise
from cogfit.fitting.space import Space
from cogfit.models import Model

MAX_SEARCHED = 24
"""The most continuous parameters that the search takes on."""
CONTENDER_MARGIN = 12.0
"""A level that a model's coarse version puts this many nats behind the best is not computed in full."""


REPLAY_CELLS = 2**24
OFFSET = "offset in the replay"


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
    if not space.continuous or not space.continuous.keys() <= set(model.response_params):
        return _maximum(model, model, trials, who, held, space, seed)
    first_row = trials.offsets[trials.episode_offsets]
    n_rows = np.diff(first_row)[who]
    cells = n_rows * _assessment_size(model, trials, who, held, space, seed)
    found = []
    for jobs in np.split(np.arange(len(who)), np.flatnonzero(np.diff(np.cumsum(cells) // REPLAY_CELLS)) + 1):
        own = {name: array[jobs] for name, array in held.items()}
        unused = space.from_cube(np.zeros((len(jobs), len(space.continuous))))
        table = predictions(model, trials, who[jobs], own | unused, seed, model.assess)[1]
        offset = offsets_of(n_rows[jobs])[:-1] - first_row[who[jobs]]
        found.append(
            _maximum(model, _Replay(model, table), trials, who[jobs], own | {OFFSET: offset}, space, seed)
        )
    return Maximum(*map(np.concatenate, zip(*found, strict=True)))


def _assessment_size(
    model: Model, trials: Trials, who: Array, held: Mapping[str, Array], space: Space, seed: int
) -> int:
    values = {name: array[:1] for name, array in held.items()} | space.from_cube(
        np.zeros((1, len(space.continuous)))
    )
    return next(
        iter(Lanes(model, trials, trials.episode_offsets[who[:1]], values, seed, model.assess))
    ).prediction.size


def _maximum(
    model: Model,
    scored: Model,
    trials: Trials,
    who: Array,
    held: Mapping[str, Array],
    space: Space,
    seed: int,
) -> Maximum:
    """``scored`` is the model itself, or its replay."""
    dimensions = len(space.continuous)
    n_screened = model.screen_points or min(32 * dimensions * max(dimensions - 1, 1), 512)
    if model.reports_errors and not space.continuous.keys() <= set(model.response_params):
        n_screened = max(n_screened, 64 * dimensions)

    def objective(jobs: Array, points: Array) -> Array:
        values = {name: array[jobs] for name, array in held.items()} | space.from_cube(points)
        result = log_likelihoods(scored, trials, who[jobs], values, seed)
        if len(broken := np.flatnonzero(~(result < np.inf))):
            at = ", ".join(f"{name}={values[name][broken[0]]:.4g}" for name in model.params)
            raise ModelError(
                f"{model} has no valid likelihood for participant '{trials.participants[who[jobs[broken[0]]]]}' "
                f"at {at or 'its defaults'}. Narrow the range with --bounds, or correct the model."
            )
        return result

    return maximise(objective, len(who), dimensions, n_screened, ROUGH if model.draws else EXACT)


class _Replay(Model):
    """A model's assessments, computed once, for a search that moves only its response parameters."""

    def __init__(self, model: Model, table: Array) -> None:
        self.model, self.table = model, table

    def start(self, p: Values, trial: Stimulus) -> State:
        # The loop sizes its chunks by the state, so this empty view stands for what each step gathers.
        return {"size": np.broadcast_to(self.table[..., :1], (*self.table.shape[:-1], trial.lanes))}

    def predict(self, p: Values, state: State, trial: Stimulus) -> Array:
        return self.model.respond(p, self.table.take(getattr(p, OFFSET) + trial.rows, axis=-1), trial)
