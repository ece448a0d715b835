"""What the methods section says of the evidence, group selection and the verdict."""

from collections.abc import Mapping

from cogfit.comparison.compare import Comparison
from cogfit.comparison.evidence import DECISIVE
from cogfit.comparison.scrutiny import MOST_INTEGRATED
from cogfit.comparison.second_looks import CHECKED_BY_MARGINAL, has_thin_folds, sensitive_settings
from cogfit.comparison.verdict import CONCLUSIVE, SETTING_FACTOR
from cogfit.core.text import joined
from cogfit.core.trials import Trials
from cogfit.fitting import Fit
from cogfit.fitting.held_out import FOLDS, scored_episodes
from cogfit.fitting.marginal import with_priors_in_bounds
from cogfit.report.citing import Citations
from cogfit.report.parameter_methods import listed_priors
from cogfit.report.tables import MINUS
from cogfit.report.words import phrase

ALGORITHMS = {
    "variational": "approximated variationally",
    "enumeration": "computed exactly, by enumeration",
    "sampling": "sampled by sequential Monte Carlo",
}


def evidence_sentence(cite: Citations, criterion: str, trials: Trials | None = None) -> str:
    start = "The log evidence of a model for a participant was"
    if criterion == "bic":
        return (
            f"{start} {MINUS}BIC / 2{cite('bic')}, with BIC = {MINUS}2 LL + k ln n for log-likelihood LL, "
            "k free parameters and n scored trials."
        )
    if criterion == "aic":
        return (
            f"{start} {MINUS}AIC / 2 = LL {MINUS} k{cite('aic')}, for log-likelihood LL and k free "
            "parameters."
        )
    if criterion == "integrated":
        return f"{start} the log marginal likelihood, found by numerical integration over the priors."
    if criterion == "hierarchical":
        return (
            f"{start} the log marginal likelihood under the population of the other participants, found by "
            "reweighting the joint posterior or, for unusual participants, by sampling again without them."
        )
    folds = f", {folds_phrase(trials)}" if trials else ""
    return f"{start} the log-likelihood of held-out trials at the posterior mode{folds}."


def folds_phrase(trials: Trials) -> str:
    counts = scored_episodes(trials)[1]
    sizes = sorted({min(int(count), FOLDS) for count in counts if count > 1})
    whole = f"in {' to '.join(map(str, dict.fromkeys(sizes[:1] + sizes[-1:])))} folds of whole episodes"
    forward = (
        f"cut into {FOLDS} consecutive blocks, each of which but the first was predicted from those before it"
    )
    if not sizes:
        return f"with each participant's trials {forward}"
    return whole + f". A participant with only one episode had it {forward}" * bool((counts == 1).any())


def selection_sentences(cite: Citations, result: Comparison, stated_priors: str) -> list[str]:
    selection = result.selection
    sentences = [
        "A participant's posterior over models assumed equal prior probabilities, and was called decisive "
        f"above {DECISIVE}."
    ]
    inference, rule = group_rule(cite, selection.bms.prior, selection.bms.algorithm)
    sentences += [inference, rule] if len(selection.log_evidence) > 1 else [inference]
    sentences += survival_sentences(
        result.fits, result.criterion, stated_priors, with_priors=result.n_integrated > 0
    )
    if len(selection.log_evidence) > 1 and (result.n_integrated or result.criterion == "integrated"):
        sentences.append(
            "A lead also had to hold when each participant's marginal likelihood was computed under priors that "
            "were fitted to the other participants by expectation maximisation. Over a model that contained the "
            "leader, a narrow lead was then enough."
        )
    if has_thin_folds(result):
        sentences.append(
            "Since the folds left few trials to estimate from, a lead had to hold under BIC too."
        )
    sentences.append(f"Pseudo-R² is {result.trials.kind.pseudo_r2_meaning}.")
    if bms := selection.family_bms:
        families = joined(f"{name} ({', '.join(map(str, models))})" for name, models in bms.members.items())
        sentences.append(
            f"We also compared the families {families}, each with a prior count of {bms.prior:g} shared "
            f"equally among its models{cite('families')}."
        )
    if selection.between:
        sentences.append(
            f"Selection was repeated within each of the {len(selection.groups)} groups, and one set of "
            f"frequencies for everybody was weighed against one for each group{cite('protected')}."
        )
    return sentences


def group_rule(cite: Citations, prior: float, algorithm: str) -> list[str]:
    check = " under the exact posterior, which was computed for every lead that could reach it"
    return [
        "The models' frequencies in the population were inferred by random-effects Bayesian model selection"
        f"{cite('bms')} under a Dirichlet prior with a count of {prior:g} for each model. The posterior "
        f"was {ALGORITHMS[algorithm]}.",
        "A model was taken to be the most common if its protected exceedance probability"
        f"{cite('protected')} reached {CONCLUSIVE}{check * (algorithm == 'variational')}"
        f"{' by two standard errors' * (algorithm == 'sampling')}.",
    ]


def survival_sentences(
    fits: Mapping[str, Fit], criterion: str, stated_priors: str, with_priors: bool
) -> list[str]:
    """What else a verdict had to withstand."""
    first = next(iter(fits.values()))
    tests = [f"with {first.trials.kind.baseline_phrase} as a rival"]
    if any(part.model.draws for fit in fits.values() for part in fit.model.cohorts):
        tests.append("with the evidence moved against the leader by its Monte Carlo error")
    for name in sensitive_settings(fits.values()):
        owner = next(
            each.model
            for fit in fits.values()
            for each in fit.problems
            if name in each.model.hints.sensitive_to
        )
        tests.append(f"at {SETTING_FACTOR} times the value of {phrase(name, owner)}")
    sentences = [f"A lead counted only if it also held {joined(tests)}."]
    if criterion in CHECKED_BY_MARGINAL:
        cause = "cross-validation" if criterion == "cv" else f"{criterion.upper()}'s approximation"
        sentences.append(
            f"Where {cause} could have made it, it had to hold under the marginal "
            f"likelihood too, which was integrated numerically for up to {MOST_INTEGRATED} participants."
        )
        priors = listed_priors(map(with_priors_in_bounds, fits.values())) if with_priors else ""
        which = "the same priors were" if priors == stated_priors else f"the priors were {priors}, each"
        sentences += [f"For that, {which} truncated to the range that was searched."] * bool(priors)
    return sentences
