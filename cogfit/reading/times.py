"""Response times, in seconds, beside trials that were read without them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cogfit.core.arrays import Array
from cogfit.core.errors import DataError
from cogfit.core.responses import CHOICE
from cogfit.core.text import counted, listed, printable
from cogfit.core.trials import Trials
from cogfit.reading.advice import ignored_names, in_expression, marking_missing
from cogfit.reading.anticipations import stated_limit, too_fast
from cogfit.reading.column import Column
from cogfit.reading.extremes import evident_codes
from cogfit.reading.flags import DEADLINE, NONE, RT, Role
from cogfit.reading.names import matching

SURELY_SECONDS, SURELY_MILLISECONDS = 20.0, 100.0
"""A participant's median time lies below the one or above the other."""
FASTEST_MEDIAN, SLOWEST_MEDIAN = 0.02, 300.0
SLOW_FACTOR, NEVER_SLOW = 10.0, 5.0
"""A time is left out if it is this many times its participant's median, and longer than so many seconds."""
MANY_LOST, EDGE, FEWEST_AT_EDGE = 0.02, 0.05, 5
"""A deadline is assumed if it costs this share of trials, and times still occur in this last share of the range."""
FEW_EXCLUDED = 0.5
RISING = 0.99
"""Times of which this share exceed the one before are a clock's."""


def with_times(trials: Trials) -> Trials:
    """With ``times``, from the column that ``--rt`` names or else the one with a usual name."""
    if trials.times is not None:
        return trials
    if trials.paradigm.response != CHOICE:
        raise DataError(f"Response times go with choices, and these responses are {trials.kind.plural}.")
    if trials.table is None and not trials.reading.spec:
        # Generated trials have random responses until a model plays them.
        return replace(trials, times=np.random.default_rng(0).lognormal(-0.5, 0.3, trials.n_rows))
    column, order = _column(trials), trials.input_order
    scored, owner = trials.scored[order], trials.row_owner[order]
    values, remarks = _unsigned(column.numbers(scored), trials.response[order], scored)
    if codes := evident_codes(values[scored & (values > 0)], []):
        flags = " ".join(marking_missing(column.name, f"{code:g}") for code in codes)
        raise column.error(np.isin(values, codes), f"which looks like a code among the times. Add {flags}.")
    known = np.where(scored & (values > 0) & np.isfinite(values), values, np.nan)
    medians = pd.Series(known).groupby(owner).transform("median").to_numpy()
    units = _units(column, medians, trials.reading.spec.get("rt_unit"))
    slow = known > np.maximum(SLOW_FACTOR * medians, NEVER_SLOW * units)
    fast, why_fast = too_fast(trials, column, known, medians, units)
    seconds = np.where(slow | fast, np.nan, known / units)
    deadlines, guess = _deadlines(trials, seconds, units)
    late = np.zeros(len(seconds), dtype=bool) if deadlines is None else seconds >= deadlines
    stored = np.argsort(order)
    times = np.where(late, np.nan, seconds)[stored]
    _check_usable(column, trials, times)
    words = {1.0: "seconds", 1000.0: "milliseconds"}
    excluded = {
        "missing, zero or negative": (scored & np.isnan(known)).sum(),
        f"over {NEVER_SLOW:g} s and {SLOW_FACTOR:g} times the participant's median": slow.sum(),
        why_fast: fast.sum(),
        "at or after the deadline": late.sum(),
    }
    remarks += [f"{counted(int(n), 'time')} {why}" for why, n in excluded.items() if n]
    remarks += ["their trials teach but are not scored"] * any(excluded.values())
    if deadlines is not None:
        span = " to ".join(dict.fromkeys(f"{each:.3g}" for each in (deadlines.min(), deadlines.max())))
        remarks.append(f"scored given that they met a deadline of {span} s")
    unit = " or ".join(words[each] for each in np.unique(units[~np.isnan(medians)]))
    line = "; ".join([f"{printable(column.name)}, in {unit}", *remarks])
    reading = trials.reading
    reading = replace(
        reading,
        roles={**reading.roles, "times": line},
        spec={**reading.spec, "rt": column.name},
        assumptions=(*reading.assumptions, *guess),
    )
    return replace(
        trials, times=times, deadlines=None if deadlines is None else deadlines[stored], reading=reading
    )


def _deadlines(trials: Trials, seconds: Array, units: Array) -> tuple[Array | None, list[str]]:
    """(rows,) in the user's order, and the assumption if it is one."""
    timed = ~np.isnan(seconds)
    if not timed.any():
        return None, []
    usual = map(in_expression, _usual(trials, DEADLINE))
    stated = trials.reading.spec.get("deadline") or next(usual, None)
    if stated is None:
        return _evident_deadline(trials, seconds)
    if stated.casefold() == NONE:
        return None, []
    column = stated_limit(trials, "--deadline", stated)
    deadlines = column.numbers(timed) / units
    if (lacking := timed & ~np.isfinite(deadlines)).any():
        raise column.error(
            lacking, "where a deadline is needed. For a trial without one, give a large number."
        )
    if (seconds >= deadlines).sum() > FEW_EXCLUDED * timed.sum():
        raise column.error(
            seconds >= deadlines, "which most times exceed. Give it in the same unit as the times."
        )
    return np.where(timed, deadlines, deadlines[timed].max()), []


