"""What a study's outcomes reveal about how its winners were decided. Choices play no part."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import erfcx, log_ndtr, logsumexp, ndtr

from cogfit.core.arrays import Array
from cogfit.core.trials import Design, once_per_design
from cogfit.paradigms.paired.environment import told_weights

NOISES = (0.1, 0.3, 1.0, 3.0)
"""Outcome noises to choose from, for cue differences of mean square 2. The first is the thesis's."""
MARGIN = 3.0
"""Nats by which the outcomes must favour an alternative over the default."""
MIN_TASKS = 10
# These caps keep the inference to a few hundredths of a second on a study of any size.
MAX_TASKS, MAX_TRIALS, MAX_TRIALS_FOR_TOLD, WEIGHT_DRAWS = 60, 200, 30, 600


@dataclass(frozen=True)
class OutcomeRule:
    """What participants could know of the cues, and how noisy the outcomes were."""

    told: str
    reason: str
    """Where ``told`` came from."""
    order: tuple[int, ...]
    """The file's cues, best first where that is known."""
    signs: tuple[int, ...]
    """For each cue in that order, -1 if a lower value favours its option."""
    noise: float

    @property
    def ranked(self) -> bool:
        return self.told in ("ranking", "both")

    def arranged(self, cues: Array) -> Array:
        """(cues, ...) differences in ranked order, with higher values favouring their option."""
        return np.asarray((cues[list(self.order)].T * self.signs).T)

    def in_file_order(self, weights: Array) -> Array:
        """(cues, ...) weights on arranged cues as weights on the file's cues."""
        return np.asarray((weights.T * self.signs).T[np.argsort(self.order)])

    def __str__(self) -> str:
        flipped = ", and lower cue values win" if set(self.signs) == {-1} else ""
        return f"Participants are taken to be told {self.told} ({self.reason}){flipped}."


def stated_order(design: Design) -> tuple[tuple[int, ...], tuple[int, ...]] | None:
    """The order and signs that stated validities or weights fix. Equal ones keep the file's order."""
    stated = design.cues.weights or design.cues.validities
    if stated is None:
        return None
    order = tuple(sorted(range(len(stated)), key=lambda cue: -abs(stated[cue])))
    return order, tuple(-1 if stated[cue] < 0 else 1 for cue in order)


@once_per_design
def outcome_rule(design: Design) -> OutcomeRule:
    evidence = _winner_minus_loser(design)
    n_cues, n_tasks = evidence.shape[1:]
    unit = math.sqrt(np.mean(design.stimuli["cues"] ** 2) / 2) or 1.0
    evidence /= unit
    told, reason, sign = design.cues.told, "as given", 1
    if told is None and n_tasks < MIN_TASKS:
        told, reason = "nothing", f"the outcomes hold fewer than {MIN_TASKS} distinct tasks"
    stated = stated_order(design)
    if stated:
        told, reason = "both", "the cues' validities or weights are stated"
    elif told is None:
        told, sign, reason = _likeliest_told(
            evidence[:MAX_TRIALS_FOR_TOLD], _likeliest_noise(evidence, "nothing")
        )
    elif told in ("direction", "both") and evidence.sum() < 0:
        sign = -1
    order, signs = stated or (tuple(range(n_cues)), (sign,) * n_cues)
    noise = _likeliest_noise(evidence[:, list(order)] * np.array(signs)[:, None], told)
    return OutcomeRule(told, reason, order, signs, float(f"{noise * nearest_power_of_two(unit):.3g}"))


def nearest_power_of_two(value: float) -> float:
    return float(2.0 ** round(math.log2(value)))


def _winner_minus_loser(design: Design) -> Array:
    """(trials, cues, tasks) for the distinct tasks with feedback, padded with zeros, which say nothing."""
    signed = design.stimuli["cues"] * np.where(design.outcomes["outcome"] == 0, 1, -1) + 0.0
    tasks: dict[bytes, Array] = {}
    for episode in np.unique(design.first_alike):
        rows = slice(design.offsets[episode], design.offsets[episode + 1])
        task = signed[:, rows][:, design.feedback[rows]].T
        if len(task):
            # The same pairs in another order, or on other sides, are the same task.
            tasks.setdefault(task[np.lexsort(task.T)].tobytes(), task[:MAX_TRIALS])
    chosen = list(tasks.values())[:: max(math.ceil(len(tasks) / MAX_TASKS), 1)]
    evidence = np.zeros((max(map(len, chosen), default=0), len(signed), len(chosen)))
    for i, task in enumerate(chosen):
        evidence[: len(task), :, i] = task
    return evidence


