"""Times that are too short to be decisions. A few outweigh the contaminants, and pull the non-decision time to 0."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cogfit.core.arrays import Array
from cogfit.core.trials import Trials
from cogfit.reading.advice import stating
from cogfit.reading.column import Column
from cogfit.reading.expressions import Expression
from cogfit.reading.flags import NONE

NEVER_FAST, FENCE = 0.3, 2.5
"""An anticipation is shorter than so many seconds, and its log lies this many times as far below its participant's
first quartile as that does below the median."""
LEAST_SPREAD = 1.2
"""Of that median over that quartile, which few trials or a coarse clock can make equal."""
MANY_IN_STUDY, MANY_IN_PERSON, FEW = 0.05, 0.1, 10
"""Such shares of the times could as well be those of a fast condition, unless they are few in number."""
USUAL_LIMIT, LEAST_LIMIT = 0.25, 0.001


def too_fast(trials: Trials, column: Column, times: Array, medians: Array, units: Array) -> tuple[Array, str]:
    """(rows,) flags and their reason. The arrays are in the user's order and unit, with ``units`` to a second."""
    known = ~np.isnan(times)
    if (stated := trials.reading.spec.get("min_rt")) is not None:
        given = stated_limit(trials, "--min-rt", "0" if stated.casefold() == NONE else stated)
        limits = given.numbers(known)
        mistaken = known & (limits != 0) & ~((limits >= LEAST_LIMIT * units) & (limits < medians))
        if mistaken.sum() > known.sum() / 2:
            raise given.error(mistaken, "which is no short time. Give it in the same unit as the times.")
        return times < limits, "under --min-rt"
    owner = trials.row_owner[trials.input_order]
    early = _far_below(times, owner, np.minimum(medians, NEVER_FAST * units))
    counts, totals = np.bincount(owner, early), np.bincount(owner, known)
    is_affected = counts > np.maximum(MANY_IN_PERSON * totals, FEW)
    if is_affected.any() or early.sum() > max(MANY_IN_STUDY * known.sum(), FEW):
        most, usual = counts.argmax(), f"{USUAL_LIMIT * np.median(units[known]):g}"
        raise column.error(
            early & (owner == most),
            f"and {counts[most] / totals[most]:.0%} of this participant's times lie as far below their others, as do "
            f"{early.sum() / known.sum():.1%} in the study. If they are anticipations, give the shortest time to "
            f"score, as in {stating('min_rt', usual)}. If they are real decisions, as in a fast condition, add "
            f"{stating('min_rt', '0')}.",
        )
    return early, f"under {NEVER_FAST:g} s and far below the participant's others"


def stated_limit(trials: Trials, flag: str, expression: str) -> Column:
    column: Column = trials.table.new_column(
        flag, Expression(expression, flag).cells(replace(trials.table), [])
    )
    return column


def _far_below(times: Array, owner: Array, at_most: Array) -> Array:
    # The fence comes down from above, since many anticipations would take the quartile with them.
    early = times < at_most
    while True:
        own = pd.Series(np.where(early, np.nan, times)).groupby(owner)
        first, median = (own.transform("quantile", level).to_numpy() for level in (0.25, 0.5))
        still = early & (times < first / np.maximum(median / first, LEAST_SPREAD) ** FENCE)
        if np.array_equal(still, early):
            return early
        early = still
