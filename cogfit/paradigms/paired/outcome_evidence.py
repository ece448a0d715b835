"""Marginal likelihoods of a study's outcomes under priors over the cue weights.

``pairs`` is (trials, cues, tasks): winner minus loser, padded with zeros, which say nothing.
"""

import math

import numpy as np
from scipy.special import log_ndtr, logsumexp, ndtr, softmax

from cogfit.core.arrays import Array
from cogfit.core.links import inverse_mills
from cogfit.core.trials import Design
from cogfit.paradigms.paired.environment import told_weights

# These caps keep the inference to a few hundredths of a second on a study of any size.
MAX_TASKS, MAX_TRIALS, MAX_SAMPLED_TRIALS, WEIGHT_DRAWS = 60, 200, 30, 600


def distinct_tasks(design: Design) -> Array:
    """The ``pairs`` of the tasks with feedback. Another order, other sides or a missed outcome make no new task."""
    cues = design.stimuli["cues"]
    side = np.sign(cues[(cues != 0).argmax(axis=0), np.arange(design.n_rows)])
    oriented, won = (
        cues * side + 0.0,
        np.where(design.outcomes["outcome"] == 0, side, -side) * design.feedback,
    )
    tasks: list[Array] = []
    versions: dict[bytes, list[Array]] = {}
    episodes = np.unique(design.first_alike)
    for episode in episodes[np.argsort(-design.n_taught[episodes], kind="stable")]:
        rows = np.arange(*design.offsets[episode : episode + 2].tolist())
        ranked = rows[np.lexsort([won[rows], *oriented[:, rows]])]
        known = versions.setdefault(oriented[:, ranked].tobytes(), [])
        is_new = len(known) < MAX_TASKS and all((other * won[ranked] < 0).any() for other in known)
        if is_new and len(taught := rows[design.feedback[rows]][:MAX_TRIALS]):
            known.append(won[ranked])
            tasks.append((oriented[:, taught] * won[taught]).T)
    chosen = tasks[:: max(math.ceil(len(tasks) / MAX_TASKS), 1)]
    pairs = np.zeros((max(map(len, chosen), default=0), len(cues), len(chosen)))
    for i, task in enumerate(chosen):
        pairs[: len(task), :, i] = task
    return pairs


def weight_draws(n_cues: int, told: str) -> Array:
    normal = np.random.default_rng(0).standard_normal((n_cues, WEIGHT_DRAWS // 2))
    return told_weights(np.hstack([normal, -normal]), told)


def filtered(pairs: Array, told: str, noises: tuple[float, ...]) -> tuple[Array, Array]:
    """(noises, tasks) log evidence and (noises, tasks, cues) mean weights.

    By assumed-density filtering, from a normal with the moments of the told weights.
    """
    _, n_cues, n_tasks = pairs.shape
    weights, noise_variance = weight_draws(n_cues, told), 2 * np.array(noises)[:, None] ** 2
    mean = np.tile(weights.mean(axis=1), (len(noises), n_tasks, 1))
    covariance = np.tile(np.atleast_2d(np.cov(weights)), (len(noises), n_tasks, 1, 1))
    total = np.zeros((len(noises), n_tasks))
    for cues in pairs.transpose(0, 2, 1):
        direction = np.einsum("stij,tj->sti", covariance, cues)
        sd = np.sqrt(noise_variance + (direction * cues).sum(-1))
        z = (mean * cues).sum(-1) / sd
        total += log_ndtr(z)
        pull, direction = inverse_mills(z), direction / sd[..., None]
        mean += pull[..., None] * direction
        covariance -= (pull * (pull + z))[..., None, None] * direction[..., None] * direction[..., None, :]
    return total, mean


def sampled(pairs: Array, weights: Array, noise: float) -> Array:
    """(priors, tasks, draws) log-likelihoods under (priors, cues, draws) weights."""
    likelihood = np.zeros((len(weights), pairs.shape[2], weights.shape[2]))
    for cues in pairs[:MAX_SAMPLED_TRIALS]:
        # The floor stands in for the weights between the draws, which one close call would otherwise rule out.
        likelihood += np.log(1e-3 + ndtr(cues.T @ weights / (math.sqrt(2) * noise)))
    return likelihood


def mixture_gain(evidence: Array) -> float:
    """Nats by which a mixture of the (rules, tasks) evidence's rules beats the best single one."""
    log_share = np.zeros((len(evidence), 1)) - math.log(len(evidence))
    for _ in range(50 * bool(evidence.size)):
        log_share = np.log(softmax(evidence + log_share, axis=0).mean(axis=1, keepdims=True) + 1e-12)
    return float(np.logaddexp.reduce(evidence + log_share).sum() - evidence.sum(axis=1).max())


def few_tasks_evidence(likelihood: Array, most: int) -> float:
    """A lower bound on the evidence that all episodes come from up to ``most`` of the (episodes, draws) weights.

    Participants who each saw their own sample of one task have distinct episodes, but not distinct tasks.
    """
    mixture, best = np.full((len(likelihood), 1), -np.inf), -np.inf
    for count in range(1, most + 1):
        extended = np.logaddexp(mixture, likelihood)
        mixture = extended[:, [extended.sum(axis=0).argmax()]]
        cost = (
            len(likelihood) * math.log(count) + count * math.log(likelihood.shape[1]) - math.lgamma(count + 1)
        )
        best = max(best, mixture.sum() - cost)
    return float(best)


def marginal(likelihood: Array) -> Array:
    return logsumexp(likelihood, axis=-1) - math.log(likelihood.shape[-1])
