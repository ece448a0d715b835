"""Models that discount each amount by its delay, and compare the two values."""

from collections.abc import Mapping

import numpy as np

from cogfit.core.arrays import Array
from cogfit.core.errors import ModelError
from cogfit.core.params import Param
from cogfit.core.protocol import State, Stimulus, Trial, Values
from cogfit.core.trials import Design, once_per_design
from cogfit.paradigms.preferences.model import Need, PreferenceModel, logistic, magnitude, value_read_out
from cogfit.paradigms.preferences.units import Span, anywhere, n_distinct, span_of

SHAPE = magnitude(0.05, 5, 1, 0.7)


@once_per_design
def spans(design: Design) -> tuple[Span, Span]:
    """Of the amounts and of the delays."""
    return span_of(design.stimuli["amounts"], design), span_of(design.stimuli["delays"], design)


@once_per_design
def _needs(design: Design) -> dict[str, Need]:
    delays = design.stimuli["delays"]
    curved = n_distinct(design, delays) > 2
    shape = Need(curved, 1.0, "two delays cannot show a curve's shape")
    now_or_later = anywhere(design, (delays[0] == 0) != (delays[1] == 0))
    return {
        "discount_rate": Need(
            anywhere(design, delays[0] != delays[1]), 0.0, "the options' delays never differ"
        ),
        "exponent": shape,
        "time_sensitivity": shape,
        "present_bias": Need(
            now_or_later & curved, 1.0, "that takes an immediate option and at least two other delays"
        ),
    }


class Discounting(PreferenceModel):
    paradigm = "delay"
    shape: Mapping[str, Param] = {}
    """Its parameters beside the rate."""
    screen_points = 192

    def log_discount(self, p: Values, delays: Array) -> Array:
        """ln D, for (..., lanes) delays."""
        raise NotImplementedError

    def discount(self, p: Values, delays: Array) -> Array:
        return np.exp(self.log_discount(p, delays))

    def declared(self, design: Design | None) -> dict[str, Param]:
        money, time = spans(design) if design else (Span(), Span())
        rate = magnitude(0.001 / time.largest, 20 / time.smallest, 0.5 / time.typical, 2)
        return {"discount_rate": rate, "inverse_temperature": self.gain(money), **self.shape}

    def gain(self, money: Span) -> Param:
        # Usually, a tenth of a typical amount multiplies the odds by e.
        return magnitude(0.01 / money.largest, 100 / money.smallest, 10 / money.typical, 1.5)

    def needs(self, design: Design) -> Mapping[str, Need]:
        return _needs(design)

    def units(self, design: Design) -> tuple[str, ...]:
        (money, time), (rate, gain, *_) = spans(design), self.declared(design).values()
        return (
            f"discount_rate is per unit of the file's delays, which are typically {time.typical:.3g}. Its usual "
            f"range is {rate.low:.2g} to {rate.high:.3g}.",
            self.gain_units(money) + f" Its usual range is {gain.low:.2g} to {gain.high:.3g}.",
        )

    def gain_units(self, money: Span) -> str:
        return (
            f"inverse_temperature is per unit of the file's amounts, which are typically {money.typical:.3g}."
        )

    def predict(self, p: Values, state: State, trial: Stimulus) -> Array:
        values = trial.amounts * self.discount(p, trial.delays)
        return logistic(p.inverse_temperature * (values[0] - values[1]))

    def read_out(self, p: Values, state: State, trial: Trial) -> Mapping[str, Array]:
        return value_read_out(trial.amounts * self.discount(p, trial.delays), trial)


class Exponential(Discounting):
    """An exponential discounter, for whom every unit of delay costs the same share of the value.

    It claims that people devalue a reward by the same share for every unit of waiting, so that their preferences do
    not reverse as time passes.

        value = amount * exp(-discount_rate * delay)
        P(A) = logistic(inverse_temperature * (value of A - value of B))

    ``discount_rate`` is per unit of the file's delays, and ``inverse_temperature`` per unit of its amounts.

    Source: Samuelson, *A note on measurement of utility*.
    """

    name = "exponential"

    def log_discount(self, p: Values, delays: Array) -> Array:
        return np.asarray(-p.discount_rate * delays)


class Hyperbolic(Discounting):
    """A hyperbolic discounter, for whom a wait costs less the later it starts.

    It claims that people devalue a reward steeply over the first stretch of waiting and ever less after that, so
    that their preferences can reverse as a reward draws near.

        value = amount / (1 + discount_rate * delay)
        P(A) = logistic(inverse_temperature * (value of A - value of B))

    ``discount_rate`` is the k of the literature, per unit of the file's delays. An amount loses half its value
    at a delay of 1 / k.

    Source: Mazur, *An adjusting procedure for studying delayed reinforcement*.
    """

    name = "hyperbolic"

    def log_discount(self, p: Values, delays: Array) -> Array:
        return -np.log1p(p.discount_rate * delays)

    def discount(self, p: Values, delays: Array) -> Array:
        return np.asarray(1 / (1 + p.discount_rate * delays))


class Hyperboloid(Discounting):
    """A hyperbolic discounter whose curve is raised to a power.

    It claims that people devalue a reward steeply at first and ever less after that, with a curve whose flattening
    differs between people.

        value = amount / (1 + discount_rate * delay) ^ exponent

    Choices follow the difference in value. With an ``exponent`` of 1 it is ``hyperbolic``, and with a large one
    nearly ``exponential``. The two parameters trade off, so compare curves and not rates.

    Source: Myerson and Green, *Discounting of delayed rewards*.
    """

    name = "hyperboloid"
    shape, neutral = {"exponent": SHAPE}, {"exponent": 1.0}

    def log_discount(self, p: Values, delays: Array) -> Array:
        return np.asarray(-p.exponent * np.log(1 + p.discount_rate * delays))


