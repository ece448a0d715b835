"""Predictions and log-likelihoods for a batch of jobs. A job is one participant under one parameter set."""

from collections.abc import Mapping
from itertools import pairwise, starmap
from typing import Literal

import numpy as np

from cogfit.core.arrays import Array, distinct_columns, offsets_of, ragged_range
from cogfit.core.loop import MAX_LANES, Lanes, predicted_at_once
from cogfit.core.protocol import Learner, Output, rungs_of
from cogfit.core.trials import Trials

BLOCK_ROWS = 2**20
"""Jobs are scored in blocks of about this many trials, which bounds memory."""
COUNTED_ROWS = 32
ROWS_AT_ONCE = 2**13
"""For a model without memory."""
PARTS = 64
"""A power of two."""


def log_likelihoods(
    model: Learner,
    trials: Trials,
    participants: Array,
    params: Mapping[str, Array],
    seed: int,
    in_parts: bool = False,
) -> Array:
    """(jobs,): the log-likelihood of each job's scored responses. ``params`` holds (jobs,) arrays.

    ``in_parts`` deals the trials out to (PARTS, jobs) sums.
    """
    if model.memoryless and not any(param.levels for param in model.params.values()):
        return _gaps_ruled_out(model, _score_at_once(model, trials, participants, params, seed, in_parts))
    shared = _shares_lanes(model, trials)
    score = _score_shared_lanes if shared else _score_each_lane
    # Side by side, one participant's jobs find their rows in the cache. Sharing needs the callers' order.
    order = np.arange(len(participants)) if shared else np.argsort(participants, kind="stable")
    n_rows = np.diff(trials.row_offsets)[participants[order]]
    if not shared:
        # Here only the lanes take memory, and long episodes need as many side by side as short ones.
        n_rows = np.minimum(n_rows, COUNTED_ROWS * np.diff(trials.episode_offsets)[participants[order]])
    block = np.cumsum(n_rows) // BLOCK_ROWS
    edges = [*np.flatnonzero(np.diff(block, prepend=-1)).tolist(), len(participants)]
    result = np.empty((*[PARTS] * in_parts, len(participants)))
    for start, stop in pairwise(edges):
        jobs = order[start:stop]
        values = {name: array[jobs] for name, array in params.items()}
        result[..., jobs] = score(model, trials, participants[jobs], values, seed, in_parts)
    return _gaps_ruled_out(model, result)


def predictions(
    model: Learner,
    trials: Trials,
    participants: Array,
    params: Mapping[str, Array],
    seed: int,
    output: Output | None = None,
) -> tuple[Array, Array]:
    """The stored rows of every job, end to end, and the (options, rows) predictions for them."""
    rows, slots, table = _predict_distinct_lanes(model, trials, participants, params, seed, output)
    return rows, table[..., slots] if _shares_lanes(model, trials) else table


def pointwise_log_likelihoods(
    model: Learner, trials: Trials, participants: Array, params: Mapping[str, Array], seed: int
) -> tuple[Array, Array]:
    """The stored rows of every job, end to end, and each one's log-likelihood: 0 if it is not scored."""
    rows, slots, table = _predict_distinct_lanes(model, trials, participants, params, seed)
    return rows, _gaps_ruled_out(model, _log_density(trials, rows, table, slots))


def _gaps_ruled_out(model: Learner, log_density: Array) -> Array:
    return np.where(np.isnan(log_density), -np.inf, log_density) if model.has_gaps else log_density


def _shares_lanes(model: Learner, trials: Trials) -> bool:
    return not model.uses_choices and trials.repeats_episodes


def _log_density(trials: Trials, rows: Array, table: Array, slots: Array) -> Array:
    """Log probability of the rows' responses under ``table[:, slots]``; 0 where a row is not scored."""
    with np.errstate(divide="ignore", invalid="ignore"):
        log_density = trials.kind.log_density(trials, rows, table, slots)
    return log_density if trials.all_scored else np.where(trials.scored.take(rows), log_density, 0.0)


def _sums(rows: Array, pointwise: Array, n_rows: Array, in_parts: bool) -> Array:
    """Of jobs whose rows lie end to end."""
    if not in_parts:
        return np.add.reduceat(pointwise, offsets_of(n_rows)[:-1])
    cells = _cells(rows, np.arange(len(n_rows)).repeat(n_rows), len(n_rows))
    return np.bincount(cells, pointwise, PARTS * len(n_rows)).reshape(PARTS, -1)


def _cells(rows: Array, job: Array, n_jobs: int) -> Array:
    """Where rows are summed in a flat (PARTS, jobs) table."""
    return (rows & (PARTS - 1)) * n_jobs + job


