"""Weight draws of a rung, arranged so that their mean prediction has little Monte Carlo error."""

import numpy as np
from scipy.special import ndtri

from cogfit.core.arrays import Array
from cogfit.networks.cell import CHARGED
from cogfit.networks.ladder import Rung


def weight_draws(rung: Rung, n_draws: int, seed: int) -> dict[str, Array]:
    """The rung's weights with a leading axis of draws, or of one draw if it has no noise, then their mirrors.

    A mirror sees every trial with the options swapped, so that it cannot matter which of them is called A.
    """
    noisy = {name: rung.sd[name] > 0 for name in CHARGED}
    counts = [int(mask.sum()) for mask in noisy.values()]
    noise = balanced_normals(n_draws, sum(counts), seed) if any(counts) else np.zeros((1, 0))
    weights = dict(rung.mean)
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
