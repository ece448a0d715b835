"""The one trial loop. Likelihoods, predictions, latents and simulations all consume its steps."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from itertools import groupby, islice, pairwise
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from cogfit.core.arrays import Array
from cogfit.core.memory import Memory, MemoryByStimulus
from cogfit.core.protocol import Learner, Output, State, Stimulus, Trial, Values, rungs_of
from cogfit.core.stretches import predicted_together
from cogfit.core.tracks import stimulus_of, tracks_of
from cogfit.core.trials import Trials
from cogfit.core.varying import Varying

# Chunks are sized so that a state and its temporaries stay in the processor's cache.
STATE_BYTES = 2**21
MIN_LANES = 32
MAX_LANES = 3 * 2**12
ENOUGH_LANES, OVERFLOW = 400, 2
"""With fewer lanes, NumPy's calls cost more than misses of the cache, so a state may take this many times its room."""
SHORTEST_STRETCH, SHORTEST_EPISODE = 2, 32
"""Predictions wait for each other only if at least this many trials fit into one chunk, in episodes this long."""

# glibc hands freed arrays back to the system, and pays a page fault for every 4 KB of the next ones, unless
# it has seen a larger block freed. This one, never touched, makes some models several times faster.
np.empty(30 * 2**20, dtype=np.uint8)

_LATER = np.empty(0)


class Step(NamedTuple):
    """One trial of some lanes, between the prediction and the update."""

    lanes: slice
    p: Values
    state: State
    trial: Trial
    prediction: Array


