"""The search over a model's continuous parameters: which optimiser suits it, and from which further starts."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from cogfit.core.arrays import Array
from cogfit.core.subsets import excerpts
from cogfit.core.trials import Trials
from cogfit.core.varying import without_level
from cogfit.fitting.climbing import EXACT, ROUGH, STEEP, Maximum, Precision
from cogfit.fitting.jumps import peaks_across_jumps
from cogfit.fitting.optimiser import SINGLE_PEAK_SCREEN, best_of_each, highest, joined, maximise
from cogfit.fitting.scoring import Jobs, Scorer, scorers
from cogfit.fitting.scouting import FEWEST_DIMENSIONS, maximise_by_scouts
from cogfit.fitting.screens import race_size, screen_size
from cogfit.fitting.space import Space
from cogfit.fitting.steep import steep_candidates
from cogfit.fitting.weight_errors import terms_towards_choice
from cogfit.models.base import Model, response_params
from cogfit.models.hints import Hints, Starts
from cogfit.models.responding import Responding, learner_of

TRIED_LAPSES = (0.1, 0.35)
"""With a few lapses allowed, the best learner can lie on another peak than with none."""
MANY_TRIALS, REHEARSED_TRIALS, EXCERPT_TRIALS = 8000, 5000, 500
"""With so many trials a person, the scouts go most of their way on excerpts, which are fewer and run side by side."""
STEEP_MARGIN = 5.0
"""Steep weights are climbed from if they come within this many nats of the best so far."""
LOG_UNDERFLOW = -700.0


def search(
    model: Model,
    trials: Trials,
    jobs: Jobs,
    space: Space,
    seed: int,
    start: Array | None = None,
    solved: dict[frozenset[str], dict[str, Array]] | None = None,
) -> Maximum:
    """From ``start`` alone if it is given, and otherwise over the whole range."""
    precision = ROUGH if model.draws else STEEP if model.hints.steep else EXACT
    if start is not None:
        return _by_newton(model, trials, jobs, space, seed, [start], 0, precision)
    hinted = model.hints.peaks(trials, jobs.who, jobs.held, space.continuous)
    if peaks := hinted or _across_jumps(model, trials, jobs, space, seed):
        job, values = peaks
        return best_of_each(search(model, trials, jobs[job], space, seed, space.to_cube(values)), job)
    n_screened = screen_size(model, space)
    scouts = precision is EXACT and len(space.continuous) >= FEWEST_DIMENSIONS
    # Many scouts cover the versions without a rule too, at a fraction of the cost of fitting each.
    covered = scouts and n_screened > SINGLE_PEAK_SCREEN and _is_plain(model)
    guesses = [] if covered else _guesses(model, trials, jobs, space, seed, {} if solved is None else solved)
    if scouts:
        best = _by_scouts(model, trials, jobs, space, seed, guesses)
    else:
        best = _by_newton(model, trials, jobs, space, seed, guesses, n_screened, precision)
    if space.continuous.keys() & set(model.hints.regression_weights):
        for restarts in (_flat_starts, _steep_starts):
            job, values = restarts(model, trials, jobs, space, seed, best)
            if len(job):
                best = highest(
                    best, job, search(model, trials, jobs[job], space, seed, space.to_cube(values))
                )
    return best


def _by_newton(
    model: Model,
    trials: Trials,
    jobs: Jobs,
    space: Space,
    seed: int,
    guesses: Sequence[Array],
    n_screened: int,
    precision: Precision,
) -> Maximum:
    return joined(
        maximise(
            partial(_in_cube, scorer, space),
            len(block),
            len(space.continuous),
            n_screened,
            precision,
            [guess[block] for guess in guesses],
        )
        for block, scorer in scorers(model, trials, jobs, space, seed)
    )


def _by_scouts(
    model: Model, trials: Trials, jobs: Jobs, space: Space, seed: int, guesses: Sequence[Array]
) -> Maximum:
    is_long = trials.n_scored[jobs.who].max() >= MANY_TRIALS
    some = excerpts(trials, EXCERPT_TRIALS, REHEARSED_TRIALS) if is_long else None
    return joined(
        maximise_by_scouts(
            partial(_in_cube, scorer, space),
            len(block),
            len(space.continuous),
            *race_size(model, space),
            [guess[block] for guess in guesses],
            partial(_in_cube, Scorer(model, model, some, jobs[block], seed), space) if some else None,
        )
        for block, scorer in scorers(model, trials, jobs, space, seed)
    )


def _across_jumps(model: Model, trials: Trials, jobs: Jobs, space: Space, seed: int) -> Starts | None:
    """Only if the other parameters are those of rules, which one run of the learner at each value serves."""
    name = model.hints.jumps_with
    if not (rest := space.nested({name: 0.0})) or not rest.continuous.keys() <= response_params(model):
        return None

    def profile(job: Array, values: Array) -> Maximum:
        held = jobs[job].holding({name: values})
        return _by_newton(model, trials, held, rest, seed, [], SINGLE_PEAK_SCREEN, EXACT)

    job, values, others = peaks_across_jumps(profile, len(jobs), space.continuous[name])
    return job, {name: values, **rest.from_cube(others)}


def _is_plain(model: Model) -> bool:
    """Whether it has no terms, no times, and no part with a search of its own."""
    hints = learner_of(model).hints
    has_own = (
        hints.closed_form or hints.regression_weights or hints.jumps_with or hints.peaks is not Hints().peaks
    )
    return not (model.varying or model.timed or has_own)


def _in_cube(scorer: Scorer, space: Space, jobs: Array, points: Array, in_parts: bool = False) -> Array:
    return scorer(jobs, space.from_cube(points), in_parts)


def _flat_starts(model: Model, trials: Trials, jobs: Jobs, space: Space, seed: int, best: Maximum) -> Starts:
    """Large terms can round a response's probability to 0 at or beside every screened point, which stalls a climb."""
    suspect = np.maximum(-trials.n_scored[jobs.who] * np.log(len(trials.options) or 1), LOG_UNDERFLOW)
    lost = np.flatnonzero(best.value < suspect)
    return lost, space.from_cube(best.point[lost]) | dict.fromkeys(
        model.hints.regression_weights, np.zeros(len(lost))
    )


