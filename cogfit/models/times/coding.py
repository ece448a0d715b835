"""One drift for stimuli that call for opposite responses, which would come out near 0 without any error."""

import numpy as np
import pandas as pd

from cogfit.core.arrays import Array
from cogfit.core.errors import DataError
from cogfit.core.text import quoted
from cogfit.core.trials import Trials
from cogfit.reading.advice import ignored_names, naming
from cogfit.reading.names import matching

MOST_LEVELS, FEWEST_TRIALS = 40, 30
ONE_SIDED, OFTEN = 0.65, 0.1
"""The share of one response under a level; and of trials on which a stimulus changes."""


def refuse_unmodelled_stimulus(trials: Trials) -> None:
    """A model that ignores the stimulus is a fair rival of one that reads it, so any model's columns count."""
    table, spec = trials.table, trials.reading.spec
    if table is None or trials.stimuli or len(trials.options) != 2 or len(table) != trials.n_rows:
        return
    if any(_reverses(trials, column) for column in trials.columns.values()):
        return
    ignored = matching(table.names, [spec["rt"], *ignored_names(spec)])
    for name in table.names:
        if name not in ignored and (column := table.shared(name)) is not None:
            values = np.empty(trials.n_rows)
            is_few = column.has_at_most(MOST_LEVELS)
            values[trials.input_order] = column.keyed[0] if is_few else np.nan_to_num(column.parsed[0])
            if _reverses(trials, values):
                raise DataError(
                    f"The usual response reverses with the column {quoted(name)}, which no model reads, so a single "
                    f"drift would come out near 0. If it is the stimulus, write ddm+drift{'~' if is_few else '@'}"
                    f"{name}, or make --choice say whether the response was right. If it follows from the "
                    f"response, add {naming('ignore', [name])}."
                )


def _reverses(trials: Trials, values: Array) -> bool:
    values, first = values[trials.scored], trials.response[trials.scored] == 0
    if (np.diff(values) != 0).mean() < OFTEN:
        return False
    level, distinct = pd.factorize(values, use_na_sentinel=False)
    if len(distinct) > MOST_LEVELS:
        level = np.digitize(values, np.quantile(values[:: len(values) // 1000 + 1], [0.2, 0.4, 0.6, 0.8]))
    shape = len(trials.participants), level.max() + 1
    cell = np.ravel_multi_index((trials.row_owner[trials.scored], level), shape)
    counts, firsts = (np.bincount(cell, each, np.prod(shape)).reshape(shape) for each in (None, first))
    # Counterbalanced keys cancel in the pooled trials, and one person may have too few.
    return bool(_opposed(counts.sum(axis=0), firsts.sum(axis=0)) or _opposed(counts, firsts).mean() > 0.5)


def _opposed(counts: Array, firsts: Array) -> Array:
    """Whether some levels, on the last axis, clearly favour the first response and others the second."""
    counts = np.where(counts >= FEWEST_TRIALS, counts, np.nan)
    lead, margin = firsts / counts - 0.5, np.maximum(ONE_SIDED - 0.5, 2 / np.sqrt(counts))
    # The response itself, under whatever name, is no stimulus.
    needed = np.stack([lead > margin, lead < -margin, np.abs(lead) < 0.5])
    return np.asarray(needed.any(axis=-1).all(axis=0))
