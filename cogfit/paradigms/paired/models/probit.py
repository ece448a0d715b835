"""Bayesian probit learners: the ideal observer and its heuristic relatives (thesis sections 4.3.1 to 4.3.3)."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Self

import numpy as np

from cogfit.core.arrays import Array
from cogfit.core.links import probit
from cogfit.core.protocol import State, Stimulus, Trial, Values, once_per_step
from cogfit.core.trials import Design
from cogfit.models.base import Model
from cogfit.models.hints import Hints
from cogfit.paradigms.paired.models.feedback import SIGMA, FeedbackLearner, first_to_differ, winner_sign
from cogfit.paradigms.paired.models.variational import updated
from cogfit.paradigms.paired.network import lead
from cogfit.paradigms.paired.outcome_rule import OutcomeRule

JUMPY_SCREEN = 512
"""Following the best candidate makes the likelihood jump with sigma, so only a dense screen finds its peak."""
TIED_EVIDENCE = 2e-5
"""Nats within which candidates count as tied; the updates are accurate to about this."""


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

    @once_per_step
    def each_prediction(self, p: Values, state: State, trial: Stimulus) -> Array:
        """(options, learners, lanes)"""
        return probit(lead(state["mean"], state["variance"], self.inputs(self.cues(trial)), p.sigma))

    def predict(self, p: Values, state: State, trial: Stimulus) -> Array:
        each = self.each_prediction(p, state, trial)
        return each[:, 0] if each.shape[1] == 1 else (each * self.say(state, self.cues(trial))).sum(axis=1)

    def update(self, p: Values, state: State, trial: Trial) -> State:
        inputs = self.inputs(self.cues(trial)) * (winner_sign(trial) / (math.sqrt(2) * p.sigma))
        mean, variance = updated(
            *(array.swapaxes(0, 1) for array in (state["mean"], state["variance"], inputs))
        )
        return {"mean": mean.swapaxes(0, 1), "variance": variance.swapaxes(0, 1)}

    def read_out(self, p: Values, state: State, trial: Trial) -> Mapping[str, Array]:
        cues = self.cues(trial)
        # The inputs are linear in the cues, so the identity matrix shows what each weight stands for.
        loadings = self.inputs(np.eye(len(cues), len(trial.cues)))
        weights = np.einsum("lwc,lwn,ln->cn", loadings, state["mean"], self.say(state, cues))
        return {"weight": self.bound_rule.in_file_order(weights)}


class IdealObserver(ProbitLearners):
    """An ideal observer, which learns one weight for each cue.

    It claims that people learn from the outcomes how much each cue counts, as well as can be done, and weigh them
    all.

    Bayesian probit regression on x, the cues of A minus those of B. Each episode starts from standard normal
    beliefs about the weights w, with means m and variances v. Φ is the standard normal distribution function.

        P(A wins | w) = Φ(w·x / (√2 sigma))
        P(choose A)   = Φ(m·x / √(2 sigma² + Σ v x²))

    After an outcome, the new belief q is the exact optimum over diagonal normals, where the thesis takes a
    few noisy gradient steps:

        maximise  E_q[ln P(outcome | w)] - KL(q ‖ old belief)

    - ``sigma``: the noise that the learner assumes in the outcomes. The thesis fixes it; cogfit fits it and
      charges for it.

    Source: Binz, *Principles of human learning*, equations 4.2 to 4.4; Binz, Gershman, Schulz and Endres,
    *Heuristics from bounded meta-learned inference*.
    """

    name = "io"

    def inputs(self, cues: Array) -> Array:
        return cues[None]


class EqualWeighting(ProbitLearners):
    """An equal-weighting learner, which learns one weight, of either sign, for the sum of the cues.

    It claims that people give all the cues the same weight, and learn only which way their sum points.

    It learns and chooses as ``io`` does, with one weight w, which may be negative. x is the cues of A minus
    those of B.

        P(A wins | w) = Φ(w Σ x / (√2 sigma))

    - ``sigma``: the noise that the learner assumes in the outcomes.

    Source: Binz, *Principles of human learning*, equation 4.6; Binz, Gershman, Schulz and Endres, *Heuristics
    from bounded meta-learned inference*.
    """

    name = "ew-learned"

    def inputs(self, cues: Array) -> Array:
        return np.asarray(cues.sum(axis=0)[None, None])


class TakeTheBest(ProbitLearners):
    """A take-the-best learner, which learns each cue's weight alone and follows the first cue that differs.

    It claims that people learn about each cue on its own, decide by the first on which the options differ, and
    ignore the rest.

    Each cue i has a learner like ``io`` of its own, with mean m_i and variance v_i, and all learn from every
    outcome. Cues are searched in their ranked order, or else in column order.

        i           = the first cue whose difference x_i is not 0
        P(choose A) = Φ(m_i x_i / √(2 sigma² + v_i x_i²))

    - ``sigma``: the noise that the learner assumes in the outcomes.

    Source: Binz, *Principles of human learning*, appendix A, after Gigerenzer and Goldstein, *Reasoning the
    fast and frugal way*.
    """

    name = "ttb-learned"
    adds_cues = False

    def bind(self, design: Design) -> Self:
        bound = super().bind(design)
        note = (
            f"{self} searches the cues in the order of their columns ({', '.join(design.cues.names)}), since no "
            "ranking is known. --cues sets that order; ttb learns one."
        )
        return bound if bound.bound_rule.ranked else bound.with_(notes=(*bound.notes, note))

    def cues(self, trial: Stimulus) -> Array:
        # Cues that the search never reaches need not be learnt. With continuous ones, that is all but the first.
        return super().cues(trial)[: trial.about_stimuli(_cues_reached, self.bound_rule)]

    def inputs(self, cues: Array) -> Array:
        return cues[:, None]

    def say(self, state: State, cues: Array) -> Array:
        decides = first_to_differ(cues)
        decides[0] |= ~decides.any(axis=0)
        return decides


def _cues_reached(stimuli: Mapping[str, Array], rule: OutcomeRule) -> int:
    return 1 + int((rule.arranged(stimuli["cues"]) != 0).argmax(axis=0).max())


class SingleCue(ProbitLearners):
    """A learner of a single cue: the first if cues are ranked, otherwise the best so far.

    It claims that people rely on one cue alone, and ignore the others.

    It learns and chooses as ``io`` does, on the difference x_i in one cue.

        P(A wins | w) = Φ(w x_i / (√2 sigma))

    Without a ranking, every cue has such a learner, and the one with the highest summed log probability of
    the outcomes so far decides. Cues that tie, as all do on the second trial, are averaged.

    - ``sigma``: the noise that the learner assumes in the outcomes.

    Source: Binz, *Principles of human learning*, equation 4.5; Binz, Gershman, Schulz and Endres, *Heuristics
    from bounded meta-learned inference*.
    """

    name = "sc"
    adds_cues = False

    def bind(self, design: Design) -> Self:
        bound = super().bind(design)
        return bound if bound.bound_rule.ranked else bound.with_(screen_points=JUMPY_SCREEN)

    @property
    def hints(self) -> Hints:
        return replace(super().hints, jumps_with="sigma") if self.screen_points else super().hints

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
    """A strategy selector, which follows whichever of io, sc and ew-learned has predicted best so far.

    It claims that people have several strategies at hand, and use whichever has predicted the outcomes best so far.

    ``io``, ``sc`` and ``ew-learned`` all learn from every outcome. Those that tie for the most evidence, as
    all do on the second trial, are averaged.

        evidence(strategy) = Σ ln P(outcome | strategy, the trials before it)
        P(choose A)        = that of the strategy with the most evidence

    - ``sigma``: the noise that all three assume in the outcomes.

    Source: Binz, *Principles of human learning*, equation 4.11; Binz, Gershman, Schulz and Endres, *Heuristics
    from bounded meta-learned inference*.
    """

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

    @property
    def hints(self) -> Hints:
        return replace(super().hints, jumps_with="sigma")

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

    @once_per_step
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
