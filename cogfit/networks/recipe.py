"""How a ladder is trained. The recipe follows from the environment and an effort, never from choices."""

import math
from dataclasses import dataclass

from cogfit.core.errors import ModelError
from cogfit.paradigms.paired.environment import Environment


@dataclass(frozen=True)
class Recipe:
    """Sizes and step counts of the three parts of training."""

    units: int
    """Hidden units of the penalised rungs, before pruning."""
    rungs: int
    """Penalised rungs, before any that turn out alike are merged."""
    batch: int
    probes: int
    """Unseen pairs on which each state of each task is scored."""
    shared_steps: int
    """Unpenalised steps of the network from which every penalised rung starts."""
    penalised_steps: int
    unbounded_units: int
    unbounded_steps: int
    """Each on twice the batch and twice the probes."""
    unbounded_rate: float
    learning_rate: float = 0.01
    revision: int = 1
    """Raised whenever the trainer changes, so that cached ladders are not mistaken for current ones."""

    @classmethod
    def for_environment(cls, environment: Environment, effort: float = 1.0) -> "Recipe":
        """A recipe of about a minute for short tasks and three for long ones, times ``effort``."""
        if not 0 < effort <= 1000:
            raise ModelError(f"The effort must be above 0 and at most 1000, not {effort:g}.")
        trials = environment.trials
        batch = 64 if trials <= 40 else 32
        # Time per step relative to the thesis's design, and the time allowed on the same scale.
        cost = (trials + 3) / 13 * (environment.cues + 16) / 20 * (batch + 32) / 96
        allowed = min(max(trials / 20, 1.0), 3.0)
        share = effort * min(allowed / cost, 1.0)

        def steps(usual: int) -> int:
            return math.ceil(usual * share)

        if not trials:
            return cls(1, 8, batch, 8, steps(500), steps(4000), 1, steps(1000), 0.01)
        return cls(
            units=16,
            rungs=8,
            batch=batch,
            probes=4,
            shared_steps=steps(1200),
            penalised_steps=steps(3600),
            unbounded_units=64 if effort < 3 else 96,
            unbounded_steps=steps(4500),
            unbounded_rate=0.0075 if effort < 3 else 0.005,
        )
