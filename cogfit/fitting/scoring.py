"""The one function that every kind of fit sees: jobs and parameter values in, log-likelihoods out."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from cogfit.core.arrays import Array, offsets_of
from cogfit.core.errors import ModelError
from cogfit.core.likelihood import log_likelihoods, pointwise_log_likelihoods, predictions
from cogfit.core.loop import Lanes
from cogfit.core.protocol import State, Stimulus, Values, rungs_of
from cogfit.core.trials import Trials
from cogfit.fitting.space import Space
from cogfit.models.base import Model, Staged, reading_as

MAX_CONTINUOUS = 24
REPLAY_CELLS = 2**24
OFFSET = "offset in the replay"


@dataclass(frozen=True)
class Jobs:
    """Participants, each with values for the parameters that are not continuous."""

    who: Array
    held: Mapping[str, Array]

    @classmethod
    def of(cls, trials: Trials, participants: Array, space: Space) -> "Jobs":
        """Every participant at the first combination of discrete levels, then at the second, and so on."""
        combinations = space.combinations()
        held = {
            name: np.repeat([each[name] for each in combinations], len(participants))
            for name in combinations[0]
        }
        for name, param in space.personal.items():
            held[name] = np.tile(param.defaults(trials.identities(participants)), len(combinations))
        return cls(np.tile(participants, len(combinations)), held)

    def holding(self, values: Mapping[str, Array]) -> "Jobs":
        return Jobs(self.who, {**self.held, **values})

    def __len__(self) -> int:
        return len(self.who)

    def __getitem__(self, jobs: Array) -> "Jobs":
        return Jobs(self.who[jobs], {name: array[jobs] for name, array in self.held.items()})


@dataclass(frozen=True)
class Scorer:
    """Scores some jobs, which it counts from 0."""

    model: Model
    stand_in: Model
    """The model itself, or its replay."""
    trials: Trials
    jobs: Jobs
    seed: int

    def __call__(self, jobs: Array, continuous: Mapping[str, Array], in_parts: bool = False) -> Array:
        chosen = self.jobs[jobs]
        values = {**chosen.held, **continuous}
        result = log_likelihoods(self.stand_in, self.trials, chosen.who, values, self.seed, in_parts)
        if len(broken := np.nonzero(~(result < np.inf))[-1]):
            at = ", ".join(f"{name}={values[name][broken[0]]:.4g}" for name in self.model.params)
            raise ModelError(
                f"{self.model} has no valid likelihood for participant "
                f"'{self.trials.participants[chosen.who[broken[0]]]}' at {at or 'its defaults'}. "
                "Narrow the range with --bounds or --prior, or correct the model."
            )
        return result

    def pointwise(self, jobs: Array, continuous: Mapping[str, Array]) -> tuple[Array, Array]:
        """The jobs' stored rows end to end, and each one's log-likelihood."""
        chosen = self.jobs[jobs]
        return pointwise_log_likelihoods(
            self.stand_in, self.trials, chosen.who, {**chosen.held, **continuous}, self.seed
        )


def scorers(
    model: Model, trials: Trials, jobs: Jobs, space: Space, seed: int, most: int | None = None
) -> Iterator[tuple[Array, Scorer]]:
    """The jobs in consecutive blocks of at most ``most``, each with its scorer."""
    if len(space.continuous) > MAX_CONTINUOUS:
        raise ModelError(
            f"{model} has {len(space.continuous)} parameters to search; the limit is {MAX_CONTINUOUS}."
        )
    every = np.arange(len(jobs))
    edges = np.diff(every // (most or len(jobs))) > 0
    if not (
        space.continuous
        and isinstance(model, Staged)
        and space.continuous.keys() <= set(model.response_params)
    ):
        for block in np.split(every, np.flatnonzero(edges) + 1):
            yield block, Scorer(model, model, trials, jobs[block], seed)
        return

    # A place of NaN makes a ladder's model assess with every rung.
    unplaced = [name for name, param in model.params.items() if param.rungs]

    def values(block: Array) -> dict[str, Array]:
        some = space.from_cube(np.zeros((len(block), len(space.continuous))))
        return {**jobs[block].held, **some, **dict.fromkeys(unplaced, np.full(len(block), np.nan))}

    first_row = trials.row_offsets
    n_rows = np.diff(first_row)[jobs.who]
    probe = Lanes(model, trials, trials.episode_offsets[jobs.who[:1]], values(every[:1]), seed, model.assess)
    edges |= np.diff(np.cumsum(n_rows) * next(iter(probe)).prediction.size // REPLAY_CELLS) > 0
    for block in np.split(every, np.flatnonzero(edges) + 1):
        own = jobs[block]
        table = predictions(model, trials, own.who, values(block), seed, model.assess)[1]
        offset = offsets_of(n_rows[block])[:-1] - first_row[own.who]
        yield (
            block,
            Scorer(model, _Replay(model, table), trials, own.holding({OFFSET: offset}), seed),
        )


class _Replay(Model):
    """A model's assessments, computed once, for a fit that moves only its response parameters."""

    def __init__(self, model: Staged, table: Array) -> None:
        self.model, self.rungs = model, rungs_of(model)
        # Rows come first in memory, so that gathering one copies a block and not scattered numbers. So do a
        # ladder's rungs within a row, of which a step needs only two.
        by_row = np.moveaxis(table.T, -1, 1).reshape(-1, *table.T.shape[1:-1]) if self.rungs else table.T
        self.table = np.ascontiguousarray(by_row)
        vars(self).update(reading_as(model))

    def start(self, p: Values, trial: Stimulus) -> State:
        # The loop sizes its chunks by the state, so this empty view stands for what each step gathers.
        row = self.table[: 1 + len(self.rungs)]
        return {"size": np.broadcast_to(row, (trial.lanes, *row.shape)).T}

    def predict(self, p: Values, state: State, trial: Stimulus) -> Array:
        rows = getattr(p, OFFSET) + trial.rows
        for name, rungs in self.rungs.items():
            rows = rows * len(rungs.places) + rungs.below(getattr(p, name))[0] + np.arange(2)[:, None]
        assessed = self.table.take(rows, axis=0).T
        if self.rungs:
            assessed = np.moveaxis(assessed, -1, 0)
        # With only a few numbers a row, NumPy needs the lanes side by side.
        return self.model.respond(
            p, assessed if self.table.ndim > 2 else np.ascontiguousarray(assessed), trial
        )
