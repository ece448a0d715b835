"""A slow learner beside a working memory that is quick, small and forgetful."""

from collections.abc import Mapping

import numpy as np

from cogfit.core.arrays import Array
from cogfit.core.links import softmax, uniform
from cogfit.core.params import Param
from cogfit.core.protocol import State, Stimulus, Trial, Values
from cogfit.core.trials import Design
from cogfit.paradigms.bandit.models.requirements import (
    require_one_set,
    require_stimuli,
    require_wins_and_losses,
)
from cogfit.paradigms.bandit.models.reward_units import BanditModel, aspiration, value_read_out
from cogfit.paradigms.bandit.rewards import RewardScale


class WorkingMemory(BanditModel):
    """A mixture of a slow delta rule and a working memory of limited capacity, which forgets.

    It claims that people hold the right responses to a few stimuli in a memory that learns at once but fades, and
    otherwise rely on slow learning from rewards.

    Each stimulus has a slow value Q and a memory W for each of n actions, all 1 / n at first. The set size is
    the number of stimuli in the episode. A reward above ``aspiration`` is a win.

        policy(X) ∝ exp(inverse_temperature X + stickiness [the previous trial's action])
        w         = memory_weight min(1, capacity / set size)
        P(action) = (1 - lapse) (w policy(W) + (1 - w) policy(Q)) + lapse / n
        W        += decay (1 / n - W)    for every stimulus and action; then, for the action taken:
        W = 1,                          Q += learning_rate (1 - Q)                                after a win
        W -= error_learning W,          Q += error_learning learning_rate (error_value - Q)       otherwise

    - ``learning_rate``: the slow learner's.
    - ``memory_weight``: the reliance on working memory while it holds every stimulus. At 0 the slow learner
      is alone.
    - ``capacity``: how many stimuli it holds. Collins searches the whole numbers only.
    - ``decay``: the share of working memory that is lost on a trial.
    - ``error_learning``: how much is learned from an error, as a share of what a win teaches.
    - ``memory_error_learning``: if set, it replaces ``error_learning`` in working memory.
    - ``stickiness``: added to the log odds of the previous action, whatever its stimulus. It is Collins's
      times ``inverse_temperature``.
    - ``lapse``: the share of guesses. The model has this and ``stickiness`` of its own, so it takes neither rule.
    - ``error_value``: at 1, the slow learner is a habit that strengthens whatever was done.

    This is the form of Collins's later papers. That of 2012 fits two temperatures, and learns w for each
    stimulus. hBayesDM has no such model.

    Source: after Collins and Frank, *How much of reinforcement learning is working memory, not reinforcement
    learning? A behavioral, computational, and neurogenetic analysis*.
    """

    name = "rlwm"
    n_starts = 32

    def declared(self, scale: RewardScale, arms: tuple[str, ...]) -> Mapping[str, Param]:
        return {
            "learning_rate": Param.rate(default=0.05, even_below=0.02),
            "memory_weight": Param.rate(default=0.9),
            "capacity": Param(2, 5, default=3, limits=(0, np.inf)),
            "decay": Param.rate(default=0.2),
            "error_learning": Param.rate(),
            "stickiness": Param(-25, 25, limits=(-100, 100), prior="normal(0, 1.5)", even_below=2),
            "lapse": Param.rate(default=0.02, even_below=0.01),
            "memory_error_learning": Param.rate().unset(),
            "inverse_temperature": Param(0, 100, 25, setting=True, limits=(0, 500)),
            "error_value": Param(0, 1, 0, setting=True, limits=(0, 1)),
            "aspiration": aspiration(scale),
        }

    def check(self, design: Design) -> None:
        super().check(design)
        require_stimuli(self, design)
        require_wins_and_losses(self, design)
        require_one_set(self, design)

    def start(self, p: Values, trial: Stimulus) -> State:
        return dict.fromkeys(
            ("value", "memory"), np.full((trial.n_options, trial.lanes), 1 / trial.n_options)
        )

    def predict(self, p: Values, state: State, trial: Stimulus) -> Array:
        pull, share = p.stickiness * trial.previous, _memory_share(p, trial)
        slow, quick = (
            softmax(p.inverse_temperature * state[name] + pull, trial) for name in ("value", "memory")
        )
        return np.asarray((1 - p.lapse) * ((1 - share) * slow + share * quick) + p.lapse * uniform(trial))

    def meanwhile(self, p: Values, state: State, trial: Trial) -> State:
        return {**state, "memory": (1 - p.decay) * state["memory"] + p.decay / len(state["memory"])}

    def update(self, p: Values, state: State, trial: Trial) -> State:
        won, value, memory = (
            trial.reward > p.aspiration,
            state["value"],
            self.meanwhile(p, state, trial)["memory"],
        )
        own = np.where(np.isnan(p.memory_error_learning), p.error_learning, p.memory_error_learning)
        rate, target = p.learning_rate * np.maximum(won, p.error_learning), np.maximum(won, p.error_value)
        return {
            "value": value + trial.chosen * rate * (target - value),
            "memory": memory + trial.chosen * np.maximum(won, own) * (won - memory),
        }

    def read_out(self, p: Values, state: State, trial: Trial) -> Mapping[str, Array]:
        target = np.where(
            np.isnan(trial.reward), np.nan, np.maximum(trial.reward > p.aspiration, p.error_value)
        )
        return {
            **value_read_out(state["value"], trial, target),
            **state,
            "memory_share": _memory_share(p, trial),
        }


def _memory_share(p: Values, trial: Stimulus) -> Array:
    return np.asarray(p.memory_weight * np.minimum(p.capacity / trial.set_size, 1))
