"""Weight draws of a rung, arranged so that their mean prediction has little Monte Carlo error."""

import numpy as np
from scipy.special import ndtri

from cogfit.core.arrays import Array
from cogfit.networks.cell import CHARGED
from cogfit.networks.ladder import Rung


def draws_for(rung: Rung, most: int) -> int:
    """An even number up to ``most``, spent where the error is.

    That is in networks of four to six units: smaller ones have few dimensions to integrate, and wider ones
    are lightly penalised and so carry little noise.
    """
    share = min(rung.units / 4, 1, (6 / max(rung.units, 1)) ** 2)
    return 2 * max(int(most * share / 2), 4)


def weight_draws(rung: Rung, n_draws: int, seed: int) -> dict[str, Array]:
    """The rung's weights with a leading axis of draws, or of one draw if it has no noise, then their mirrors.

    A mirror sees every trial with the options swapped, so that it cannot matter which of them is called A.
    """
    noisy = {name: rung.sd[name] > 0 for name in CHARGED}
    # The means are linear in their read-out, so its noise is not drawn but added exactly to the variance.
    n_cues = len(noisy["readout"]) // 2
    noisy["readout"][:n_cues] = False
    counts = [int(mask.sum()) for mask in noisy.values()]
    noise = balanced_normals(n_draws, sum(counts), seed) if any(counts) else np.zeros((1, 0))
    weights = {**rung.mean, "mean_readout_variance": rung.sd["readout"][:n_cues] ** 2}
    for (name, mask), part in zip(
        noisy.items(), np.split(noise, np.cumsum(counts)[:-1], axis=1), strict=True
    ):
        drawn = np.repeat(rung.mean[name][None], len(noise), axis=0)
        drawn[:, mask] += rung.sd[name][mask] * part
        mirror = drawn
        if name == "input":
            mirror = np.concatenate([-drawn[..., :-2], drawn[..., -1:], drawn[..., -2:-1]], axis=-1)
        weights[name] = np.concatenate([drawn, mirror])
    return weights


def balanced_normals(n_draws: int, n_dimensions: int, seed: int) -> Array:
    """(draws, dimensions) standard normals in antithetic pairs, stratified, and nearly uncorrelated."""
    rng = np.random.default_rng(seed)
    half = n_draws // 2
    normals = rng.standard_normal((half, n_dimensions))
    for _ in range(3):
        # The nearest orthogonal matrix removes correlations; ranks then restore exact normal margins.
        left, _, right = np.linalg.svd(normals, full_matrices=False)
        normals = left @ right
        strata = np.abs(normals).argsort(axis=0).argsort(axis=0) + rng.random(normals.shape)
        normals = np.sign(normals) * -ndtri((half - strata) / n_draws)
    return np.concatenate([normals, -normals])
