"""What ``cogfit describe`` says about a study before any model is fitted."""

import numpy as np

from cogfit.core.arrays import Array
from cogfit.core.text import counted, listed, quoted
from cogfit.core.trials import Trials

ONE_SIDED = 0.9
"""A participant who gives one option this share of their choices is named."""


Facts = list[tuple[str, str]]
"""What each is about, and its text."""


def as_lines(facts: Facts) -> list[str]:
    return [f"{topic}: {text}" for topic, text in facts]


def reading_facts(trials: Trials) -> Facts:
    """Each role, and the rows that were left out."""
    reading = trials.reading
    return [
        *reading.roles.items(),
        *(("left out", f"{counted(count, 'row')} {reason}") for reason, count in reading.left_out.items()),
    ]


def summary_facts(trials: Trials) -> Facts:
    """The size of the study, performance and side bias. The last two count free responses only."""
    answered = trials.kind.answered(trials.response)
    facts = [
        ("participants", f"{len(trials.participants):,} ({listed(trials.participants, 5)})"),
        (
            "episodes",
            f"{len(trials.lengths):,} ({_span(np.diff(trials.episode_offsets))} a participant, "
            f"of {_span(trials.lengths // trials.stages)} trials)",
        ),
        (
            f"{trials.row_noun}s",
            f"{trials.n_rows:,}, of which {trials.scored.sum():,} scored ({_span(trials.n_scored)} a "
            f"participant), {(~answered).sum():,} missed, {(answered & ~trials.scored).sum():,} forced and "
            f"{(~trials.feedback).sum():,} without feedback",
        ),
    ]
    if trials.groups is not None:
        sizes = zip(*np.unique(trials.groups, return_counts=True), strict=True)
        facts.append(("groups", ", ".join(f"{quoted(str(group))} ({size:,})" for group, size in sizes)))
    return [*facts, *_performance(trials), *_bias(trials)]


def _span(counts: Array) -> str:
    return f"{counts.min():,}" if counts.min() == counts.max() else f"{counts.min():,} to {counts.max():,}"


def _by_participant(trials: Trials, values: Array, rows: Array) -> Array:
    """The mean over these rows, for each participant who has any."""
    counts = np.bincount(trials.row_owner[rows])
    return np.bincount(trials.row_owner[rows], weights=values[rows])[counts > 0] / counts[counts > 0]


def _mean_and_range(trials: Trials, values: Array, rows: Array, style: str) -> str:
    means = _by_participant(trials, values, rows)
    spread = f" (participants from {means.min():{style}} to {means.max():{style}})" if len(means) > 1 else ""
    return f"{values[rows].mean():{style}}{spread}"


def _performance(trials: Trials) -> Facts:
    if (performance := trials.paradigm.performance(trials)) is None:
        return []
    name, values = performance.name.replace("_", " "), performance.values
    name, style = (name, ".1%") if performance.is_share else (f"mean {name}", ".4g")
    rows = trials.scored & ~np.isnan(values)
    text = _mean_and_range(trials, values, rows, style) if rows.any() else "no scored trial has an outcome"
    return [(name, text)]


def _bias(trials: Trials) -> Facts:
    if not (chosen := trials.kind.chosen(trials)):
        return []
    labels, what = list(map(quoted, trials.options)), "option"
    if (places := trials.stimuli.get("offered")) is not None:
        chosen, what = list(places == trials.response), "place"
        labels = [f"place {i + 1}" for i in range(len(places))]
    shares = [
        f"{label} on {_mean_and_range(trials, rows, trials.scored, '.1%')}"
        for label, rows in zip(labels if len(chosen) > 2 else labels[:1], chosen, strict=False)
    ]
    facts = [("side bias", f"chose {', '.join(shares)}")]
    favourite = np.max([_by_participant(trials, rows, trials.scored) for rows in chosen], axis=0)
    if names := [trials.participants[i] for i in np.flatnonzero(favourite >= ONE_SIDED)]:
        facts.append((f"one {what} on {ONE_SIDED:.0%} of trials or more", listed(names)))
    return facts
