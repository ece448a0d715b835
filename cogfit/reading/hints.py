"""Unused columns that give the choice away, which usually mark forced trials."""

import numpy as np

from cogfit.core.arrays import Array
from cogfit.core.errors import DataError
from cogfit.core.trials import Trials
from cogfit.reading.column import Column
from cogfit.reading.roles import Roles, in_expression
from cogfit.reading.wording import counted, listed, printable, quoted

MOST_VALUES = 12
LEAST_SHARE = 0.02
LEAST_SURPRISE = 14.0
"""Minus the log probability that free choices would agree so well; twenty coin tosses give this much."""


def forced_hints(trials: Trials, roles: Roles) -> list[str]:
    """A sentence for each unused column that has values under which the scored choice never varies."""
    if not trials.options:
        return []
    scored = trials.scored[trials.input_order]
    choice = trials.response[trials.input_order][scored]
    # Measured against each person's own habits, so that one who always chooses left surprises nobody.
    habit = trials.row_owner[trials.input_order][scored] * len(trials.options) + choice
    surprise = -np.log(np.bincount(habit)[habit] / trials.n_scored[habit // len(trials.options)])
    hints = []
    for name in roles.table.names:
        try:
            if name not in roles.used and (hint := _hint(roles.table[name], scored, choice, surprise)):
                hints.append(hint)
        except DataError:
            continue  # Only some files have the column.
    return hints


def _hint(column: Column, scored: Array, choice: Array, surprise: Array) -> str | None:
    if len(column.cells.unique()) > MOST_VALUES:
        return None
    indices, texts = column.typed
    indices = indices[scored]
    telling = []
    for value in range(len(texts)):
        rows = indices == value
        if rows.mean() >= LEAST_SHARE and surprise[rows].sum() > LEAST_SURPRISE and not np.ptp(choice[rows]):
            telling.append(value)
    count = int(np.isin(indices, telling).sum())
    # A column that gives every choice away is merely a copy of it.
    if count in (0, len(indices)):
        return None
    values = [texts[value] for value in telling]
    forced = f"{in_expression(column.name)} in ({', '.join(map(repr, values))})"
    return (
        f"The unused column {quoted(column.name)} predicts the choice perfectly on {counted(count, 'row')}, "
        f'where it is {listed(values)}. If those trials were forced, add --forced "{printable(forced)}".'
    )
