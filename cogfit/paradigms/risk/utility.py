"""Models that give each gamble a value: expected value, expected utility and prospect theory."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
from scipy.special import expit, logit

from cogfit.core.arrays import Array
from cogfit.core.params import Param
from cogfit.core.protocol import State, Stimulus, Trial, Values
from cogfit.core.trials import Design, once_per_design
from cogfit.paradigms.preferences.model import Need, PreferenceModel, logistic, magnitude, value_read_out
from cogfit.paradigms.preferences.units import anywhere, n_distinct, span_of
from cogfit.paradigms.risk.gambles import domains, expected_values, gambles_of, ranked

POSITIVE = (0.001, np.inf)
LARGEST_LOG_UTILITY, STEEPEST_WEIGHTING = 300.0, 100.0
"""Only a slope on a column takes a search this far, where the powers would overflow."""
# The defaults are the medians of Tversky and Kahneman; the priors are centred on no effect.
CURVATURE = {"curvature": replace(magnitude(0.05, 2, 1, 0.4), default=0.88)}
LOSS_AVERSION = {"loss_aversion": replace(magnitude(0.1, 10, 1, 0.8), default=2.25)}
WEIGHTING = {
    "weighting_gain": replace(magnitude(0.3, 2, 1, 0.5), default=0.61, limits=POSITIVE),
    "weighting_loss": replace(magnitude(0.3, 2, 1, 0.5), default=0.69, limits=POSITIVE),
}
HEIGHT = replace(magnitude(0.1, 10, 1, 0.5), limits=POSITIVE)


@once_per_design
def _typical_payoff(design: Design) -> float:
    return span_of(gambles_of(design.stimuli)[0], design).typical


@once_per_design
def _needs(design: Design) -> dict[str, Need]:
    payoffs, _, cumulative = ranked(design.stimuli)
    signs = {"gain": payoffs > 0, "loss": payoffs < 0}
    sizes = [n_distinct(design, payoffs, side) > 1 for side in signs.values()]
    mixed = anywhere(design, domains(design.stimuli)["mixed"])
    needs = {
        "curvature": Need(sizes[0] | sizes[1], 1.0, "neither gains nor losses vary in size"),
        "loss_aversion": Need(mixed, 1.0, "no trial has both a gain and a loss"),
    }
    for word, side in signs.items():
        varied = n_distinct(design, cumulative, side & (cumulative < 1)) > 1
        needs[f"weighting_{word}"] = Need(varied, 1.0, f"that takes a {word} at several probabilities")
    either = needs["weighting_gain"].met | needs["weighting_loss"].met
    return needs | dict.fromkeys(
        ("underweighting", "elevation"), Need(either, 1.0, "that takes several probabilities")
    )


class Valuing(PreferenceModel):
    paradigm = "risk"
    shape: Mapping[str, Param] = {}
    """Its parameters beside the inverse temperature."""

    def values(self, p: Values, trial: Stimulus) -> Array:
        """(2, lanes)"""
        raise NotImplementedError

    def declared(self, design: Design | None) -> dict[str, Param]:
        size = _typical_payoff(design) if design else 1.0
        gain = magnitude(0.001 / size, 1000 / size, 5 / size, 1.25)
        if curvature := self.shape.get("curvature"):
            gain = replace(gain, default=5 / size**curvature.value, per_power=(size, "curvature"))
        return {"inverse_temperature": gain, **self.shape}

    def needs(self, design: Design) -> Mapping[str, Need]:
        return _needs(design)

    def units(self, design: Design) -> tuple[str, ...]:
        size, gain = _typical_payoff(design), self.declared(design)["inverse_temperature"]
        return (
            f"inverse_temperature is per unit of the file's outcomes, which are typically {size:.3g}, raised to "
            f"any curvature. Its usual range is {gain.low:.2g} to {gain.high:.3g}, times {size:.3g}^(1 - curvature).",
        )

    def predict(self, p: Values, state: State, trial: Stimulus) -> Array:
        values = self.values(p, trial)
        return logistic(p.inverse_temperature * (values[0] - values[1]))

    def read_out(self, p: Values, state: State, trial: Trial) -> Mapping[str, Array]:
        return value_read_out(self.values(p, trial), trial)


class ExpectedValue(Valuing):
    """A maximiser of expected value, with noise.

    It claims that people prefer the gamble that pays more on average, and neither seek nor avoid risk.

        value = sum of probability * outcome
        P(A) = logistic(inverse_temperature * (value of A - value of B))

    ``inverse_temperature`` is per unit of the file's outcomes.

    Source: the linear value function in Stott, *Cumulative prospect theory's functional menagerie*.
    """

    name = "ev"
    screen_points = 8

    def values(self, p: Values, trial: Stimulus) -> Array:
        return trial.about_stimuli(expected_values).take(trial.rows, axis=1)


def _outcomes(stimuli: Mapping[str, Array]) -> Array:
    """(4, 2, outcomes, rows): the log of the size, whether it is a gain, whether a loss, and the probability."""
    payoffs, chances, _ = ranked(stimuli)
    return np.stack([np.log(np.abs(payoffs) + (payoffs == 0)), payoffs > 0, payoffs < 0, chances])


class ExpectedUtility(Valuing):
    """A maximiser of expected utility, which is a power of the outcome.

    It claims that people take probabilities as they are, but do not value an amount in proportion to its size,
    which makes them seek or avoid risk.

        utility = outcome ^ curvature            for gains
        utility = -(-outcome) ^ curvature        for losses
        P(A) = logistic(inverse_temperature * (expected utility of A - that of B))

    A ``curvature`` below 1 avoids risk in gains and seeks it in losses. Mirroring losses in this way is usual in
    comparisons of models; the textbook's utility of total wealth would need each person's endowment.

    Source: Stott, *Cumulative prospect theory's functional menagerie*.
    """

    name = "eu"
    shape = CURVATURE

    def utility(self, p: Values, log_size: Array, is_gain: Array, is_loss: Array) -> Array:
        size = np.exp(np.minimum(p.curvature * log_size, LARGEST_LOG_UTILITY))
        return np.asarray(size * (is_gain - getattr(p, "loss_aversion", 1) * is_loss))

    def values(self, p: Values, trial: Stimulus) -> Array:
        *outcomes, chances = trial.about_stimuli(_outcomes).take(trial.rows, axis=-1)
        return np.asarray((self.utility(p, *outcomes) * chances).sum(axis=1))


class Prospect(ExpectedUtility):
    """A value function from prospect theory, with loss aversion and with probabilities taken as they are.

    It claims that people judge outcomes as gains and losses, may weigh a loss differently from a gain of the same
    size, and take probabilities as they are.

        utility = outcome ^ curvature                        for gains
        utility = -loss_aversion * (-outcome) ^ curvature    for losses
        P(A) = logistic(inverse_temperature * (expected utility of A - that of B))

    A 50/50 gamble is worth nothing where its gain is ``loss_aversion`` ^ (1 / ``curvature``) times its loss.

    Source: Sokol-Hessner, Hsu, Curley, Delgado, Camerer and Phelps, *Thinking like a trader selectively reduces
    individuals' loss aversion*.
    """

    name = "prospect"
    shape, neutral = CURVATURE | LOSS_AVERSION, dict.fromkeys(LOSS_AVERSION, 1.0)


def _ranks(stimuli: Mapping[str, Array], transformed: Callable[[Array], list[Array]]) -> Array:
    """The first three of `_outcomes`, then what a weighting function needs of the cumulative probabilities."""
    with np.errstate(divide="ignore"):
        return np.stack([*_outcomes(stimuli)[:3], *transformed(ranked(stimuli).cumulative)])


class Cumulative(Prospect):
    """A model of cumulative prospect theory, which also weights probabilities by the outcomes' ranks.

    It claims that people judge outcomes as gains and losses, may weigh the two differently, and give rare extreme
    outcomes another weight than their probability.

        W(p) = p ^ g / (p ^ g + (1 - p) ^ g) ^ (1 / g)
        weight of a gain = W(P(this gain or more)) - W(P(more))        with g = weighting_gain
        weight of a loss = W(P(this loss or worse)) - W(P(worse))      with g = weighting_loss
        value = sum of weight * utility

    Utility and the choice rule are those of ``prospect``. A g below 1 overweights rare extremes, and 1 takes
    probabilities as they are. Below 0.28 the function would no longer rise everywhere.

    Source: Tversky and Kahneman, *Advances in prospect theory*.
    """

    name = "cpt"
    shape, neutral = {**Prospect.shape, **WEIGHTING}, dict.fromkeys(WEIGHTING, 1.0)

    @staticmethod
    def transformed(chance: Array) -> list[Array]:
        """What `weighted` takes, computed once for a study."""
        return [np.log(chance), np.log1p(-chance)]

    def weighted(self, p: Values, slope: Array, transformed: list[Array]) -> Array:
        own, rest = np.exp(slope * transformed[0]), np.exp(slope * transformed[1])
        return np.asarray(own * np.exp(-np.log(own + rest) / slope))

    def values(self, p: Values, trial: Stimulus) -> Array:
        log_size, is_gain, is_loss, *ranks = trial.about_stimuli(_ranks, self.transformed).take(
            trial.rows, axis=-1
        )
        gain, loss = (np.minimum(each, STEEPEST_WEIGHTING) for each in (p.weighting_gain, p.weighting_loss))
        weights = self.weighted(p, gain + (loss - gain) * is_loss, ranks)
        weights[:, 1:] -= weights[:, :-1] * (is_loss[:, 1:] == is_loss[:, :-1])
        return np.asarray((self.utility(p, log_size, is_gain, is_loss) * weights).sum(axis=1))


class CumulativePrelec(Cumulative):
    """A model of cumulative prospect theory with Prelec's weighting function.

    It claims that people judge outcomes as gains and losses, may weigh the two differently, and give rare extreme
    outcomes another weight than their probability.

        W(p) = exp(-underweighting * (-ln p) ^ g)

    All else is as in ``cpt``. A higher ``underweighting`` lowers the curve, for gains and losses alike. Write
    ``cpt-prelec+underweighting=1`` for the form with one parameter.

    Source: Prelec, *The probability weighting function*.
    """

    name = "cpt-prelec"
    shape = {**Cumulative.shape, "underweighting": HEIGHT}

    @staticmethod
    def transformed(chance: Array) -> list[Array]:
        return [np.log(np.abs(np.log(chance)))]

    def weighted(self, p: Values, slope: Array, transformed: list[Array]) -> Array:
        return np.exp(-p.underweighting * np.exp(slope * transformed[0]))


class CumulativeLogOdds(Cumulative):
    """A model of cumulative prospect theory whose weighting function is linear in log odds.

    It claims that people judge outcomes as gains and losses, may weigh the two differently, and distort
    probabilities both by their size and by a general optimism or pessimism.

        W(p) = elevation * p ^ g / (elevation * p ^ g + (1 - p) ^ g)

    All else is as in ``cpt``. A higher ``elevation`` raises the curve, for gains and losses alike.

    Source: Goldstein and Einhorn, *Expression theory and the preference reversal phenomena*.
    """

    name = "cpt-log-odds"
    shape = {**Cumulative.shape, "elevation": HEIGHT}

    @staticmethod
    def transformed(chance: Array) -> list[Array]:
        return [logit(chance)]

    def weighted(self, p: Values, slope: Array, transformed: list[Array]) -> Array:
        return np.asarray(expit(np.log(p.elevation) + slope * transformed[0]))
