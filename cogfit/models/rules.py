"""Response rules, which any learner's choice probabilities can pass through."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from cogfit.core.arrays import Array
from cogfit.core.links import tilted, uniform
from cogfit.core.params import Param
from cogfit.core.protocol import Stimulus, Values
from cogfit.core.trials import Design
from cogfit.models.base import Model
from cogfit.models.kernel import WithKernel
from cogfit.models.times.diffusion import behind_choice, rule_params


@dataclass(frozen=True)
class ResponseRule:
    """A change to a learner's (..., options, lanes) choice probabilities, with parameters of its own."""

    summary: str
    params: Mapping[str, Param]
    apply: Callable[[Values, Array, Stimulus], Array] | None
    uses_choices: bool = False
    around: Callable[[Model], Model] | None = None
    """In place of ``apply``, for a rule with a state: the learner with the rule built in."""
    timed: bool = False
    """Whether it turns the probabilities into a choice with its time, and so comes last."""
    declared: Callable[[Design], Mapping[str, Param]] | None = None
    """Its parameters for a study, where they depend on one."""

    def params_for(self, design: Design | None) -> Mapping[str, Param]:
        return self.declared(design) if self.declared and design else self.params

    @property
    def neutral(self) -> dict[str, float]:
        """Values at which it does nothing. The first parameter is its strength."""
        return {name: param.value * (i > 0) for i, (name, param) in enumerate(self.params.items())}


def _lapse(p: Values, probabilities: Array, trial: Stimulus) -> Array:
    guess = uniform(trial) if trial.withholds_options else 1 / trial.n_options
    return np.asarray((1 - p.lapse) * probabilities + p.lapse * guess)


def _sticky(p: Values, probabilities: Array, trial: Stimulus) -> Array:
    return tilted(probabilities, p.stickiness * trial.previous) if trial.is_first_stage else probabilities


def _bias(p: Values, probabilities: Array, trial: Stimulus) -> Array:
    return tilted(probabilities, p.bias * trial.listed_first)


_LOG_ODDS = Param(-5, 5, limits=(-100, 100), prior="normal(0, 1.5)", even_below=2)

RULES = {
    "lapse": ResponseRule("guesses on a share of trials", {"lapse": Param.rate(default=0.05)}, _lapse),
    "sticky": ResponseRule(
        "adds to the log odds of the previous choice", {"stickiness": _LOG_ODDS}, _sticky, uses_choices=True
    ),
    "bias": ResponseRule(
        "adds to the log odds of option A, or of the first place", {"bias": _LOG_ODDS}, _bias
    ),
    "kernel": ResponseRule(
        "adds to the log odds of an option by its share of recent choices",
        {
            "kernel_weight": Param(-10, 10, limits=(-100, 100), prior="normal(0, 2)", even_below=2),
            "kernel_rate": Param.rate(default=0.3),
        },
        None,
        uses_choices=True,
        around=WithKernel,
    ),
    "ddm": ResponseRule(
        "gives a choice between two options its time, by a diffusion that keeps the model's probabilities",
        rule_params(None),
        behind_choice,
        timed=True,
        declared=rule_params,
    ),
}


def after_rules(rules: Iterable[str], p: Values, probabilities: Array, trial: Stimulus) -> Array:
    for apply in filter(None, (RULES[rule].apply for rule in rules)):
        probabilities = apply(p, probabilities, trial)
    return probabilities
