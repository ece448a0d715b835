"""Steering each network's beta while it trains, until its performance meets the target of its rung."""

import math

import torch
from torch import Tensor

SMOOTHING = 0.03
"""The weight of the latest batch in a running mean of performance."""
REACH = 25.0
"""How far log beta could move over the whole run at full speed."""


class Steering:
    """Beta follows the room left to the target, and its running sum. The sum alone would oscillate."""

    def __init__(self, room: Tensor, steps: int, first: float, least: float, most: float) -> None:
        self.room, self._steps, self._limits = room, steps, (math.log(least), math.log(most))
        self._log_beta = torch.full_like(room, math.log(first))
        self.settled = torch.zeros_like(room)
        """The mean beta over the second half of the run."""

    @property
    def beta(self) -> Tensor:
        return (self._log_beta + self.room).exp()

    def advance(self, step: int, room: Tensor) -> None:
        """``room`` is how far above its target each network now is, where 1 asks for full speed."""
        if step >= self._steps // 2:
            self.settled += self.beta / (self._steps - self._steps // 2)
        self.room = room.clamp(-2, 1)
        self._log_beta.add_(self.room, alpha=REACH / self._steps).clamp_(*self._limits)
