"""The data term of the meta-learning objective (thesis equation 4.17), as a mean over trials."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from cogfit.networks.cell import cue_weights, gru_step, lead, observation
from cogfit.paradigms.paired.environment import TaskSource
from cogfit.training.stack import TORCH

# Tasks are drawn for many steps at once, since the generator's cost is mostly per call.
TRIALS_PER_DRAW = 50_000


class Batch(NamedTuple):
    seen: Tensor
    """(trials, inputs, tasks)"""
    probes: Tensor
    """(states or 1, probes, cues, tasks)"""


def batches(
    tasks: TaskSource, n_trials: int, size: int, n_probes: int, rng: np.random.Generator, device: torch.device
) -> Iterator[Batch]:
    """An endless supply of fresh tasks."""
    n_batches = max(TRIALS_PER_DRAW // (size * (n_trials + n_probes)), 1)
    while True:
        drawn = tasks(rng, size * n_batches, n_probes)
        seen = torch.as_tensor(observation(drawn.cues, drawn.a_wins), device=device)
        probes = torch.as_tensor(drawn.probes, dtype=torch.float32, device=device)
        for pair in zip(torch.split(seen, size, -1), torch.split(probes, size, -1), strict=True):
            yield Batch(*(tensor.contiguous() for tensor in pair))


def mean_nll(weights: Mapping[str, Tensor], batch: Batch, noise: float) -> Tensor:
    """(networks,): each stacked network's negative log-likelihood per probe."""
    states = [weights["initial"].expand(-1, -1, batch.probes.shape[-1])]
    n_updates = len(batch.seen) if len(batch.probes) == 1 else len(batch.probes) - 1
    has_units = states[0].numel() > 0
    for seen in batch.seen[:n_updates].expand(len(states[0]), -1, -1, -1).unbind(1):
        states.append(gru_step(TORCH, weights, states[-1], seen) if has_units else states[0])
    # States side by side make the read-out one product: (networks, cues, states x tasks).
    mean, variance = cue_weights(TORCH, weights, torch.cat(states, dim=-1))
    probes = batch.probes.expand(len(states), -1, -1, -1).permute(1, 2, 0, 3).flatten(2)
    z = lead(mean[:, None], variance[:, None], probes, noise)
    # erfc is vectorised where log_ndtr is not; the clamp keeps it from underflowing.
    return -torch.log(0.5 * torch.special.erfc(z.clamp(min=-12) * -math.sqrt(0.5))).mean(dim=(1, 2))
