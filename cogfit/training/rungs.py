"""From trained stacks to the rungs that are stored."""

from collections.abc import Mapping

import numpy as np
from torch import Tensor

from cogfit.core.arrays import Array
from cogfit.networks.ladder import Rung
from cogfit.training.stack import Posterior

# Rungs count as the same if they are closer than this share of the NLL that any description length can buy.
ALIKE = 0.025
NEGLIGIBLE = 0.005
"""Nats a trial by which a rung must beat guessing."""


def exported(posterior: Posterior, kept: Tensor, betas: Tensor, nlls: Tensor) -> list[Rung]:
    """Each network of the stack, without its pruned weights and idle units."""
    # Some weights were only jittering above the threshold when the others were pruned, and have since settled.
    kept = kept & posterior.live()
    means = {**posterior.unflatten(posterior.mean * kept), **posterior.free}
    sds = posterior.unflatten(posterior.log_sd.exp() * kept)
    costs = posterior.unflatten(posterior.costs() * kept)
    rungs = []
    for i, (beta, nll) in enumerate(zip(betas.tolist(), nlls.tolist(), strict=True)):
        mean, sd, cost = (
            {name: tensor[i].detach().cpu().numpy() for name, tensor in part.items()}
            for part in (means, sds, costs)
        )
        units = _units_in_use(mean)
        length = sum(float(array.sum()) for array in _restricted(cost, units).values())
        rungs.append(
            Rung(float(f"{beta:.3g}"), nll, length, _restricted(mean, units), _restricted(sd, units))
        )
    return rungs


def distinct_rungs(rungs: list[Rung]) -> tuple[Rung, ...]:
    """Guessing, the rungs that differ from their neighbours in falling order of NLL, and the unpenalised one.

    ``rungs`` holds guessing, the network of biases alone, the penalised networks and the unpenalised one.
    """
    guessing, *middle, unbounded = rungs
    gap = ALIKE * abs(middle[0].nll - unbounded.nll)
    kept = [guessing, unbounded]
    # Of two rungs that perform alike, the shorter is the resource-rational one.
    for rung in sorted(middle, key=lambda rung: rung.description_length):
        if rung.nll < guessing.nll - NEGLIGIBLE and all(
            abs(rung.nll - other.nll) > gap and rung.beta != other.beta for other in kept
        ):
            kept.append(rung)
    return (guessing, *sorted(kept[2:], key=lambda rung: -rung.nll), unbounded)


def _units_in_use(mean: Mapping[str, Array]) -> Array:
    """Which units reach the read-out, directly or through other units."""
    n_units = len(mean["initial"])
    feeds = np.abs(mean["recurrent"]).reshape(3, n_units, n_units).sum(axis=0) > 0
    used = mean["readout"].any(axis=0)
    for _ in range(n_units):
        used = used | feeds[used].any(axis=0)
    return np.asarray(used)


def _restricted(weights: Mapping[str, Array], units: Array) -> dict[str, Array]:
    gates, every = np.tile(units, 3), slice(None)
    axes: dict[str, tuple[Array | slice, Array | slice]] = {
        "input": (gates, every),
        "recurrent": (gates, units),
        "readout": (every, units),
        "input_bias": (gates, every),
        "recurrent_bias": (gates, every),
        "readout_bias": (every, every),
        "initial": (units, every),
    }
    return {name: array[axes[name][0]][:, axes[name][1]] for name, array in weights.items()}
