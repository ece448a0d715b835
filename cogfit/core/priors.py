"""Priors over one parameter. Each is a transform of a standard normal, in which all inference is done."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from cogfit.core.arrays import Array
from cogfit.core.errors import ModelError, suggestion

_TRANSFORMS: dict[str, Callable[[Array, float, float], Array]] = {
    "normal": lambda z, mean, sd: mean + sd * z,
    "lognormal": lambda z, mean, sd: np.exp(mean + sd * z),
    "logitnormal": lambda z, mean, sd: special.expit(mean + sd * z),
    "uniform": lambda z, low, high: low + (high - low) * special.ndtr(z),
    "beta": lambda z, a, b: special.betaincinv(a, b, special.ndtr(z)),
    "gamma": lambda z, shape, rate: special.gammainccinv(shape, special.ndtr(-z)) / rate,
}
_WRITTEN = re.compile(r"\s*(\w+)\s*\(([^,()]+),([^,()]+)\)\s*")


@dataclass(frozen=True)
class Prior:
    """``normal``, ``lognormal`` or ``logitnormal`` by mean and sd; ``uniform``; ``beta``; ``gamma`` by shape and rate.

    Examples
    --------
    >>> Prior.parse("lognormal(0, 2.5)").value(np.zeros(1)).tolist()
    [1.0]
    """

    family: str
    first: float
    second: float

    def __post_init__(self) -> None:
        if self.family not in _TRANSFORMS:
            hint = suggestion(self.family, _TRANSFORMS)
            raise ModelError(
                f"There is no prior '{self.family}'.{hint} The priors: {', '.join(_TRANSFORMS)}."
            )
        floor = self.first if self.family == "uniform" else 0
        positive = self.first > 0 or self.family not in ("beta", "gamma")
        if not (math.isfinite(self.first + self.second) and self.second > floor and positive):
            raise ModelError(
                f"{self} is not a distribution. Spreads and shapes are positive, and LOW comes first."
            )

    @classmethod
    def parse(cls, text: "str | Prior") -> "Prior":
        if isinstance(text, Prior):
            return text
        try:
            family, first, second = _WRITTEN.fullmatch(text).groups()  # type: ignore[union-attr]
            numbers = float(first), float(second)
        except (AttributeError, TypeError, ValueError):
            raise ModelError(f"Cannot read the prior '{text}'. Write it like logitnormal(0,2.5).") from None
        return cls(family.casefold(), *numbers)

    def value(self, z: Array) -> Array:
        """The parameter at these standard normal scores."""
        return _TRANSFORMS[self.family](z, self.first, self.second)

    def __str__(self) -> str:
        return f"{self.family}({self.first:.4g}, {self.second:.4g})"
