"""What the trial loop keeps of a model's state between trials: one state, or one for each stimulus."""

from collections.abc import Callable

import numpy as np

from cogfit.core.arrays import Array
from cogfit.core.protocol import Learner, State, Stimulus, Trial, Values
from cogfit.core.tracks import Tracks

SHARED = " of all stimuli"
"""A state whose name ends with this is kept once, and not for each stimulus."""


class Memory:
    def __init__(self, state: State) -> None:
        self._state = state

    def keep_lanes(self, live: int) -> None:
        self._state = {name: array[..., :live] for name, array in self._state.items()}

    def recall(self, p: Values, trial: Stimulus) -> State:
        return self._state

    def store(self, p: Values, state: State, trial: Trial, taught: Array | None) -> None:
        """``taught`` marks the lanes that were updated, unless all were."""
        self._state = in_lanes(taught, state, self._state)


class MemoryByStimulus(Memory):
    """Shows the model only the state of each lane's stimulus. The arrays are (..., stimuli, lanes)."""

    def __init__(
        self, state: State, model: Learner, tracks: Tracks, start: Callable[[Values, Stimulus], State]
    ) -> None:
        shared, state = _parted(state)
        self._shared = Memory(shared)
        super().__init__(
            {name: array[..., None, :].repeat(tracks.width, -2) for name, array in state.items()}
        )
        self._model, self._tracks, self._start = model, tracks, start
        self._shown, self._cells = state, np.empty(0, dtype=np.intp)

    def keep_lanes(self, live: int) -> None:
        self._shared.keep_lanes(live)
        self._state = {name: array[..., :live].copy() for name, array in self._state.items()}

    def recall(self, p: Values, trial: Stimulus) -> State:
        self._cells = self._tracks.slot.take(trial.rows) * trial.lanes + np.arange(trial.lanes)
        shown = {name: _flat(array).take(self._cells, axis=-1) for name, array in self._state.items()}
        if (is_new := self._tracks.before.take(trial.rows) < 0).any():
            # A stimulus starts when it is first shown, with that trial's columns and parameters.
            # A rung that only finished lanes needed is not started again.
            shown = in_lanes(is_new, shown | self._start(p, trial), shown)
            self._write(shown)
        self._shown = shown
        return shown | self._shared.recall(p, trial)

    def store(self, p: Values, state: State, trial: Trial, taught: Array | None) -> None:
        shared, state = _parted(state)
        self._shared.store(p, shared, trial, taught)
        self._state = in_lanes(taught, self._model.meanwhile(p, self._state, trial), self._state)
        self._write(in_lanes(taught, state, self._shown))

    def _write(self, shown: State) -> None:
        for name, array in shown.items():
            # Whole numbers at the start may have become fractions.
            kept = np.require(self._state[name], np.result_type(self._state[name], array), ["C", "W"])
            # Three times faster than an index into the last axis alone.
            firsts = np.arange(0, kept.size, _flat(kept).shape[-1]).reshape(*kept.shape[:-2], 1)
            kept.reshape(-1)[firsts + self._cells] = array
            self._state[name] = kept


def _parted(state: State) -> tuple[State, State]:
    shared = {name: array for name, array in state.items() if name.endswith(SHARED)}
    return shared, {name: array for name, array in state.items() if name not in shared}


def _flat(array: Array) -> Array:
    # Not -1, which fails for the empty state of a network without units.
    return array.reshape(*array.shape[:-2], array.shape[-2] * array.shape[-1])


def in_lanes(lanes: Array | None, new: State, old: State) -> State:
    """The new state in these lanes, or in all if None, and the old one in the others."""
    if lanes is None or new is old:
        return new
    return {
        name: array if new[name] is array else np.where(lanes, new[name], array)
        for name, array in old.items()
    }
