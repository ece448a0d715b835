"""Some of a study's participants as a study of their own."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from cogfit.core.arrays import Array, offsets_of, ragged_range
from cogfit.core.trials import Reading, Trials


def bare(trials: Trials) -> Trials:
    """Without where its rows came from, which no fit needs and a worker need not be sent."""
    if not len(trials.input_order):
        return trials
    return replace(
        trials, source=pd.DataFrame(), input_order=np.empty(0, dtype=np.intp), reading=Reading(), table=None
    )


def excerpts(trials: Trials, longest: int, n_rows: int) -> Trials:
    """Pieces of episodes, each an episode itself, which are spread evenly and hold about so many rows a person."""
    starts = np.flatnonzero(trials.trial_numbers % (longest * trials.stages) == 0)
    lengths, owner = np.diff(starts, append=trials.n_rows), trials.row_owner[starts]
    number = np.arange(len(starts)) - np.searchsorted(owner, owner)
    share = np.minimum(n_rows / np.diff(trials.row_offsets), 1)[owner]
    kept = np.floor(number * share) > np.floor((number - 1) * share)
    rows = ragged_range(starts[kept], lengths[kept])
    return replace(
        bare(trials), offsets=offsets_of(lengths[kept]), owner=owner[kept], **columns_at(trials, rows)
    )


def rows_of(trials: Trials, participants: Array) -> Array:
    """These participants' stored rows, end to end."""
    return ragged_range(trials.row_offsets[participants], np.diff(trials.row_offsets)[participants])


def columns_at(trials: Trials, rows: Array) -> dict[str, Any]:
    """The fields of `Trials` that hold data, at these stored rows."""
    tables = {
        "stimuli": trials.stimuli,
        "outcomes": trials.outcomes,
        "hidden": trials.hidden,
        "columns": trials.columns,
    }
    return {
        **{
            key: {name: column.take(rows, axis=-1) for name, column in table.items()}
            for key, table in tables.items()
        },
        "labels": trials.labels,
        "times": None if trials.times is None else trials.times[rows],
        "deadlines": None if trials.deadlines is None else trials.deadlines[rows],
        "scored_as": trials.scored_as,
        "feedback": trials.feedback[rows],
        "response": trials.response[rows],
        "scored": trials.scored[rows],
    }


def only(trials: Trials, participants: Array) -> Trials:
    """These participants, in this order. The user's rows keep theirs."""
    episodes, counts = trials.episodes_of(participants)
    rows, chosen = rows_of(trials, participants), participants.tolist()
    subset = replace(
        trials,
        offsets=offsets_of(trials.lengths[episodes]),
        owner=np.repeat(np.arange(len(participants)), counts),
        participants=tuple(trials.participants[i] for i in chosen),
        groups=trials.groups and tuple(trials.groups[i] for i in chosen),
        donors=trials.donors and tuple(trials.identities(participants)),
        table=None,
        **columns_at(trials, rows),
    )
    if not len(trials.input_order):
        return subset
    place = np.full(trials.n_rows, -1)
    place[rows] = np.arange(len(rows))
    order = place[trials.input_order]
    return replace(subset, input_order=order[order >= 0], source=trials.source[order >= 0])
