"""What the evidence supports, as fields, and the one plain sentence that is made from them."""

from collections.abc import Hashable
from dataclasses import dataclass
from enum import StrEnum

from cogfit.comparison.display import shown_probability
from cogfit.core.text import counted, joined

CONCLUSIVE = 0.95
"""The exceedance probability from which the verdict names a model."""
MARGIN = 2
"""A sampled probability must clear that by this many standard errors."""
SETTING_FACTOR = 10
"""A verdict must hold with a sensitive setting at this many times its value."""
PLURALS = {"model": "models", "family": "families"}


class Reason(StrEnum):
    """Why a verdict is conclusive, which the first two are, or why it is not. ``docs/results.md`` has the rules."""

    SUPPORTED = "supported"
    ONLY_POSSIBLE = "only_possible"
    NOT_CONVERGED = "not_converged"
    IDENTICAL = "identical"
    TIED = "tied"
    WEAK = "weak"
    SAMPLING_ERROR = "sampling_error"
    OVERSTATED = "overstated"
    GUESSING = "guessing"
    GUESSING_LEADS = "guessing_leads"
    GUESSERS = "guessers"
    MONTE_CARLO = "monte_carlo"
    SETTING = "setting"
    APPROXIMATION = "approximation"
    PRIORS = "priors"


@dataclass(frozen=True)
class Challenge:
    """Other evidence on the same participants, under which a verdict must hold as well."""

    reason: Reason
    """What a verdict that fails it is put down to."""
    subject: str = ""
    """The setting that was changed, or the criterion that is doubted."""
    sample: int | None = None
    """How many of the participants it covers, if not all."""
    instead: str = "the marginal likelihood"
    """What replaces the criterion."""
    narrowly: bool = False
    """Whether it is enough that the leader stays ahead."""

    def is_survived(self, verdict: "Verdict", otherwise: "Verdict") -> bool:
        if self.narrowly:
            return otherwise.leader == verdict.leader
        return otherwise.settled and otherwise._claim == verdict._claim

    def cause(self, finding: str) -> str:
        """Reads on with what is found under this challenge."""
        if self.reason is Reason.SETTING:
            return f"{finding} depends on {self.subject}, which was not fitted: at {SETTING_FACTOR} times its value"
        if self.reason is Reason.MONTE_CARLO:
            return f"{finding} is within the evidence's Monte Carlo error: allowing for it"
        whom = f" of a sample of {self.sample:,} participants" if self.sample else ""
        if self.reason is Reason.PRIORS:
            return f"the priors may have made {finding}: by the marginal likelihood{whom} under fitted priors"
        flaw = f"{self.subject.upper()}'s charge for parameters"
        if self.subject == "cv":
            flaw = "cross-validation's estimates from part of the trials"
        return f"{flaw} may have made {finding}: by {self.instead}{whom}"


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """On models, or on families of them. ``str`` gives the sentence."""

    leader: Hashable | None
    """The one with the highest frequency, conclusive or not. None if several tie."""
    reason: Reason
    unit: str
    n_participants: int
    frequency: float
    probability: float
    """The leader's protected exceedance probability in the table. For one participant, their posterior."""
    exact_pxp: tuple[float, ...] | None = None
    """Everyone's, if the exact and the variational figure lie on different sides of the threshold."""
    involved: tuple[Hashable, ...] = ()
    """Those that tie, or the two that the data barely separate."""
    baseline: str = ""
    """What a model must beat, as in "guessing"."""
    n_guessing: int | None = None
    """The participants whom no model describes better than that."""
    challenge: Challenge | None = None
    """The one that the verdict failed."""
    otherwise: "Verdict | None" = None
    """The verdict under that challenge."""

    @property
    def conclusive(self) -> bool:
        """Whether the evidence supports the leader."""
        return self.reason in (Reason.SUPPORTED, Reason.ONLY_POSSIBLE)

    @property
    def settled(self) -> bool:
        """Whether it is conclusive, or just as clear that no model beats guessing."""
        return self.conclusive or self.reason is Reason.GUESSING

    @property
    def _claim(self) -> tuple[Hashable, ...]:
        return (self.leader,) if self.conclusive else ()

    @property
    def is_individual(self) -> bool:
        return self.n_participants == 1 and self.unit == "model"

    @property
    def figure(self) -> str:
        shown = shown_probability(self.probability)
        if self.is_individual:
            return f"posterior probability {shown}"
        exact = (
            f", but {shown_probability(max(self.exact_pxp))} by the exact method" if self.exact_pxp else ""
        )
        return f"protected exceedance probability {shown}{exact}"

    @property
    def prose(self) -> str:
        """The sentence as a paper has it."""
        what = "comparison" if self.unit == "model" else "comparison of families"
        return str(self) if self.conclusive else f"The {what} was inconclusive: {_doubt(self)}."

    def __str__(self) -> str:
        return f"{_support(self)}." if self.conclusive else f"Inconclusive: {_doubt(self)}."