def _steep_starts(model: Model, trials: Trials, jobs: Jobs, space: Space, seed: int, best: Maximum) -> Starts:
    if "lapse" not in space.continuous and not space.fixed.get("lapse"):
        return np.empty(0, dtype=np.intp), {}
    names, values = model.hints.regression_weights, space.from_cube(best.point)
    low, high = np.array([space.continuous.get(name) or (space.fixed[name],) * 2 for name in names], float).T
    each = [
        steep_candidates(terms, low, high)
        for terms in terms_towards_choice(model, trials, jobs.who, {**jobs.held, **values}, seed)
    ]
    job = np.repeat(np.arange(len(jobs)), [len(own.lapse) for own in each])
    weights, lapse, rough = map(np.concatenate, zip(*each, strict=True))
    chosen = rough > best.value[job] - STEEP_MARGIN
    starts = {name: array[job[chosen]] for name, array in values.items()}
    return job[chosen], starts | dict(zip(names, weights[chosen].T, strict=True)) | {"lapse": lapse[chosen]}


def _guesses(
    model: Model,
    trials: Trials,
    jobs: Jobs,
    space: Space,
    seed: int,
    solved: dict[frozenset[str], dict[str, Array]],
) -> list[Array]:
    """Starts from a closed form, and from the optima of the simpler versions that the model contains."""
    guesses = []
    if space.continuous and model.hints.closed_form:
        estimates = model.hints.closed_form(trials)
        guesses.append(
            space.to_cube({name: estimate.values[jobs.who] for name, estimate in estimates.items()})
        )
    if isinstance(model, Responding) and len(space.continuous) > 1:
        for simpler, same in model.nested():
            if not (same.keys() & space.continuous.keys() and (smaller := space.nested(same))):
                continue
            held = {str(same.get(name, name)): values for name, values in jobs.held.items()}
            if (key := frozenset(simpler.params)) not in solved:
                found = search(simpler, trials, Jobs(jobs.who, held), smaller, seed, None, solved)
                solved[key] = smaller.from_cube(found.point)
            values = solved[key]
            values = values | {
                name: values[as_] if isinstance(as_, str) else np.full(len(jobs), as_)
                for name, as_ in same.items()
                if name in space.continuous
            }
            lapses = [name for name, as_ in same.items() if without_level(name) == "lapse" and as_ == 0]
            for lapse in (0, *TRIED_LAPSES) if lapses else (0,):
                guesses.append(space.to_cube(values | dict.fromkeys(lapses, np.full(len(jobs), lapse))))
        if not guesses and (untimed := model.untimed()) and space.continuous.keys() & untimed.params.keys():
            guesses.append(_choices_first(model, untimed, trials, jobs, space, seed))
    neutral = {name: value for name, value in model.hints.neutral.items() if name in space.continuous}
    if neutral and (smaller := space.nested(neutral)):
        at = {name: np.full(len(jobs), value) for name, value in neutral.items()}
        found = search(model, trials, jobs.holding(at), smaller, seed)
        guesses.append(space.to_cube(smaller.from_cube(found.point) | at))
    return guesses


def _choices_first(
    model: Model, untimed: Model, trials: Trials, jobs: Jobs, space: Space, seed: int
) -> Array:
    """The learner that suits the choices, then the times behind it. A screen of both stalls on huge drifts."""
    timing = [name for name in space.continuous if name not in untimed.params]
    learning = [name for name in space.continuous if name in untimed.params]
    values: dict[str, Array] = {}
    for version, data, others in (
        (untimed, replace(trials, scored_as=None), timing),
        (model, trials, learning),
    ):
        if (part := space.nested(dict.fromkeys(others, 0.0))) and part.continuous:
            found = search(version, data, jobs.holding(values), part, seed)
            values |= part.from_cube(found.point)
    return space.to_cube(values)
