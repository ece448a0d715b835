"""Bayesian probit learners: the ideal observer and its heuristic relatives (thesis sections 4.3.1 to 4.3.3)."""

import math
from collections.abc import Mapping
from typing import Self

import numpy as np

from cogfit.core.arrays import Array
from cogfit.core.protocol import State, Stimulus, Trial, Values
from cogfit.core.responses import probit
from cogfit.core.trials import Design
from cogfit.models.base import Model
from cogfit.models.paired.common import SIGMA, FeedbackLearner, first_to_differ, winner_sign
from cogfit.networks.cell import lead

TIED_EVIDENCE = 2e-5
"""Nats within which candidates count as tied; the updates are accurate to about this."""
JUMPY_SCREEN = 512
"""Following the best candidate makes the likelihood jump with sigma, so only a dense screen finds its peak."""


class ProbitLearners(FeedbackLearner):
    """A bank of probit regressions with standard normal priors, which all learn from every outcome."""

    params = {"sigma": SIGMA}

    def inputs(self, cues: Array) -> Array:
        """(learners, weights, lanes): what each regression sees of the arranged cues."""
        raise NotImplementedError

    def say(self, state: State, cues: Array) -> Array:
        """(learners, lanes): each regression's share in the decision."""
        return np.ones((1, cues.shape[1]))

    def start(self, p: Values, trial: Stimulus) -> State:
        shape = self.inputs(self.cues(trial)).shape
        return {"mean": np.zeros(shape), "variance": np.ones(shape)}

    def each_prediction(self, p: Values, state: State, trial: Stimulus) -> Array:
        """(options, learners, lanes)"""
        return probit(lead(state["mean"], state["variance"], self.inputs(self.cues(trial)), p.sigma))

    def predict(self, p: Values, state: State, trial: Stimulus) -> Array:
        return np.asarray(
            (self.each_prediction(p, state, trial) * self.say(state, self.cues(trial))).sum(axis=1)
        )

    def update(self, p: Values, state: State, trial: Trial) -> State:
        # Imported here because its interpolation library would slow the start of every command.
        from cogfit.models.paired.variational import updated

        inputs = self.inputs(self.cues(trial)) * (winner_sign(trial) / (math.sqrt(2) * p.sigma))
        mean, variance = updated(
            *(array.swapaxes(0, 1) for array in (state["mean"], state["variance"], inputs))
        )
        return {"mean": mean.swapaxes(0, 1), "variance": variance.swapaxes(0, 1)}

    def read_out(self, p: Values, state: State, trial: Trial) -> Mapping[str, Array]:
        cues = self.cues(trial)
        # The inputs are linear in the cues, so the identity matrix shows what each weight stands for.
        loadings = self.inputs(np.eye(len(cues)))
        weights = np.einsum("lwc,lwn,ln->cn", loadings, state["mean"], self.say(state, cues))
        return {"weight": self.bound_rule.in_file_order(weights)}


class IdealObserver(ProbitLearners):
    """Ideal observer: learns one weight for each cue."""

    name = "io"

    def inputs(self, cues: Array) -> Array:
        return cues[None]


class EqualWeighting(ProbitLearners):
    """Equal weighting: learns one weight for the sum of the cues."""

    name = "ew-learned"

    def inputs(self, cues: Array) -> Array:
        return np.asarray(cues.sum(axis=0)[None, None])


class TakeTheBest(ProbitLearners):
    """Take-the-best: learns each cue's weight alone; the first cue that differs decides."""

    name = "ttb-learned"
    adds_cues = False

    def bind(self, design: Design) -> Self:
        bound = super().bind(design)
        note = (
            f"{self} searches the cues in the order of their columns ({', '.join(design.cues.names)}), since no "
            "ranking is known. --cues sets that order; sc finds the best cue by itself."
        )
        return bound if bound.bound_rule.ranked else bound.with_(notes=(*bound.notes, note))

    def inputs(self, cues: Array) -> Array:
        return cues[:, None]

    def say(self, state: State, cues: Array) -> Array:
        decides = first_to_differ(cues)
        decides[0] |= ~decides.any(axis=0)
        return decides