class Lanes:
    """Episodes with their parameter values, sorted so that the lanes still running form a prefix.

    Iterating runs the model. ``Step.lanes`` counts in sorted order; ``order`` maps that to the given order.
    The update reads the trial only after its step was consumed, which lets a simulation fill it in.
    ``output`` is computed in place of the model's prediction.
    """

    def __init__(
        self,
        model: Learner,
        trials: Trials,
        episodes: Array,
        params: Mapping[str, Array],
        seed: int,
        output: Output | None = None,
    ) -> None:
        self._output = output or (
            lambda p, state, trial: trials.kind.on_offer(model.predict(p, state, trial), trial)
        )
        self._model, self._trials, self._seed = model, trials, seed
        self._tracks = None if stimulus_of(trials) is None else tracks_of(trials)
        discrete = [params[name] for name, param in model.params.items() if param.same_in_all_lanes]
        self._by_trial = [each for each in model.varying if not each.is_steady(trials)]
        for each in model.varying:
            if each not in self._by_trial:
                params = {**params, each.parameter: each.gatherer(trials, params)(trials.offsets[episodes])}
                discrete += [params[each.parameter]] * _is_discrete(model, each)
        self._unplaced: list[str] = []
        """Places on a ladder that move within an episode. They start as NaN, which runs every rung."""
        for name, rungs in rungs_of(model).items():
            if any(each.parameter == name for each in self._by_trial):
                self._unplaced.append(name)
            else:
                # Lanes between the same rungs go together, so that a chunk runs only those two.
                discrete.append(rungs.below(params[name])[0])
        self.order = np.lexsort([-trials.lengths[episodes], *discrete])
        episodes, in_order = episodes[self.order], bool((np.diff(self.order) == 1).all())
        self._starts, self._lengths = trials.offsets[episodes], trials.lengths[episodes]
        self._params = params if in_order else {name: values[self.order] for name, values in params.items()}
        changes = np.zeros(max(len(episodes) - 1, 0), dtype=bool)
        for values in discrete:
            changes |= values[self.order[1:]] != values[self.order[:-1]]
        self._level_edges = [0, *(np.flatnonzero(changes) + 1).tolist(), len(episodes)]

    def __iter__(self) -> Iterator[Step]:
        for first, stop in self._chunks():
            yield from self._run(first, stop, self._output)

    def stretches(self) -> Iterator[tuple[slice, Array, Array]]:
        """Some lanes, their rows on one or more trials end to end, and the predictions for those rows."""
        for first, stop in self._chunks():
            long = self._lengths[first] > SHORTEST_EPISODE and (stop - first) * SHORTEST_STRETCH <= MAX_LANES
            if not long or (length := self._most_lanes(first) // (stop - first)) < SHORTEST_STRETCH:
                for step in self._run(first, stop, self._output):
                    yield step.lanes, step.trial.rows, step.prediction
            else:
                yield from self._in_stretches(self._run(first, stop, lambda *_: _LATER), length)

    def _in_stretches(self, steps: Iterator[Step], length: int) -> Iterator[tuple[slice, Array, Array]]:
        stages, checked = self._trials.stages, 0
        yield self._singly(next(steps))
        for lanes, alike in groupby(steps, attrgetter("lanes")):
            values = cache(partial(self._repeated_values, lanes))
            while waiting := list(islice(alike, length * stages)):
                for stretch in filter(None, (waiting[stage::stages] for stage in range(stages))):
                    rows, predicted = (
                        self._together(stretch, values(len(stretch))) if length > 1 else (_LATER, None)
                    )
                    if predicted is not None and checked < stages:
                        # A model may count the trials in its state, and read that from one lane for all.
                        checked, last = checked + 1, self._singly(stretch[-1])[2]
                        if not np.allclose(predicted[..., -last.shape[-1] :], last, 1e-9, 0, equal_nan=True):
                            predicted = None
                    if predicted is None:
                        length = 1
                        yield from map(self._singly, stretch)
                    else:
                        yield lanes, rows, predicted

    def _singly(self, step: Step) -> tuple[slice, Array, Array]:
        trial = Stimulus(self._trials, step.trial.rows, step.trial.step, self._seed, self._model)
        return step.lanes, trial.rows, self._output(step.p, step.state, trial)

    def _repeated_values(self, lanes: slice, times: int) -> Callable[[Array], Values]:
        return self._values(np.tile(np.arange(lanes.start, lanes.stop), times))

    def _together(self, steps: list[Step], values: Callable[[Array], Values]) -> tuple[Array, Array | None]:
        first, rows = steps[0], np.concatenate([step.trial.rows for step in steps])
        trials = Stimulus(self._trials, rows, first.trial.step, self._seed, self._model)
        return rows, predicted_together(self._output, values(rows), [step.state for step in steps], trials)

    def _chunks(self) -> Iterator[tuple[int, int]]:
        for first, stop in pairwise(self._level_edges):
            n_chunks = -(-(stop - first) // self._most_lanes(first)) if stop - first > MIN_LANES else 1
            size = max(-(-(stop - first) // n_chunks), 1)
            for start in range(first, stop, size):
                yield start, min(start + size, stop)

    def _values(self, lanes: slice | Array) -> Callable[[Array], Values]:
        """From these lanes' rows to the parameters on those trials."""
        own = {name: values[lanes] for name, values in self._params.items()}
        if not self._by_trial:
            p = Values(**own)
            return lambda rows: p
        gatherers = {each.parameter: each.gatherer(self._trials, own) for each in self._by_trial}
        return lambda rows: Values(**(own | {name: at(rows) for name, at in gatherers.items()}))

    def _start(self, lanes: slice) -> State:
        rows = self._starts[lanes]
        return self._started(
            self._values(lanes)(rows), Stimulus(self._trials, rows, 0, self._seed, self._model)
        )

    def _started(self, p: Values, trial: Stimulus) -> State:
        if self._unplaced:
            p = Values(**vars(p) | {name: np.full(trial.lanes, np.nan) for name in self._unplaced})
        return self._model.start(p, trial)

    def _most_lanes(self, first: int) -> int:
        lane_bytes = sum(array.nbytes for array in self._start(slice(first, first + 1)).values())
        lane_bytes *= self._tracks.width if self._tracks else 1
        cached = STATE_BYTES // max(lane_bytes, 1)
        return min(max(cached, min(OVERFLOW * cached, ENOUGH_LANES), MIN_LANES), MAX_LANES)

    def _run(self, first: int, stop: int, output: Output) -> Iterator[Step]:
        model, trials = self._model, self._trials
        lengths = self._lengths[first:stop]
        running = np.searchsorted(-lengths, -np.arange(lengths[0] + 1)).tolist()
        lanes = slice(first, stop)
        values, state = self._values(lanes), self._start(lanes)
        memory = (
            MemoryByStimulus(state, model, self._tracks, self._started)
            if self._tracks and state
            else Memory(state)
        )
        for step, (live, live_next) in enumerate(pairwise(running)):
            if live < lanes.stop - first:
                lanes = slice(first, first + live)
                values = self._values(lanes)
                memory.keep_lanes(live)
            rows = self._starts[lanes] + step
            p, stimulus = values(rows), Stimulus(trials, rows, step, self._seed, model)
            state = memory.recall(p, stimulus)
            prediction = output(p, state, stimulus)
            trial = stimulus.afterwards()
            yield Step(lanes, p, state, trial, prediction)
            if live_next and state:
                taught = _taught_lanes(model, trials, trial)
                if taught is None or taught.any():
                    memory.store(p, model.update(p, state, trial), trial, taught)


def predicted_at_once(
    model: Learner, trials: Trials, rows: Array, params: Mapping[str, Array], seed: int
) -> Array:
    """For a model without memory, each of these rows as a lane, under (rows,) parameters."""
    varied = {each.parameter: each.gatherer(trials, params)(rows) for each in model.varying}
    trial = Stimulus(trials, rows, 0, seed, model)
    return trials.kind.on_offer(model.predict(Values(**{**params, **varied}), {}, trial), trial)


def _is_discrete(model: Learner, varying: Varying) -> bool:
    return any(param.levels for name, param in model.params.items() if name in varying.level_names)


def _taught_lanes(model: Learner, trials: Trials, trial: Trial) -> Array | None:
    """None if all are."""
    if trials.always_teaches or model.updates_always or (feedback := trials.feedback.take(trial.rows)).all():
        return None
    return feedback
