"""A verdict is conclusive only if it survives: beside guessing, and under every doubt about the evidence."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from cogfit.comparison.evidence import TIE, posterior
from cogfit.comparison.lead import Contest
from cogfit.comparison.methods import Solved
from cogfit.comparison.verdict import Challenge, Reason, Verdict
from cogfit.core.arrays import Array
from cogfit.core.responses import CHOICE

MOST_INTEGRATED, FEWEST_INTEGRATED = 500, 50
"""The participants whose marginal likelihood one verdict may need. Groups share the first number."""
OUT_OF_CONTENTION = 3.0
"""Nats by which the most that a model's evidence could be falls short of the least that another's could."""
NO_RIVAL = 0.01
"""A baseline that has a lower posterior for everybody cannot change a verdict."""
PREFERENCE, PREFERENCE_MARGIN = "a fixed preference among the options", 0.01

Table = Callable[[Array], Array]
"""Gives the (participants, columns) log evidence of the participants with these numbers."""
Challenges = Iterator[tuple[Challenge, Array, Array]]


class Approximation(NamedTuple):
    """What a criterion such as BIC stands in for."""

    criterion: str
    low: Array
    """(participants, columns), like ``high``: the range in which the log marginal likelihood is expected."""
    high: Array
    marginal: Table
    """Integrates only where `contested`, and has a criterion's value elsewhere."""
    place: Array
    """(participants,): a sample takes those with the lowest."""


class Adaptation(NamedTuple):
    """What follows from fitting the priors to the participants."""

    gains: Table
    """To their marginal likelihoods."""
    contains: Array
    """(columns, columns): whether the first model has the second as a special case."""


def contested(low: Array, high: Array) -> Array:
    """(participants, columns): the uncertain cells that could be best for somebody for whom several could."""
    contending = high >= low.max(axis=1, keepdims=True) - OUT_OF_CONTENTION
    return np.asarray(contending & (contending.sum(axis=1, keepdims=True) > 1) & (low < high))


