"""The values that a fit may give each parameter, and the unit cube in which it searches."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from cogfit.core.arrays import Array
from cogfit.core.errors import ModelError
from cogfit.core.params import Param

Fixes = Mapping[str, float]
Bounds = Mapping[str, tuple[float, float]]


@dataclass(frozen=True)
class Space:
    """Every parameter is fixed, discrete or continuous."""

    fixed: Mapping[str, float]
    discrete: Mapping[str, tuple[float, ...]]
    continuous: Bounds

    @classmethod
    def of(cls, params: Mapping[str, Param], fix: Fixes, bounds: Bounds) -> "Space":
        """The declared ranges, with the user's changes to them."""
        fixed, discrete, continuous = {}, {}, {}
        for name, param in params.items():
            if name in fix:
                fixed[name] = param.checked(name, fix[name])
            elif param.setting and name not in bounds:
                fixed[name] = param.value
            elif param.levels:
                low, high = bounds.get(name, (param.low, param.high))
                levels = tuple(level for level in param.levels if low <= level <= high)
                if len(levels) > 1:
                    discrete[name] = levels
                else:
                    fixed[name] = levels[0] if levels else param.checked(name, low)
            else:
                low, high = (
                    param.checked(name, value) for value in bounds.get(name, (param.low, param.high))
                )
                if low >= high:
                    raise ModelError(
                        f"The bounds of {name} must be LOW:HIGH with LOW first, not {low:g}:{high:g}."
                    )
                continuous[name] = (low, high)
        return cls(fixed, discrete, continuous)

    def combinations(self) -> list[dict[str, float]]:
        """Every assignment of the parameters that are not continuous."""
        levels = itertools.product(*self.discrete.values())
        return [{**self.fixed, **dict(zip(self.discrete, values, strict=True))} for values in levels]

    def from_cube(self, points: Array) -> dict[str, Array]:
        """The continuous parameters at (n, dimensions) points of the unit cube."""
        return {
            name: _stretched(points[:, i], *bounds)
            for i, (name, bounds) in enumerate(self.continuous.items())
        }

    def step(self, name: str, values: Array, in_cube: float) -> Array:
        """How far a small step in the cube moves the parameter from these values."""
        even_below, first, last = _warp(*self.continuous[name])
        return np.asarray(np.hypot(even_below, values) * (last - first) * in_cube)

    def at_bound(self, name: str, values: Array) -> Array:
        if name in self.fixed:
            return np.zeros(len(values), dtype=bool)
        ends = self.continuous.get(name) or (min(self.discrete[name]), max(self.discrete[name]))
        return np.asarray((values == ends[0]) | (values == ends[1]))


def _stretched(position: Array, low: float, high: float) -> Array:
    even_below, first, last = _warp(low, high)
    inside = (even_below * np.sinh(first + position * (last - first))).clip(low, high)
    return np.where(position <= 0, low, np.where(position >= 1, high, inside))


def _warp(low: float, high: float) -> tuple[float, float, float]:
    """Even steps near zero and even ratios far from it, since gains and noises matter by their magnitude."""
    size = max(abs(low), abs(high))
    even_below = size / (10 if 0 <= low < high <= 1 else 200)
    if low * high > 0:
        even_below = min(abs(low), abs(high)) / 10
    return even_below, math.asinh(low / even_below), math.asinh(high / even_below)