class BetaDelta(Discounting):
    """A quasi-hyperbolic discounter, who is exponential but for a bias towards the present.

    It claims that people treat the present differently from all later times, and otherwise devalue a reward by the
    same share for every unit of waiting.

        value = amount                                                if the delay is 0
        value = amount * present_bias * exp(-discount_rate * delay)   otherwise

    Choices follow the difference in value. ``present_bias`` is the literature's beta: 1 is no bias, and lower
    values are more. Its delta is exp(-``discount_rate``). Bounds above 1 allow a bias towards the future.

    Source: Laibson, *Golden eggs and hyperbolic discounting*.
    """

    name = "beta-delta"
    shape = {"present_bias": Param(0.01, 1, 0.75, limits=(0, np.inf), prior="logitnormal(1, 1.25)")}
    neutral = {"present_bias": 1.0}

    def log_discount(self, p: Values, delays: Array) -> Array:
        return np.asarray(
            (delays > 0) * np.log(np.maximum(p.present_bias, 1e-300)) - p.discount_rate * delays
        )


class ConstantSensitivity(Discounting):
    """An exponential discounter whose sense of time follows a power law.

    It claims that people devalue a reward steadily with the wait as they feel it, which need not grow in proportion
    to the real one.

        value = amount * exp(-(discount_rate * delay) ^ time_sensitivity)

    Choices follow the difference in value. With a ``time_sensitivity`` of 1 it is ``exponential``. Below 1 all
    delays feel more alike, and above 1 the near future is treated like the present.

    Source: Ebert and Prelec, *The fragility of time*.
    """

    name = "constant-sensitivity"
    shape, neutral = {"time_sensitivity": SHAPE}, {"time_sensitivity": 1.0}

    def log_discount(self, p: Values, delays: Array) -> Array:
        # Not a power, which is slower and makes 1 of 0 ^ 0.
        scaled = p.discount_rate * delays
        felt = np.minimum(p.time_sensitivity * np.log(scaled + (scaled == 0)), 100)
        return np.asarray(np.exp(felt) * -1.0 * (scaled > 0))


class ByRatio(Discounting):
    """Choices follow the ratio of the two values, so that multiplying both amounts changes nothing."""

    def gain(self, money: Span) -> Param:
        return magnitude(0.01, 200, 5, 1.25)

    def gain_units(self, money: Span) -> str:
        return "Under the ratio rule, inverse_temperature has no unit."

    def check(self, design: Design) -> None:
        super().check(design)
        if (design.stimuli["amounts"] <= 0).any():
            raise ModelError(f"{self} takes the ratio of two values, so every amount must be above 0.")

    def predict(self, p: Values, state: State, trial: Stimulus) -> Array:
        discounts = self.log_discount(p, trial.delays)
        lead = trial.about_stimuli(_log_ratio).take(trial.rows) + discounts[0] - discounts[1]
        return logistic(p.inverse_temperature * lead)


def _log_ratio(stimuli: Mapping[str, Array]) -> Array:
    return np.log(stimuli["amounts"][0] / stimuli["amounts"][1])


class ExponentialRatio(ByRatio, Exponential):
    """An exponential discounter whose choices follow the ratio of the two values.

    It claims that people devalue a reward by the same share for every unit of waiting, and choose by how many times
    more one option is worth than the other.

        P(A) = logistic(inverse_temperature * ln(value of A / value of B))

    The values are those of ``exponential``. Adding one delay to both options then changes nothing.

    Source: Samuelson, *A note on measurement of utility*.
    """

    name = "exponential-ratio"


class HyperbolicRatio(ByRatio, Hyperbolic):
    """A hyperbolic discounter whose choices follow the ratio of the two values.

    It claims that people devalue a reward steeply at first and ever less after that, and choose by how many times
    more one option is worth than the other.

        P(A) = logistic(inverse_temperature * ln(value of A / value of B))

    The values are those of ``hyperbolic``. Choices are as consistent for small amounts as for large ones.

    Source: Mazur, *An adjusting procedure for studying delayed reinforcement*.
    """

    name = "hyperbolic-ratio"


class HyperboloidRatio(ByRatio, Hyperboloid):
    """A hyperboloid discounter whose choices follow the ratio of the two values.

    It claims that people devalue a reward along a curve whose flattening differs between people, and choose by how
    many times more one option is worth than the other.

    The values are those of ``hyperboloid``, and the rule is that of ``hyperbolic-ratio``.

        P(A) = logistic(inverse_temperature * ln(value of A / value of B))

    Source: Myerson and Green, *Discounting of delayed rewards*.
    """

    name = "hyperboloid-ratio"


class BetaDeltaRatio(ByRatio, BetaDelta):
    """A quasi-hyperbolic discounter whose choices follow the ratio of the two values.

    It claims that people treat the present differently from all later times, and choose by how many times more one
    option is worth than the other.

    The values are those of ``beta-delta``, and the rule is that of ``hyperbolic-ratio``.

        P(A) = logistic(inverse_temperature * ln(value of A / value of B))

    Source: Laibson, *Golden eggs and hyperbolic discounting*.
    """

    name = "beta-delta-ratio"


class ConstantSensitivityRatio(ByRatio, ConstantSensitivity):
    """A discounter of constant sensitivity whose choices follow the ratio of the two values.

    It claims that people devalue a reward with the wait as they feel it, and choose by how many times more one
    option is worth than the other.

    The values are those of ``constant-sensitivity``, and the rule is that of ``hyperbolic-ratio``.

        P(A) = logistic(inverse_temperature * ln(value of A / value of B))

    Source: Ebert and Prelec, *The fragility of time*.
    """

    name = "constant-sensitivity-ratio"