def _evident_deadline(trials: Trials, seconds: Array) -> tuple[Array | None, list[str]]:
    """A deadline shows as a tail that ends abruptly, with trials lost beyond it or recorded at it."""
    last, order = np.nanmax(seconds), trials.input_order
    missed = ~trials.paradigm.response.answered(trials.response[order]) | (
        trials.scored[order] & np.isnan(seconds)
    )
    lost, at_edge = (
        (missed | (seconds == last)).sum(),
        ((seconds > (1 - EDGE) * last) & (seconds < last)).sum(),
    )
    if lost < MANY_LOST * trials.n_rows or at_edge < max(EDGE * lost, FEWEST_AT_EDGE):
        return None, []
    guess = (
        f"The times are taken to be cut off by one deadline near {last:.2g} s, which cost {lost / trials.n_rows:.0%} "
        "of trials. If it differed between trials, name its column with --deadline."
    )
    return np.full(len(seconds), last), [guess]


def _usual(trials: Trials, role: Role) -> list[str]:
    """The columns with a usual name for it, but for those that are ignored."""
    ignored = ignored_names(trials.reading.spec)
    return [name for name in matching(trials.table.names, role.usual) if not matching([name], ignored)]


def _column(trials: Trials) -> Column:
    if trials.stages > 1:
        raise DataError(
            f"A row of these {trials.paradigm} data holds several decisions, so one column cannot time them."
        )
    table, named = trials.table, trials.reading.spec.get("rt")
    # A spec holds a name with a comma as a list of one.
    named = named[0] if isinstance(named, list) else named
    found: list[str] = []
    if table is not None and (named or "").casefold() != NONE:
        found = [table.resolve(named, "--rt")] if named else _usual(trials, RT)
    if len(found) != 1:
        problem = (
            f"each of {listed(found)} could hold them"
            if found
            else "no column in use has a usual name for them"
        )
        raise DataError(f"This model needs response times, and {problem}. Name their column with --rt.")
    column: Column = replace(table)[found[0]]
    return column


def _unsigned(values: Array, choice: Array, scored: Array) -> tuple[Array, list[str]]:
    """HDDM marks the lower boundary with a negative time."""
    negative = scored & (values < 0)
    marked = np.unique(choice[negative])
    # One or two negative values are codes for a missing time.
    if len(np.unique(values[negative])) > 2 and not (values[scored & np.isin(choice, marked)] > 0).any():
        return np.abs(values), ["the sign only repeats the choice"]
    return values, []


def _units(column: Column, medians: Array, stated: str | None) -> Array:
    """(rows,): how many of the column's units make a second, for each participant."""
    units = np.full(len(medians), 1000.0 if stated == "ms" else 1.0)
    if stated is None:
        if (unsure := (medians > SURELY_SECONDS) & (medians < SURELY_MILLISECONDS)).any():
            raise column.error(
                unsure,
                f"and that participant's median of {medians[unsure][0]:g} could be seconds or milliseconds. Say "
                "which with --rt-unit s or --rt-unit ms.",
            )
        units[medians >= SURELY_MILLISECONDS] = 1000.0
    if (odd := (medians / units < FASTEST_MEDIAN) | (medians / units > SLOWEST_MEDIAN)).any():
        raise column.error(
            odd,
            f"which gives that participant a median time of {(medians / units)[odd][0]:g} s. Check --rt and "
            "--rt-unit, or convert the column with --derive.",
        )
    return units


def _check_usable(column: Column, trials: Trials, times: Array) -> None:
    timed, owner = ~np.isnan(times), trials.row_owner
    counts = np.bincount(owner[timed], minlength=len(trials.participants))
    if (lacking := counts <= (1 - FEW_EXCLUDED) * trials.n_scored).any():
        raise column.error(
            (lacking[owner] & trials.scored & ~timed)[trials.input_order],
            "and half or more of that participant's responses have no usable time. Check --rt, or leave them "
            "out with --where. Trials that have a time for one response only, as in go/no-go, cannot be timed.",
        )
    for option, label in enumerate(trials.options):
        chosen = trials.scored & (trials.response == option)
        if chosen.sum() > 10 and not timed[chosen].any():
            raise column.error(
                chosen[trials.input_order],
                f"as on every choice of {listed([label])}. Models of times need one for each response.",
            )
    steps = np.diff(times[timed])[np.diff(trials.row_episode[timed]) == 0]
    if len(steps) > 20 and (steps > 0).mean() > RISING:
        raise column.error(
            timed[trials.input_order],
            "and rises from trial to trial, as a clock does. Subtract the onset with --derive.",
        )