class SingleCue(ProbitLearners):
    """Single cue: the first if cues are ranked, otherwise the one that has predicted best so far."""

    name = "sc"
    adds_cues = False

    def bind(self, design: Design) -> Self:
        bound = super().bind(design)
        return bound if bound.bound_rule.ranked else bound.with_(screen_points=JUMPY_SCREEN)

    def inputs(self, cues: Array) -> Array:
        return cues[:1, None] if self.bound_rule.ranked else cues[:, None]

    def say(self, state: State, cues: Array) -> Array:
        return _best_so_far(state["evidence"])

    def start(self, p: Values, trial: Stimulus) -> State:
        state = super().start(p, trial)
        return {**state, "evidence": np.zeros(state["mean"][:, 0].shape)}

    def update(self, p: Values, state: State, trial: Trial) -> State:
        evidence = state["evidence"] + _log_of_winner(self.each_prediction(p, state, trial), trial)
        return {**super().update(p, state, trial), "evidence": evidence}


class StrategySelection(FeedbackLearner):
    """Strategy selection: follows whichever of io, sc and ew has predicted best so far."""

    name = "ss"
    params = {"sigma": SIGMA}
    screen_points = JUMPY_SCREEN
    strategies: tuple[Model, ...] = (IdealObserver(), SingleCue(), EqualWeighting())

    def bind(self, design: Design) -> Self:
        return (
            super()
            .bind(design)
            .with_(strategies=tuple(strategy.bind(design) for strategy in self.strategies))
        )

    def _split(self, state: State) -> list[tuple[Model, State]]:
        return [
            (
                strategy,
                {key.partition(":")[2]: v for key, v in state.items() if key.startswith(f"{strategy}:")},
            )
            for strategy in self.strategies
        ]

    def _joined(self, states: list[State], evidence: Array) -> State:
        pairs = zip(self.strategies, states, strict=True)
        return {f"{strategy}:{key}": v for strategy, own in pairs for key, v in own.items()} | {
            "evidence": evidence
        }

    def _each_prediction(self, p: Values, state: State, trial: Stimulus) -> Array:
        return np.stack([strategy.predict(p, own, trial) for strategy, own in self._split(state)], axis=1)

    def start(self, p: Values, trial: Stimulus) -> State:
        states = [strategy.start(p, trial) for strategy in self.strategies]
        return self._joined(states, np.zeros((len(states), trial.lanes)))

    def predict(self, p: Values, state: State, trial: Stimulus) -> Array:
        return np.asarray(
            (self._each_prediction(p, state, trial) * _best_so_far(state["evidence"])).sum(axis=1)
        )

    def update(self, p: Values, state: State, trial: Trial) -> State:
        evidence = state["evidence"] + _log_of_winner(self._each_prediction(p, state, trial), trial)
        return self._joined(
            [strategy.update(p, own, trial) for strategy, own in self._split(state)], evidence
        )

    def read_out(self, p: Values, state: State, trial: Trial) -> Mapping[str, Array]:
        say = _best_so_far(state["evidence"])
        weights = np.stack(
            [strategy.read_out(p, own, trial)["weight"] for strategy, own in self._split(state)]
        )
        shares = {f"follows_{strategy}": share for strategy, share in zip(self.strategies, say, strict=True)}
        return {"weight": (weights * say[:, None]).sum(axis=0), **shares}


def _best_so_far(evidence: Array) -> Array:
    """(candidates, lanes) shares, split evenly among those that tie for the highest evidence."""
    best = evidence >= evidence.max(axis=0) - TIED_EVIDENCE
    return np.asarray(best / best.sum(axis=0))


def _log_of_winner(predictions: Array, trial: Trial) -> Array:
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(np.where(trial.outcome == 0, predictions[0], predictions[1])))