@dataclass(frozen=True)
class Scrutiny:
    """What is known beyond the table. The columns are the compared models, then the baseline unless it is one."""

    evidence: Array
    """(participants, columns)"""
    rows: Array
    """The numbers of the participants who are judged."""
    baseline: int | None = None
    """Its column."""
    phrase: str = ""
    error: Array | None = None
    """(participants, columns): the evidence's standard error."""
    settings: Mapping[str, Table] = field(default_factory=dict)
    """The evidence with each sensitive setting changed."""
    approximation: Approximation | None = None
    preference: Array | None = None
    """(participants,): the evidence for choosing each option at a fixed rate of one's own."""
    bic: Array | None = None
    """(participants, columns): the evidence by BIC, if cross-validation has so few trials that its priors decide."""
    adaptation: Adaptation | None = None
    most_integrated: int = MOST_INTEGRATED

    @classmethod
    def of_table(cls, log_evidence: pd.DataFrame) -> "Scrutiny":
        """Nothing is known but which column is guessing, if one is called so."""
        models = list(log_evidence.columns)
        baseline = models.index(CHOICE.baseline) if CHOICE.baseline in models else None
        return cls(log_evidence.to_numpy(), np.arange(len(log_evidence)), baseline, CHOICE.baseline_phrase)

    def among(self, chosen: Array, n_groups: int = 1) -> "Scrutiny":
        """For some of the participants, who are one of ``n_groups``."""
        most = max(self.most_integrated // n_groups, FEWEST_INTEGRATED)
        return replace(self, rows=self.rows[chosen], most_integrated=most)

    @property
    def n_guessing(self) -> int | None:
        """The participants whom no model describes better than the baseline does."""
        return None if self.baseline is None else self._count_guessing(self.evidence[self.rows])

    def _count_guessing(self, table: Array) -> int:
        return int((table.max(axis=1) <= table[:, self.baseline] + TIE).sum())

    def verdict(self, contest: Contest, found: Solved | None = None) -> Verdict:
        """``found`` is as for `Contest.lead`."""
        verdict = self._beside_baseline(contest, self.evidence[self.rows], found)
        if not verdict.settled:
            return verdict
        column = np.arange(self.evidence.shape[1])
        favoured = column == self.baseline
        if verdict.conclusive:
            favoured = np.isin(column, np.flatnonzero(contest.family == contest.names.index(verdict.leader)))
            favoured &= column != self.baseline
            if (count := self._count_preferring(favoured)) is not None:
                return replace(verdict, reason=Reason.GUESSING_LEADS, baseline=PREFERENCE, n_guessing=count)
        for challenge, _, table in self.challenges(favoured):
            other = self._beside_baseline(contest, table)
            if not challenge.is_survived(verdict, other):
                reason = challenge.reason if verdict.conclusive else Reason.GUESSING_LEADS
                return replace(verdict, reason=reason, challenge=challenge, otherwise=other)
        return verdict

    def _count_preferring(self, favoured: Array) -> int | None:
        """Those who just prefer an option, if they clearly outnumber the leader's. A learner can mimic them."""
        if self.preference is None:
            return None
        evidence, preference = self.evidence[self.rows], self.preference[self.rows]
        # The margin leaves a tie to the model, which may be this very preference.
        table = np.column_stack([preference - PREFERENCE_MARGIN, evidence[:, favoured].max(axis=1)])
        if not (table[:, 0] > table[:, 1]).any():
            return None
        duel = Contest.between([True, False]).lead(table)
        return int((preference >= evidence.max(axis=1)).sum()) if duel.conclusive and duel.leader else None

    def _beside_baseline(self, contest: Contest, table: Array, found: Solved | None = None) -> Verdict:
        """Guessers are always best described by some model, so a lead counts only if it holds beside guessing."""
        n_models, baseline = len(contest.family), self.baseline
        verdict = contest.lead(_with_a_model_for_all(table[:, :n_models]), found)
        if baseline is None or verdict.reason is Reason.NOT_CONVERGED:
            return verdict
        if baseline < n_models and (contest.family == contest.family[baseline]).sum() == 1:
            if verdict.reason is Reason.IDENTICAL:
                return verdict
            name, wider = contest.names[contest.family[baseline]], verdict
        elif posterior(table)[:, baseline].max() < NO_RIVAL:
            return verdict
        else:
            name, family = object(), np.resize(contest.family, table.shape[1])
            family[baseline] = len(contest.names)
            wider = replace(contest, names=[*contest.names, name], family=family).lead(table)
        if wider.leader == name or (wider.leader is None and name in wider.involved):
            reason = Reason.GUESSING if wider.conclusive else Reason.GUESSING_LEADS
        elif verdict.conclusive and not (wider.conclusive and wider.leader == verdict.leader):
            reason = Reason.GUESSERS
        else:
            return verdict
        return replace(verdict, reason=reason, baseline=self.phrase, n_guessing=self._count_guessing(table))

    def challenges(self, favoured: Array | None) -> Challenges:
        """Each with the positions of the participants whom it covers and their evidence, computed on demand.

        ``favoured`` flags the leader's columns. It is None for a finding that has no leader.
        """
        rows, everybody = self.rows, np.arange(len(self.rows))
        if favoured is not None and self.error is not None and self.error[rows].any():
            moved = self.evidence[rows] + np.where(favoured, -1, 1) * self.error[rows]
            yield Challenge(Reason.MONTE_CARLO), everybody, moved
        if self.bic is not None:
            yield Challenge(Reason.APPROXIMATION, "cv", instead="BIC"), everybody, self.bic[rows]
        if (approximation := self.approximation) is not None:
            low, high = approximation.low[rows], approximation.high[rows]
            needed = np.asarray(contested(low, high).any(axis=1))
            if needed.any() and (favoured is None or not _beyond_doubt(low, high, favoured)):
                order = np.argsort(approximation.place[rows], kind="stable")
                sample = np.sort(order[needed[order].cumsum() <= self.most_integrated])
                size = len(sample) if len(sample) < len(rows) else None
                table = approximation.marginal(rows[sample])
                yield Challenge(Reason.APPROXIMATION, approximation.criterion, size), sample, table
                yield from self._other_priors(favoured, sample, table)
        else:
            yield from self._other_priors(favoured, everybody, self.evidence[rows])
        for setting, changed in self.settings.items():
            yield Challenge(Reason.SETTING, setting), everybody, changed(rows)

    def _other_priors(self, favoured: Array | None, sample: Array, marginal: Array) -> Challenges:
        if not self.adaptation or favoured is None or favoured[self.baseline] or len(sample) < 2:
            return
        challenge = Challenge(Reason.PRIORS, sample=len(sample) if len(sample) < len(self.rows) else None)
        gains = self.adaptation.gains(self.rows[sample])
        contained = self.adaptation.contains & favoured & ~favoured[:, None]
        if (is_wider := contained.any(axis=1)).any():
            # Fitted priors let a rival mimic a leader that it contains, so even a true lead over it turns narrow.
            yield replace(challenge, narrowly=True), sample, marginal + gains
        yield challenge, sample, marginal + np.where(is_wider, gains[:, contained.argmax(axis=1)], gains)


def _beyond_doubt(low: Array, high: Array, favoured: Array) -> bool:
    """Whether the leader at its worst is more common than all its rivals together, each at its best."""
    worst = low[:, favoured].max(axis=1) - np.log(favoured.sum())
    table = _with_a_model_for_all(np.column_stack([worst, high[:, ~favoured].max(axis=1)]))
    verdict = Contest.between([True, False]).lead(table)
    return verdict.conclusive and bool(verdict.leader)


def _with_a_model_for_all(table: Array) -> Array:
    """Somebody whom a challenge leaves without any possible model favours none."""
    return np.where(np.isneginf(table).all(axis=1, keepdims=True), 0.0, table)
