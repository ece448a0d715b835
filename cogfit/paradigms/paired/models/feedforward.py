"""A network without memory that learns by gradient descent (thesis section 4.3.5)."""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from cogfit.core.arrays import Array
from cogfit.core.links import inverse_mills, probit
from cogfit.core.params import Param
from cogfit.core.protocol import State, Stimulus, Trial, Values, once_per_step
from cogfit.networks.cell import MAX_LOG_SD, NUMPY
from cogfit.paradigms.paired.models.feedback import SIGMA, FeedbackLearner, winner_sign
from cogfit.paradigms.paired.network import lead

UNITS = 128


class _Pass(NamedTuple):
    """Activity as (lanes, units), and the cue weights' moments as (cues, lanes)."""

    reset: Array
    passed: Array
    candidate: Array
    hidden: Array
    mean: Array
    variance: Array


class Feedforward(FeedbackLearner):
    """A feedforward network, which starts each task from random weights and takes one gradient step a trial.

    It claims that people adjust the cues' weights by a small step after each outcome.

    A layer of 128 units maps x, the cues of A minus those of B, to the means m and standard deviations s of
    the cue weights.

        h           = (1 - logistic(W_z x)) tanh(W_h x + logistic(W_r x))
        m, ln s     = W_m h, W_s h
        P(choose A) = Φ(m·x / √(2 sigma² + Σ s² x²))
        W          += learning_rate ∇ ln P(outcome)

    Nobody observed the first weights. cogfit draws 32 units and repeats each under four changes of sign,
    which cancels the draw's first-order effect. On the thesis's first experiment that came within 0.7 nats a
    participant of averaging 60 plain networks.

    - ``sigma``: the noise that the learner assumes in the outcomes.
    - ``learning_rate``: the size of the gradient step.

    Source: Binz, *Principles of human learning*, equations 4.18 to 4.23; Binz, Gershman, Schulz and Endres,
    *Heuristics from bounded meta-learned inference*.
    """

    name = "ffn"
    params = {"sigma": SIGMA, "learning_rate": Param(0, 0.1, limits=(0, 10))}
    draws = 1
    screen_points = 16

    # States are transposed views: in memory the units come last, which makes the products several times faster.

    def start(self, p: Values, trial: Stimulus) -> State:
        weights = first_weights(len(trial.cues), trial.seed)
        return {
            name: np.broadcast_to(array, (trial.lanes, *array.shape)).T for name, array in weights.items()
        }

    @once_per_step
    def _pass(self, p: Values, state: State, trial: Stimulus) -> _Pass:
        return _forward(state, self.cues(trial))

    def predict(self, p: Values, state: State, trial: Stimulus) -> Array:
        forward = self._pass(p, state, trial)
        return probit(lead(forward.mean, forward.variance, self.cues(trial), p.sigma))

    def update(self, p: Values, state: State, trial: Trial) -> State:
        cues, forward = self.cues(trial), self._pass(p, state, trial)
        signed = cues * winner_sign(trial)
        spread = forward.variance * signed**2
        sd = np.sqrt(2 * p.sigma**2 + spread.sum(axis=0))
        z = (forward.mean * signed).sum(axis=0) / sd
        pull = p.learning_rate * inverse_mills(z) / sd
        output_step = np.concatenate([pull * signed, -pull * z * spread / sd]).T.astype(np.float32, order="C")
        readout = state["readout"].T
        hidden_step = (output_step[:, None] @ readout)[:, 0]
        new_step = _product(forward.passed - forward.hidden * forward.candidate, hidden_step)
        reset_step = _product(1 - forward.reset, forward.reset, new_step)
        keep_step = _product(forward.passed - 1, forward.hidden, hidden_step)
        input_step = np.concatenate([reset_step, keep_step, new_step], axis=1)
        new_input = np.einsum("nc,nu->ncu", cues.T.astype(np.float32), input_step, order="C")
        new_input += state["input"].T
        new_readout = np.einsum("no,nu->nou", output_step, forward.hidden, order="C")
        new_readout += readout
        return {"input": new_input.T, "readout": new_readout.T}

    def read_out(self, p: Values, state: State, trial: Trial) -> Mapping[str, Array]:
        return {"weight": self.bound_rule.in_file_order(self._pass(p, state, trial).mean)}


def _product(fresh: Array, *others: Array) -> Array:
    """In the place of the first, since further arrays would push the weights out of the cache."""
    for other in others:
        fresh *= other
    return fresh


def _forward(state: State, cues: Array) -> _Pass:
    """Equations 4.18 to 4.23."""
    driven = (cues.T.astype(np.float32, order="C")[:, None] @ state["input"].T)[:, 0]
    reset = NUMPY.sigmoid(driven[:, :UNITS])
    passed = NUMPY.sigmoid(-driven[:, UNITS : 2 * UNITS])
    candidate = np.tanh(driven[:, 2 * UNITS :] + reset)
    hidden = passed * candidate
    mean, log_sd = NUMPY.split((state["readout"].T @ hidden[..., None])[..., 0].T, 2)
    return _Pass(reset, passed, candidate, hidden, mean, np.exp(2 * log_sd.clip(-MAX_LOG_SD, MAX_LOG_SD)))


@lru_cache(maxsize=8)
def first_weights(n_cues: int, seed: int) -> State:
    """``input`` (cues, 3 x units) and ``readout`` (2 x cues, units), uniform as in ``torch.nn.GRU``.

    The likelihood should average over first weights that nobody observed. Each drawn unit therefore appears
    under four changes of sign, which cancels the draw's first-order effect within one network, and makes it
    irrelevant which option is called A.
    """
    rng = np.random.default_rng(seed)
    reach = 1 / math.sqrt(UNITS)
    first = rng.uniform(-reach, reach, (n_cues, 3, UNITS // 4))
    readout = rng.uniform(-reach, reach, (2 * n_cues, UNITS // 4))
    return {
        "input": np.concatenate([first, -first, first, -first], axis=-1, dtype=np.float32).reshape(
            n_cues, -1
        ),
        "readout": np.concatenate([readout, readout, -readout, -readout], axis=-1, dtype=np.float32),
    }
