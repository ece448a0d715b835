"""The values that a fit may give each parameter, and the unit cube in which it searches."""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import log_ndtr, ndtri_exp

from cogfit.core.arrays import Array
from cogfit.core.errors import ModelError
from cogfit.core.params import Param
from cogfit.core.priors import Prior
from cogfit.core.rungs import Rungs
from cogfit.core.varying import without_level

Fixes = Mapping[str, float]
Bounds = Mapping[str, tuple[float, float]]
Priors = Mapping[str, Prior | str]

PRIOR_REACH = 3.5
"""A prior must keep within a parameter's limits for this many normal scores. Beyond that it is clipped."""
LONG_EPISODE, SLOW_RATE = 500, 2.0
"""In a long episode, only ratios matter among rates above the second number over its trials."""


@dataclass(frozen=True)
class Space:
    """Every parameter is fixed, discrete or continuous."""

    fixed: Mapping[str, float]
    discrete: Mapping[str, tuple[float, ...]]
    continuous: Bounds
    priors: Mapping[str, Prior] = field(compare=False)
    """For the continuous parameters."""
    limits: Bounds = field(compare=False)
    ordered: tuple[str, ...] = field(compare=False)
    """Parameters that never decrease in this order."""
    even_below: Mapping[str, float | None] = field(compare=False, default_factory=dict, kw_only=True)
    """As in `Param`."""
    rungs: Mapping[str, Rungs] = field(compare=False, default_factory=dict, kw_only=True)
    personal: Mapping[str, Param] = field(default_factory=dict)
    """Those of the fixed parameters that are held at each participant's own default."""
    per_power: Mapping[str, tuple[float, str]] = field(default_factory=dict)
    """As in `Param`, for those whose bounds and prior are the declared ones."""

    @classmethod
    def of(
        cls,
        params: Mapping[str, Param],
        fix: Fixes,
        bounds: Bounds,
        priors: Priors | None = None,
        ordered: tuple[str, ...] = (),
    ) -> "Space":
        """The declared ranges, with the user's changes to them."""
        fixed, discrete, continuous = {}, {}, {}
        for name, param in params.items():
            if name in fix:
                fixed[name] = param.checked(name, fix[name])
            elif param.setting and name not in bounds:
                fixed[name] = param.value
            elif param.levels:
                low, high = _in_order(name, *bounds[name]) if name in bounds else (param.low, param.high)
                levels = tuple(level for level in param.levels if low <= level <= high)
                if len(levels) > 1:
                    discrete[name] = levels
                else:
                    fixed[name] = levels[0] if levels else param.checked(name, low)
            else:
                low, high = (
                    param.checked(name, value) for value in bounds.get(name, (param.low, param.high))
                )
                continuous[name] = _in_order(name, low, high)
        priors = priors or {}
        for name in priors.keys() - continuous.keys():
            raise ModelError(
                f"{name} is fixed or discrete, so it takes no prior. A setting is freed by --bounds."
            )
        chosen = {name: _prior(name, params[name], priors.get(name), continuous[name]) for name in continuous}
        held = [fixed[name] for name in ordered if name in fixed]
        if (
            len(held) not in (0, len(ordered))
            or held != sorted(held)
            or len({chosen.get(name) for name in ordered}) > 1
        ):
            raise ModelError(
                f"{', '.join(ordered)} are ordered, so fix all or none, in order, and give all one prior."
            )
        even_below = {without_level(name): params[name].even_below for name in continuous}
        rungs = {without_level(name): own for name in continuous if (own := params[name].rungs)}
        limits = {name: params[name].limits for name in continuous}
        personal = {name: params[name] for name in fixed if params[name].own_defaults and name not in fix}
        per_power = {
            name: power
            for name in continuous
            if (power := params[name].per_power) and name not in bounds and name not in priors
        }
        return cls(
            fixed,
            discrete,
            continuous,
            chosen,
            limits,
            ordered,
            personal,
            per_power,
            even_below=even_below,
            rungs=rungs,
        )

    def for_episodes_of(self, n_trials: int) -> "Space":
        """With finer steps near a rate of 0, if the episodes are long enough to show very slow learning."""
        finer = {
            without_level(name): min(self._warp(name)[0], SLOW_RATE / n_trials)
            for name, (low, high) in self.continuous.items()
            if low == 0 and high <= 1 and n_trials > LONG_EPISODE
        }
        return replace(self, even_below={**self.even_below, **finer})

    def combinations(self) -> list[dict[str, float]]:
        """Every assignment of the parameters that are not continuous."""
        levels = itertools.product(*self.discrete.values())
        return [{**self.fixed, **dict(zip(self.discrete, values, strict=True))} for values in levels]

    def from_cube(self, points: Array) -> dict[str, Array]:
        """The continuous parameters at (n, dimensions) points of the unit cube."""
        values = {
            name: _stretched(points[:, i], *bounds, self._warp(name))
            if (steps := self._steps(name)) is None
            else np.interp(points[:, i], *steps)
            for i, (name, bounds) in enumerate(self.continuous.items())
        }
        # An ordered parameter ranges from the one before it, which leaves no flat regions.
        for name, (low, high), floor in self._floors(values):
            values[name] = values[name] + (floor - low) * (high - values[name]) / (high - low)
        return self._powered(values)

    def _powered(self, values: Mapping[str, Array], sign: int = 1) -> dict[str, Array]:
        """From the values at an exponent of 1 to those at its own; back with a ``sign`` of -1."""
        result, known = dict(values), dict[str, Array | float](self.fixed) | dict(values)
        for name, (size, exponent) in self.per_power.items():
            # Among an exponent's levels, the one that has the most labels in common with this parameter.
            levels = [key for key in known if without_level(key) == exponent]
            nearest = np.argmax([len({*key.split("[")} & {*name.split("[")}) for key in levels])
            result[name] = values[name] * size ** (sign * (1 - known[levels[nearest]]))
        return result

    def to_cube(self, values: Mapping[str, Array]) -> Array:
        """The inverse of `from_cube`. Values beyond the bounds are moved onto them."""
        plain = self._powered(values, -1)
        for name, (low, high), floor in self._floors(values):
            plain[name] = low + (values[name] - floor) * (high - low) / np.maximum(high - floor, 1e-300)
        warps = {name: self._warp(name) for name in self.continuous}
        columns = [
            (np.arcsinh(plain[name] / unit) - first) / (last - first)
            if (steps := self._steps(name)) is None
            else np.interp(plain[name], *steps[::-1])
            for name, (unit, first, last) in warps.items()
        ]
        return np.column_stack(columns).clip(0, 1)

    def _warp(self, name: str) -> tuple[float, float, float]:
        """Even steps near zero and even ratios far from it, since gains and noises matter by their magnitude."""
        low, high = self.continuous[name]
        usual = max(abs(low), abs(high)) / (10 if 0 <= low < high <= 1 else 200)
        if low * high > 0:
            usual = min(abs(low), abs(high)) / 10
        even_below = self.even_below.get(without_level(name)) or usual
        return even_below, math.asinh(low / even_below), math.asinh(high / even_below)

    def _steps(self, name: str) -> tuple[Array, Array] | None:
        """For a place on a ladder, positions in the cube and their values. Rungs that lie close still differ."""
        if (rungs := self.rungs.get(without_level(name))) is None:
            return None
        low, high = self.continuous[name]
        places = np.array([low, *(place for place in rungs.places if low < place < high), high])
        return np.linspace(0, 1, len(places)), places

    def _floors(self, values: Mapping[str, Array]) -> Iterator[tuple[str, tuple[float, float], Array]]:
        for before, name in itertools.pairwise(self.ordered):
            if name in self.continuous:
                yield name, self.continuous[name], values[before].clip(*self.continuous[name])

    def nested(self, same: Mapping[str, float | str]) -> "Space | None":
        """Without the parameters that are given a number, and with one for all that are given the same name.

        None unless the former are searched. A held parameter is left as it is.
        """
        if any(name not in self.continuous for name, as_ in same.items() if not isinstance(as_, str)):
            return None
        sources = {same.get(name, name): name for name in self.continuous}
        kept = {as_: name for as_, name in sources.items() if isinstance(as_, str)}
        return replace(
            self,
            continuous={as_: self.continuous[name] for as_, name in kept.items()},
            priors={as_: self.priors[name] for as_, name in kept.items()},
            per_power={as_: self.per_power[name] for as_, name in kept.items() if name in self.per_power},
        )

    def from_scores(self, scores: Array) -> dict[str, Array]:
        """The continuous parameters at (..., dimensions) scores, which are standard normal under the prior."""
        if axes := [i for i, name in enumerate(self.continuous) if name in self.ordered]:
            # The largest of n uniform numbers is u ** (1 / n), and the rest are uniform below it.
            scores, steps = scores.copy(), log_ndtr(scores[..., axes]) / np.arange(1, len(axes) + 1)
            scores[..., axes] = ndtri_exp(np.cumsum(steps[..., ::-1], axis=-1)[..., ::-1])
        priors = enumerate(self.priors.items())
        return self._powered(
            {name: prior.value(scores[..., i]).clip(*self.limits[name]) for i, (name, prior) in priors}
        )

    def step(self, name: str, values: Array, in_cube: float) -> Array:
        """How far a small step in the cube moves the parameter from these values."""
        even_below, first, last = self._warp(name)
        return np.asarray(np.hypot(even_below, values) * (last - first) * in_cube)

    def at_bound(self, name: str, values: Mapping[str, Array]) -> Array:
        if name in self.fixed:
            return np.zeros(len(values[name]), dtype=bool)
        ends = self.continuous.get(name) or (min(self.discrete[name]), max(self.discrete[name]))
        on_end = np.isclose(self._powered(values, -1)[name][:, None], ends, rtol=1e-14, atol=0)
        return np.asarray(on_end.any(axis=1))


def _in_order(name: str, low: float, high: float) -> tuple[float, float]:
    if not low < high:
        raise ModelError(f"The bounds of {name} must be LOW:HIGH with LOW first, not {low:g}:{high:g}.")
    return low, high


def _prior(name: str, param: Param, given: Prior | str | None, bounds: tuple[float, float]) -> Prior:
    # Bounds constrain maximum likelihood only, but a freed setting has no other range to go by.
    usual = Prior("uniform", *(bounds if param.setting else (param.low, param.high)))
    prior = Prior.parse(given or param.prior or usual)
    low, high = prior.value(np.array([-PRIOR_REACH, PRIOR_REACH]))
    if low < param.limits[0] or high > param.limits[1]:
        raise ModelError(
            f"{name} takes values from {param.limits[0]:g} to {param.limits[1]:g}, and {prior} goes beyond."
        )
    return prior


def _stretched(position: Array, low: float, high: float, warp: tuple[float, float, float]) -> Array:
    even_below, first, last = warp
    inside = (even_below * np.sinh(first + position * (last - first))).clip(low, high)
    return np.where(position <= 0, low, np.where(position >= 1, high, inside))
