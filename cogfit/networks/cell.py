"""The meta-learner's arithmetic, written once for NumPy and torch.

Vectors are columns: a hidden state is (..., units, lanes) and a weight matrix (..., outputs, inputs).
Leading axes hold stacked networks or weight draws.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from cogfit.core.arrays import Array

CHARGED = ("input", "recurrent", "readout")
"""The weights that have a posterior and count towards the description length."""
MAX_LOG_SD = 15
"""Keeps a variance within the range of single precision."""


class Backend(NamedTuple):
    """The few functions in which the two array libraries differ."""

    sigmoid: Callable[[Any], Any]
    tanh: Callable[[Any], Any]
    exp: Callable[[Any], Any]
    split: Callable[[Any, int], Sequence[Any]]
    """Cuts the second-last axis into equal parts."""


def _split(array: Array, parts: int) -> list[Array]:
    size = array.shape[-2] // parts
    return [array[..., part * size : (part + 1) * size, :] for part in range(parts)]


def _sigmoid(array: Array) -> Array:
    # NumPy's tanh is vectorised and cannot overflow; scipy's expit is several times slower.
    result = np.tanh(0.5 * array)
    result += 1
    result *= 0.5
    return np.asarray(result)


NUMPY = Backend(_sigmoid, np.tanh, np.exp, _split)


def weight_shapes(units: int, cues: int) -> dict[str, tuple[int, int]]:
    """The shape of every weight in a network that reads ``observation`` and feeds ``cue_weights``."""
    return {
        "input": (3 * units, cues + 2),
        "recurrent": (3 * units, units),
        "readout": (2 * cues, units),
        "input_bias": (3 * units, 1),
        "recurrent_bias": (3 * units, 1),
        "readout_bias": (2 * cues, 1),
        "initial": (units, 1),
    }


def observation(cues: Array, a_wins: Array) -> Array:
    """(..., cues + 2, lanes): a trial's cue differences and its outcome, one-hot."""
    return np.concatenate([cues, a_wins[..., None, :], ~a_wins[..., None, :]], axis=-2, dtype=np.float32)


def gru_step(backend: Backend, weights: Mapping[str, Any], hidden: Any, seen: Any) -> Any:
    """The next hidden state. The reset gate acts after the recurrent product, as in ``torch.nn.GRU``."""
    reset_in, keep_in, new_in = backend.split(weights["input"] @ seen + weights["input_bias"], 3)
    reset_old, keep_old, new_old = backend.split(weights["recurrent"] @ hidden + weights["recurrent_bias"], 3)
    candidate = backend.tanh(new_in + backend.sigmoid(reset_in + reset_old) * new_old)
    return candidate + backend.sigmoid(keep_in + keep_old) * (hidden - candidate)


def cue_weights(backend: Backend, weights: Mapping[str, Any], hidden: Any) -> tuple[Any, Any]:
    """The mean and variance of each cue's weight (equations 4.12 to 4.14), both (..., cues, lanes)."""
    mean, log_sd = backend.split(weights["readout"] @ hidden + weights["readout_bias"], 2)
    variance = backend.exp(2 * log_sd.clip(-MAX_LOG_SD, MAX_LOG_SD))
    if "mean_readout_variance" in weights:
        variance += weights["mean_readout_variance"] @ (hidden * hidden)
    return mean, variance


def lead(mean: Any, variance: Any, cues: Any, noise: Any) -> Any:
    """The z-score by which A is expected to win (equation 4.4). Sums over the second-last axis."""
    return (mean * cues).sum(-2) / (2 * noise**2 + (variance * cues**2).sum(-2)) ** 0.5