def _score_at_once(
    model: Learner,
    trials: Trials,
    participants: Array,
    params: Mapping[str, Array],
    seed: int,
    in_parts: bool,
) -> Array:
    first, n_rows = trials.row_offsets[participants], np.diff(trials.row_offsets)[participants]
    edges = np.flatnonzero(np.diff(np.cumsum(n_rows) // ROWS_AT_ONCE, prepend=-1)).tolist()
    # A value that all jobs share, as most settings do, is not repeated for each of their trials.
    alike = {
        name for name, values in params.items() if np.array_equal(values[1:], values[:-1], equal_nan=True)
    }
    result = np.empty((*[PARTS] * in_parts, len(participants)))
    for jobs in starmap(slice, pairwise([*edges, len(participants)])):
        rows = ragged_range(first[jobs], n_rows[jobs])
        values = {
            name: np.broadcast_to(each[0], len(rows)) if name in alike else each[jobs].repeat(n_rows[jobs])
            for name, each in params.items()
        }
        predicted = predicted_at_once(model, trials, rows, values, seed)
        pointwise = _log_density(trials, rows, predicted, np.arange(len(rows)))
        result[..., jobs] = _sums(rows, pointwise, n_rows[jobs], in_parts)
    return result


def _score_each_lane(
    model: Learner,
    trials: Trials,
    participants: Array,
    params: Mapping[str, Array],
    seed: int,
    in_parts: bool,
) -> Array:
    episodes, counts = trials.episodes_of(participants)
    job = np.repeat(np.arange(len(participants)), counts)
    lanes = Lanes(model, trials, episodes, {name: v.repeat(counts) for name, v in params.items()}, seed)
    job, n_jobs, slots = job[lanes.order], len(participants), np.arange(MAX_LANES)
    total = np.zeros(PARTS * n_jobs if in_parts else len(episodes))
    for some, rows, predicted in lanes.stretches():
        pointwise, n = _log_density(trials, rows, predicted, slots[: len(rows)]), some.stop - some.start
        if in_parts:
            np.add.at(
                total,
                _cells(rows.reshape(-1, n), job[some], n_jobs).ravel(),
                pointwise.astype(float, copy=False),
            )
        else:
            total[some] += pointwise if len(rows) == n else pointwise.reshape(-1, n).sum(axis=0)
    return total.reshape(PARTS, n_jobs) if in_parts else np.bincount(job, total, n_jobs)


def _score_shared_lanes(
    model: Learner,
    trials: Trials,
    participants: Array,
    params: Mapping[str, Array],
    seed: int,
    in_parts: bool,
) -> Array:
    rows, pointwise = pointwise_log_likelihoods(model, trials, participants, params, seed)
    return _sums(rows, pointwise, np.diff(trials.row_offsets)[participants], in_parts)


def _predict_distinct_lanes(
    model: Learner,
    trials: Trials,
    participants: Array,
    params: Mapping[str, Array],
    seed: int,
    output: Output | None = None,
) -> tuple[Array, Array, Array]:
    """The jobs' rows, each row's column in a table of predictions, and that table."""
    if output or not (model.interpolates and _shares_lanes(model, trials)):
        return _run_distinct_lanes(model, trials, participants, params, seed, output)
    # People at different places share no lanes, but the rungs on either side of them do.
    ((name, rungs),) = rungs_of(model).items()
    lower, share = rungs.below(params[name])
    at_rungs = {key: np.tile(values, 2) for key, values in params.items()}
    at_rungs[name] = np.array(rungs.places)[np.concatenate([lower + (share == 1), lower + (share > 0)])]
    rows, slots, table = _run_distinct_lanes(model, trials, np.tile(participants, 2), at_rungs, seed, None)
    (below, above), share = np.split(slots, 2), share.repeat(np.diff(trials.row_offsets)[participants])
    return rows[: len(share)], np.arange(len(share)), (1 - share) * table[:, below] + share * table[:, above]


def _run_distinct_lanes(
    model: Learner,
    trials: Trials,
    participants: Array,
    params: Mapping[str, Array],
    seed: int,
    output: Output | None,
) -> tuple[Array, Array, Array]:
    episodes, counts = trials.episodes_of(participants)
    job = np.repeat(np.arange(len(participants)), counts)
    if not _shares_lanes(model, trials):
        distinct = lane = np.arange(len(episodes))
    else:
        matrix = np.vstack([np.zeros(len(participants)), *params.values()])
        # By their bits, since a setting that is not set is NaN.
        parameter_set = distinct_columns(matrix.view(np.int64))[1]
        key = parameter_set[job] * len(trials.lengths) + trials.first_alike[episodes]
        _, distinct, lane = np.unique(key, return_index=True, return_inverse=True)
    values = {name: array[job[distinct]] for name, array in params.items()}
    lanes = Lanes(model, trials, episodes[distinct], values, seed, output)
    first_slot = offsets_of(trials.lengths[episodes[distinct]])
    sorted_slot = first_slot[lanes.order]
    table = np.empty(0)
    for step in lanes:
        if not table.size:
            # A row of many draws is stored in one piece, so that it can be copied as one.
            order: Literal["C", "F"] = "F" if step.prediction.ndim > 2 else "C"
            table = np.empty((*step.prediction.shape[:-1], first_slot[-1]), step.prediction.dtype, order)
        table.T[sorted_slot[step.lanes] + step.trial.step] = step.prediction.T
    lengths = trials.lengths[episodes]
    return ragged_range(trials.offsets[episodes], lengths), ragged_range(first_slot[lane], lengths), table