def _likeliest_noise(evidence: Array, told: str) -> float:
    """By marginal likelihood, from assumed-density filtering under a normal with the told weights' moments."""
    _, n_cues, n_tasks = evidence.shape
    noise_variance = 2 * np.array(NOISES)[:, None] ** 2
    weights = _weight_draws(n_cues, told)
    mean = np.tile(weights.mean(axis=1), (len(NOISES), n_tasks, 1))
    covariance = np.tile(np.atleast_2d(np.cov(weights)), (len(NOISES), n_tasks, 1, 1))
    total = np.zeros(len(NOISES))
    for cues in evidence.transpose(0, 2, 1):
        direction = np.einsum("stij,tj->sti", covariance, cues)
        sd = np.sqrt(noise_variance + (direction * cues).sum(-1))
        z = (mean * cues).sum(-1) / sd
        total += log_ndtr(z).sum(-1)
        pull, direction = inverse_mills(z), direction / sd[..., None]
        mean += pull[..., None] * direction
        covariance -= (pull * (pull + z))[..., None, None] * direction[..., None] * direction[..., None, :]
    return NOISES[int(total.argmax())] if total.max() > total[0] + MARGIN else NOISES[0]


def _weight_draws(n_cues: int, told: str) -> Array:
    normal = np.random.default_rng(0).standard_normal((n_cues, WEIGHT_DRAWS // 2))
    return told_weights(np.hstack([normal, -normal]), told)


def inverse_mills(z: Array) -> Array:
    """The normal density over the normal distribution function, stable in both tails."""
    return np.asarray(math.sqrt(2 / math.pi) / erfcx(-z * math.sqrt(0.5)))


def _likeliest_told(evidence: Array, noise: float) -> tuple[str, int, str]:
    """The prior over weights with the highest marginal likelihood, and the sign of a shared direction."""
    candidates = [
        ("nothing", 1),
        ("ranking", 1),
        ("direction", 1),
        ("direction", -1),
        ("both", 1),
        ("both", -1),
    ]
    weights = np.stack([sign * _weight_draws(evidence.shape[1], told) for told, sign in candidates])
    likelihood = np.zeros((len(candidates), evidence.shape[2], WEIGHT_DRAWS))
    for cues in evidence:
        # The floor stands in for the weights between the draws, which one close call would otherwise rule out.
        likelihood += np.log(1e-3 + ndtr(cues.T @ weights / (math.sqrt(2) * noise)))
    marginal = (logsumexp(likelihood, axis=2) - math.log(WEIGHT_DRAWS)).sum(axis=1)
    best = 0
    for candidate in range(1, len(candidates)):
        if marginal[candidate] > marginal[best] + MARGIN:
            best = candidate
    if best and _few_tasks_evidence(np.hstack(list(likelihood))) > marginal[best]:
        return "nothing", 1, f"the outcomes follow fewer than {MIN_TASKS} sets of weights"
    return *candidates[best], "inferred from the outcomes; --told overrides this"


def _few_tasks_evidence(likelihood: Array) -> float:
    """A lower bound on the evidence that all episodes come from a few of the (episodes, draws) weights.

    Participants who each saw their own sample of one task have distinct episodes, but not distinct tasks.
    """
    mixture, best = np.full((len(likelihood), 1), -np.inf), -np.inf
    for count in range(1, MIN_TASKS):
        extended = np.logaddexp(mixture, likelihood)
        mixture = extended[:, [extended.sum(axis=0).argmax()]]
        cost = (
            len(likelihood) * math.log(count) + count * math.log(likelihood.shape[1]) - math.lgamma(count + 1)
        )
        best = max(best, mixture.sum() - cost)
    return float(best)