def _support(verdict: Verdict) -> str:
    name, unit = verdict.leader, verdict.unit
    if verdict.reason is Reason.ONLY_POSSIBLE:
        return f"Only {name} can produce the data: every other {unit} has log evidence -inf for everybody"
    if verdict.is_individual:
        return f"Of the models compared, {name} describes the one participant best ({verdict.figure})"
    return (
        f"The evidence supports {name} as the most common of the {PLURALS[unit]} compared "
        f"(estimated frequency {verdict.frequency:.2f}, {verdict.figure})"
    )


def _doubt(verdict: Verdict) -> str:
    name, unit, figure, involved = verdict.leader, verdict.unit, verdict.figure, verdict.involved
    challenge, otherwise = verdict.challenge, verdict.otherwise
    match verdict.reason:
        case Reason.GUESSING_LEADS if challenge and otherwise and _briefly(otherwise) != _unbeaten(verdict):
            return f"{_unbeaten(verdict)}, but {challenge.cause('that result')}, {_briefly(otherwise)}"
        case Reason.GUESSING | Reason.GUESSING_LEADS:
            return _unbeaten(verdict)
        case _ if challenge and otherwise:
            return f"{name} leads ({figure}), but {challenge.cause('that lead')}, {_briefly(otherwise)}"
        case Reason.GUESSERS:
            return f"{name} leads ({figure}), but not clearly once {verdict.baseline} is a rival: {_unbeaten(verdict)}"
        case Reason.NOT_CONVERGED:
            return f"the {'group' if unit == 'model' else unit} analysis did not converge"
        case Reason.IDENTICAL:
            return f"{joined(involved)} tie for {'the one' if verdict.is_individual else 'every'} participant"
        case Reason.TIED:
            return f"{joined(involved)} tie as the most common {unit} ({figure} each)"
        case Reason.OVERSTATED:
            whom = joined(involved) if involved else f"the {PLURALS[unit]}"
            return (
                f"{name} leads ({figure}), but the variational figure overstates the case, because the data "
                f"separate {whom} too weakly"
            )
        case _ if verdict.is_individual:
            return f"{name} leads for the one participant, but not decisively ({figure})"
        case _:
            return (
                f"{name} leads, but the evidence does not show that it is the most common {unit} "
                f"({figure}, {shortfall(verdict)})"
            )


def shortfall(verdict: Verdict) -> str:
    """Why the table's probability is not enough."""
    if verdict.reason is Reason.OVERSTATED:
        return "as the variational method overstates it where the data separate the models so weakly"
    if verdict.reason is Reason.SAMPLING_ERROR:
        return f"where the exact figure is within sampling error of {CONCLUSIVE}"
    return f"below {CONCLUSIVE}"


def _unbeaten(verdict: Verdict) -> str:
    return unbeaten(verdict.baseline, verdict.n_guessing or 0, verdict.n_participants)


def unbeaten(baseline: str, n_guessing: int, n_participants: int) -> str:
    whom = f"{n_guessing:,} of {counted(n_participants, 'participant')}"
    return f"no model beats {baseline} for {whom if n_participants > 1 or not n_guessing else 'the one participant'}"


def _briefly(verdict: Verdict) -> str:
    if verdict.reason is Reason.GUESSERS:
        return f"{verdict.leader} has no clear lead once {verdict.baseline} is a rival ({_unbeaten(verdict)})"
    if verdict.leader is None or verdict.reason is Reason.NOT_CONVERGED or verdict.baseline:
        return _doubt(verdict)
    return f"{verdict.leader} leads{'' if verdict.conclusive else ' only narrowly'} ({verdict.figure})"
