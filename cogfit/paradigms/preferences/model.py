"""A model whose ranges follow the design's units, and which fits only what the design can identify."""

import math
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from cogfit.core.arrays import Array
from cogfit.core.params import Param
from cogfit.core.priors import Prior
from cogfit.core.protocol import Trial
from cogfit.core.scales import combined
from cogfit.core.trials import Design
from cogfit.models.base import Model
from cogfit.models.hints import Hints

LARGEST_LOG_ODDS = 700.0
"""Beyond this a probability would round to 0."""


class Need(NamedTuple):
    """What a parameter needs of somebody's trials."""

    met: Array
    """(participants,)"""
    otherwise: float
    """The value at which it has no effect."""
    reason: str
    """Completes "It is not fitted, because ..."."""


class PreferenceModel(Model):
    uses_choices = False
    memoryless = True
    neutral: Mapping[str, float] = {}
    """As in `Hints`."""

    def __init__(self) -> None:
        self.params = self.declared(None)

    def declared(self, design: Design | None) -> dict[str, Param]:
        """Without a design, for amounts and delays of about 1."""
        raise NotImplementedError

    def needs(self, design: Design) -> Mapping[str, Need]:
        return {}

    def units(self, design: Design) -> tuple[str, ...]:
        """Sentences on the parameters' units."""
        return ()

    def unidentified(self, design: Design) -> dict[str, Need]:
        needs = self.needs(design)
        return {name: needs[name] for name in self.params if name in needs and not needs[name].met.any()}

    def bind(self, design: Design) -> Self:
        params, notes = self.declared(design), list(self.units(design))
        for name, need in self.unidentified(design).items():
            params[name] = replace(params[name], default=need.otherwise, setting=True)
            notes.append(f"{self} does not fit {name}, and is not charged for it, because {need.reason}.")
        return self.with_(params=params, notes=tuple(notes))

    @property
    def hints(self) -> Hints:
        return Hints(
            steep=True, neutral=self.neutral, binding_key=self._binding_key, design_kinds=self._design_kinds
        )

    def _binding_key(self, design: Design) -> Hashable:
        return tuple(self.unidentified(design))

    def _design_kinds(self, design: Design) -> Array:
        met = (need.met for name, need in self.needs(design).items() if name in self.params)
        return combined([np.ones(len(design.participants), dtype=bool), *met])


def magnitude(low: float, high: float, usual: float, spread: float) -> Param:
    """A positive parameter that matters by its order of magnitude. ``spread`` is its prior's sd on the log scale."""
    prior = Prior("lognormal", math.log(usual), spread)
    return Param(low, high, usual, limits=(0, math.inf), prior=prior)


def logistic(log_odds: Array) -> Array:
    """(2, lanes): the probabilities of A and B, from the log odds of A."""
    result = np.empty((2, len(log_odds)))
    odds = np.exp(np.clip(log_odds, -LARGEST_LOG_ODDS, LARGEST_LOG_ODDS))
    np.reciprocal(1 + odds, out=result[1])
    np.multiply(odds, result[1], out=result[0])
    return result


def value_read_out(values: Array, trial: Trial) -> dict[str, Array]:
    """From both options' (2, lanes) values."""
    chosen = np.where(trial.choice < 0, np.nan, (values * trial.chosen).sum(0))
    return {"value": values, "chosen_value": chosen}


def distinct_models(models: Iterable[PreferenceModel], design: Design) -> list[str]:
    """Without those that this design reduces to an earlier one, with which they would tie."""
    names, seen = [], set()
    for model in models:
        free = frozenset(model.params.keys() - model.unidentified(design).keys())
        if free not in seen or len(free) == len(model.params):
            names.append(model.name)
        seen.add(free)
    return names


def for_each_level(values: Mapping[str, Array]) -> dict[str, dict[str, Array]]:
    """The learner's own parameters at each level of a model's terms, at a slope's zero."""
    labels = dict.fromkeys(name[name.index("[") :] for name in values if "[" in name) or [""]
    plain = {name: array for name, array in values.items() if "[" not in name}
    names = {name.partition("[")[0] for name in values}
    found = {
        label[1:-1].replace("][", ", "): plain
        | {name.removesuffix(label): array for name, array in values.items() if name.endswith(label)}
        for label in labels
    }
    return {label: own for label, own in found.items() if names <= own.keys()}
